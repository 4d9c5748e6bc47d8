"""Finds a cheap sequence of instructions for any shuffle, from a target's list of permutes."""
