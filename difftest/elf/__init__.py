"""Turns an ELF relocatable object into an image for the emulator."""

from difftest.elf.assembling import assemble_object
from difftest.elf.linker import link
from difftest.elf.reader import ObjectFile, read_object

__all__ = ["ObjectFile", "assemble_object", "link", "read_object"]
