"""The combines and lowerings of x86. Within a stage, they are tried in this order."""

from x86.rules import (
    bits,
    combines,
    compares,
    floats,
    funnels,
    fused,
    halves,
    interleaving,
    lanes,
    loops,
    multiply,
    narrowing,
    reductions,
    shifts,
)

RULES = [
    rule
    for module in (
        combines,
        fused,
        lanes,
        halves,
        loops,
        narrowing,
        reductions,
        compares,
        funnels,
        shifts,
        multiply,
        bits,
        floats,
        interleaving,
    )
    for rule in module.rules
]
