"""From a plan's declarations to the keys of a definition, and to workers."""
