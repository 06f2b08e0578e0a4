"""The pages' forms that a schema describes: a task's card, and the start of a case."""
