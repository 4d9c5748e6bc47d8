"""Turns an ELF relocatable object into an image for the emulator."""

from difftest.elf.linker import link
from difftest.elf.reader import ObjectFile, read_object

__all__ = ["ObjectFile", "link", "read_object"]
