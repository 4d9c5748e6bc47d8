"""Generates functions, checks them, and reduces what goes wrong."""
