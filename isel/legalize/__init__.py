"""Makes types legal, and then operations. Everything has a fallback."""

from isel.legalize import (
    exact_floats,
    expand_floats,
    expand_integers,
    expand_vectors,
    prepare,
    unroll,
)

LOWERINGS = [
    rule
    for module in (prepare, expand_vectors, expand_integers, expand_floats, exact_floats, unroll)
    for rule in module.rules
]
