"""From jq's text to a tree that names only what is allowed."""
