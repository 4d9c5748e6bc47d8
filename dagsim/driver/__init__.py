"""Sets up the back end and the IR passes as the options ask, and runs them."""
