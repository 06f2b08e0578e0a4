"""jq's operators and functions, on Python values."""
