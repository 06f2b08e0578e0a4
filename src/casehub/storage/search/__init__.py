"""Finding cases by their rows: the index that commits keep, and the queries over it."""
