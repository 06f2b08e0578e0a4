"""Reading a whole database, and filling an empty one, for `copy_hub`."""
