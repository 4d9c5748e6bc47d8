"""Runs both sides on the same inputs, compares them, and gives a verdict."""
