"""Machine code as terms."""
