"""The combines and lowerings of AArch64. Within a stage, they are tried in this order."""

from aarch64.rules import bits, compares, floats, interleaving, lanes, reductions, widening

RULES = [
    rule
    for module in (interleaving, lanes, reductions, widening, compares, bits, floats)
    for rule in module.rules
]
