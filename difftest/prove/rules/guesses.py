"""What the old side of a rewrite may have taken undef to be, if the new side is to agree."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import islice

import bv
from bv import Term
from bv.solver.renaming import leaves_of
from dag import ops
from dag.terms.runner import Opening
from difftest.prove.behaviour import Choice
from difftest.prove.rules.sides import Sides

_MOST_OF_A_KIND = 5


def choices(sides: Sides) -> list[Choice]:
    if not sides.old.open:
        return []
    guesser = _Guesser(sides)
    return [
        Choice(each, guesser.guesses(each, opening)) for each, opening in sides.old.open.items()
    ]


class _Guesser:
    def __init__(self, sides: Sides) -> None:
        self._old = sides.old
        self._twins = {
            (opening.place, each.width): each for each, opening in sides.new.open.items()
        }
        self._lanes: dict[Hashable, list[tuple[int, Term]]] = {}
        for each, (_, constant) in sides.new.open.items():
            if constant is not None:
                self._lanes.setdefault(constant[0], []).append((constant[1], each))
        self._inputs: dict[Term, list[Term]] = {}
        """For a result that depends on the variable: what the new side reads, or makes of undef."""
        opens = set(sides.new.open)
        for pair in sides.pairs:
            olds = leaves_of([pair.expected])[0]
            if used := [span.base for span in olds.values() if span.base in sides.old.open]:
                news = sorted(leaves_of([pair.got])[0], key=olds.__contains__)
                news += (x for x in bv.walk([pair.got]) if not opens.isdisjoint(x.operands))
                for each in dict.fromkeys(used):
                    self._inputs.setdefault(each, []).extend(
                        x for x in news if x.width == each.width
                    )

    def guesses(self, variable: Term, opening: Opening) -> tuple[Term, ...]:
        twin = self._twins.get((opening.place, variable.width))
        kinds = (
            self._of_constant(variable.width, opening),
            self._of_shuffle(variable.width, opening),
            self._inputs.get(variable, ()),
        )
        found = (x for kind in kinds for x in islice(dict.fromkeys(kind), _MOST_OF_A_KIND))
        return (*([] if twin is None else [twin]), *found)

    def _of_shuffle(self, width: int, opening: Opening) -> Iterator[Term]:
        """It may be taken for a splat of its first lane that is defined."""
        node = opening.place[0]
        if node is not None and node.op is ops.SHUFFLE and node.type.bits == width:
            lanes = zip(node.mask, bv.lanes(self._old.value(node).bits, width))
            yield from islice((lane for entry, lane in lanes if entry >= 0), 1)

    def _of_constant(self, width: int, opening: Opening) -> Iterator[Term]:
        """The new side may have the same constant in other lanes, or a splat of a lane."""
        if opening.constant is not None:
            bits, low = opening.constant
            for start, other in self._lanes.get(bits, ()):
                if start <= low <= start + other.width - width:
                    yield other[low - start : low - start + width]
            for at in range(0, bits.value.bit_length(), width):
                yield bv.constant(bits.value >> at, width)
