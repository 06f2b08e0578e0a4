"""A durable case engine, with a memory that learns."""
