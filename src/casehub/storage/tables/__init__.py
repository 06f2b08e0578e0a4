"""The operations on each table, in SQL that both databases understand."""
