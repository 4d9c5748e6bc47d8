"""The guest's address space. A page that nothing here or in a batch claims is unmapped."""

from difftest.emulator.registers import X86

PAGE = 4096

IMAGE = range(0x0040_0000, 0x0080_0000)
"""Code and constants. They can be read, but it is their translation that runs."""

GLOBALS = range(0x0100_0000, 0x0400_0000)
"""For regions and external functions that RIP-relative operands and `bl` have to reach."""

BUFFERS = range(0x5A00_0000_0000, 0x5B00_0000_0000)
"""For other regions: high enough that a pointer cut to 32 bits faults."""

SCRIPT = BUFFERS.start + (0x1_DAA6 << 16)
"""For the region that the player of outside functions reads."""

STACK = range(0x7FFE_0000_0000, 0x7FFE_0010_0000)

WRITABLE_ALIAS = 0x1357_0000_0000
"""Added to the address of a read-only region, this gives one at which the driver can fill it."""

RETURN_ADDRESS = 0x5FFF_0000
"""What the function under test is given to return to."""

# The emulator's own memory lies below 2 GiB, where x86 can address it without a register.
DRIVER = 0x6000_0000
TRANSLATION = 0x6101_0000
STATE = 0x6502_0000
JUMP_TABLE = 0x6603_0000
FRESH_STACK = 0x6804_0000
TRACE = 0x6C05_0000
RECORDS = 0x7008_0000

# The page at STATE.
CURSOR = STATE
"""The address of the current input's record."""
RECORDS_END = STATE + 8
STEPS_LEFT = STATE + 16
STACK_GUARD = STATE + 24
"""What x86 code reads at `fs:[0x28]`."""
REGISTER_GARBAGE = STATE + 0x400
"""As many bytes for each register as the widest has."""
SCRATCH = range(STATE + 0x20, REGISTER_GARBAGE)
VECTOR_FILE = STATE + 0xC00
"""x86's vector registers."""
X87_FILE = VECTOR_FILE + X86.bytes
