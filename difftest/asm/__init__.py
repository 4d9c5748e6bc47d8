"""Assembly text, as compilers and people write it, to an object that the checker can link."""

from difftest.asm.object import assemble_file

__all__ = ["assemble_file"]
