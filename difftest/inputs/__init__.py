"""What to call a function with."""
