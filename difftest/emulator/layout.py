"""The guest's address space. A page that nothing here or in a batch claims is unmapped."""

PAGE = 4096

IMAGE = range(0x0040_0000, 0x0080_0000)
"""Code and constants. They can be read, but it is their translation that runs."""

GLOBALS = range(0x0100_0000, 0x0400_0000)
"""For regions and external functions that RIP-relative operands and `bl` have to reach."""

BUFFERS = range(0x5A00_0000_0000, 0x5B00_0000_0000)
"""For other regions: high enough that a pointer cut to 32 bits faults."""

STACK = range(0x7FFE_0000_0000, 0x7FFE_0010_0000)

# The emulator's own memory lies below 2 GiB, where x86 can address it without a register.
TRANSLATION = range(0x6000_0000, 0x6400_0000)
STATE = range(0x6500_0000, 0x6500_0000 + PAGE)
TABLES = range(0x6600_0000, 0x6800_0000)
RECORDS = range(0x7000_0000, 0x7800_0000)
