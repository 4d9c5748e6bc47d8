"""The intrinsics of AVX-512 and GFNI, spelled out in operations that have a meaning already.

So each is defined once, for the interpreter and the prover alike, and poison, undef and NaNs go
through it as they go through its steps.
"""

from ir.interpreter.avx512.expansion import Expansion
from ir.interpreter.avx512.forms import expansion_of

__all__ = ["Expansion", "expansion_of"]
