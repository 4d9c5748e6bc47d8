"""ELF relocatable objects."""

from difftest.elf.assembling import assemble_object
from difftest.elf.reader import ObjectFile, read_object

__all__ = ["ObjectFile", "assemble_object", "read_object"]
