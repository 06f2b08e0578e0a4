"""Reviews of a repository on this machine: a range of commits, or its history."""
