"""The combines that every target shares."""

from dag.combines import (
    arithmetic,
    casts,
    compares,
    demanded,
    division,
    elements,
    idioms,
    logic,
    memory,
    shuffles,
)

COMBINES = [
    rule
    for module in (
        logic,
        idioms,
        arithmetic,
        division,
        casts,
        compares,
        elements,
        shuffles,
        memory,
        demanded,
    )
    for rule in module.rules
]
