"""What follows when a result no longer counts: it is retracted, undone, or a fault."""
