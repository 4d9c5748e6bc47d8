"""Differential testing of machine code against the IR interpreter."""
