"""Makes a file's text safe to show."""

from __future__ import annotations


def printable(text: str) -> str:
    """A file's text must not be able to steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else "?" for c in text)
