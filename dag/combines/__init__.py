"""The combines that every target shares."""

from dag.combines import (
    across_lanes,
    arithmetic,
    casts,
    compares,
    demanded,
    division,
    elements,
    idioms,
    logic,
    memory,
    narrow_lanes,
    shuffles,
    widths,
)

COMBINES = [
    rule
    for module in (
        logic,
        idioms,
        arithmetic,
        division,
        casts,
        narrow_lanes,
        compares,
        across_lanes,
        elements,
        widths,
        shuffles,
        memory,
        demanded,
    )
    for rule in module.rules
]
