"""Which widths keep a loop's loads and stores in an order that gives the same results.

A vector loop does one access for all of its lanes before it begins the next. So the only pairs
that change places are an earlier access in a later iteration, and a later access in an earlier
iteration, less than a vector apart.
"""

from __future__ import annotations

from itertools import combinations

from transforms.vectorize.flatten import FlatBody
from transforms.vectorize.loops import Refusal, mention
from transforms.vectorize.memory import Access
from transforms.vectorize.sums import Hazard, Sum, extreme, wrapped

MAX_WIDTH = 64
_MAX_CHECKS = 64
_NEAR_BYTES = 64
_HALF_A_WORD = 1 << 31
"""A product of two numbers below this cannot overflow."""


class Dependences:
    def __init__(self, body: FlatBody, accesses: list[Access], last_iteration: Sum) -> None:
        self.max_width = MAX_WIDTH
        self.limit = ""
        """Why the width can be no greater."""
        self.ordered: list[tuple[Access, Access]] = []
        """The pairs that may touch the same bytes in the vector loop."""
        self.flows: list[tuple[Access, int]] = []
        """Consecutive loads of what was stored so many iterations before."""
        self._body, self._last = body, last_iteration
        self._hazards: list[Hazard] = []
        self._neighbours: list[tuple[Access, Access]] = []
        for first, second in combinations(accesses, 2):
            if first.may_conflict(second):
                self._compare(first, second)
        if self.max_width == 1:
            raise Refusal(self.limit)
        if len({hazard[:2] for hazard in self.hazards(2)}) > _MAX_CHECKS:
            raise Refusal(f"it would need more than {_MAX_CHECKS} overlap checks at run time")

    def hazards(self, width: int) -> list[Hazard]:
        return [*self._hazards, *(self._too_near(*pair, width) for pair in self._neighbours)]

    def _names(self, first: Access, second: Access) -> str:
        return " and ".join(mention(self._body.origins[each.step]) for each in (first, second))

    def _compare(self, first: Access, second: Access) -> None:
        if first.address is None or second.address is None:
            raise Refusal(
                f"{self._names(first, second)} may touch the same memory, at addresses that are"
                " not known before the loop"
            )
        distance = first.distance_to(second)
        if distance is not None and first.stride is not None:
            self._at_distance(first, second, distance, first.stride)
        elif distance is not None:
            self.ordered.append((first, second))
            span, step = abs(distance) + max(first.size, second.size), first.address.step
            self._limit_extent(step)
            text = f"the stride of {self._names(first, second)} is too short"
            self._hazards.append(Hazard(step + (span - 1), Sum.of(2 * span - 1), text))
        elif first.is_consecutive and second.is_consecutive and first.stride == second.stride:
            self.ordered.append((first, second))
            self._neighbours.append((first, second))
        else:
            (low, length), (other_low, other_length) = self._extent(first), self._extent(second)
            text = f"{self._names(first, second)} overlap"
            for gap, reach in ((other_low - low, length), (low - other_low, other_length)):
                # Such a check could pass only if the loop were too short to gain anything.
                if gap.bounds()[1] < _NEAR_BYTES < reach.bounds()[1]:
                    raise Refusal(f"{text}, at a distance that varies")
                self._hazards.append(Hazard(gap, reach, text))

    def _at_distance(self, first: Access, second: Access, distance: int, stride: int) -> None:
        def meet(lag: int) -> bool:
            """Whether `first` touches what `second` did, so many iterations before."""
            return -second.size < wrapped(distance - stride * lag) < first.size

        lags = [lag for lag in range(-MAX_WIDTH, MAX_WIDTH) if meet(lag)]
        if lags:
            self.ordered.append((first, second))
        nearest = next((lag for lag in lags if lag > 0), MAX_WIDTH)
        if nearest < self.max_width:
            apart = f"{nearest} iteration{'s' * (nearest > 1)} apart"
            self.max_width = nearest
            self.limit = f"{self._names(first, second)} touch the same memory {apart}"
        load, sign = (second, -1) if first.is_store else (first, 1)
        if not load.is_store and load.is_consecutive:
            self.flows += [(load, lag * sign) for lag in lags if lag * sign > 0]

    def _too_near(self, first: Access, second: Access, width: int) -> Hazard:
        """Consecutive accesses may overlap, as long as `second` is not just ahead of `first`."""
        assert first.address and second.address
        ahead = (second.address.start - first.address.start) * (-1 if first.is_reversed else 1)
        text = f"{self._names(first, second)} are less than a vector apart"
        return Hazard(ahead - 1, Sum.of(first.size * width - 1), text)

    def _extent(self, access: Access) -> tuple[Sum, Sum]:
        """The lowest address that it touches, and the number of bytes from there."""
        assert access.address is not None
        start, step, _ = access.address
        self._limit_extent(step)
        backward, forward = extreme("smin", step, Sum()), extreme("smax", step, Sum())
        return start + backward * self._last, (forward - backward) * self._last + access.size

    def _limit_extent(self, step: Sum) -> None:
        """Sees to it that step × iterations does not overflow."""
        text = "an access ranges too far for its bounds to be computed"
        if step.constant is None:
            self._hazards.append(Hazard(Sum.of(2 * _HALF_A_WORD), step + _HALF_A_WORD, text))
        if step:
            most = _HALF_A_WORD**2 // abs(step.constant or _HALF_A_WORD)
            self._hazards.append(Hazard(Sum.of(most), self._last, text))
