"""What users hold: `open_hub`, `Hub`, `Case` and `WorkContext`. It wires the rest together."""
