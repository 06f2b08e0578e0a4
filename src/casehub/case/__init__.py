"""The rules of a case, as plain functions of data. Nothing here does I/O or reads a clock."""
