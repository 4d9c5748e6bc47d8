"""What can be known of a node without running it."""
