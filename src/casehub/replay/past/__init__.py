"""What came to a case from outside, read from its log."""
