"""Passes on machine instructions, before and after register allocation."""
