"""Finds the IR pass or the step of the back end that made a function wrong."""
