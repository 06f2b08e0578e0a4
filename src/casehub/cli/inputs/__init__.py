"""What the command reads: arguments, files of data, definitions and workers."""
