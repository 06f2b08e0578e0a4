"""Statistics: how the cases of a definition ended, and where their time went."""
