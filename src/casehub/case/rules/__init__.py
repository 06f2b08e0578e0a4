"""What happens next. `decide` is the way in."""
