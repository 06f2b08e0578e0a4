"""Who may answer a task or a gate."""
