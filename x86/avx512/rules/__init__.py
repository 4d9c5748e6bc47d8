"""The combines and lowerings of AVX-512. They are tried before the others of x86, in this order."""

from x86.avx512.rules import bit_masks, lowerings, masks, scalar_masks, ternary

RULES = tuple(
    rule for module in (lowerings, bit_masks, masks, scalar_masks, ternary) for rule in module.rules
)
