"""From the syntax tree of a lambda to jq that means the same."""
