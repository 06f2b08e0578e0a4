"""The log and the jobs. What both databases can say in the same SQL is written once."""
