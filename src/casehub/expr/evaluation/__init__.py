"""From a tree to a function that gives its value."""
