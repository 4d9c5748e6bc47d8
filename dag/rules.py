"""Rewrite rules: small named functions, registered on the operations that they look at."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Flag, auto
from typing import Any, NamedTuple, TypeVar

from dag.node import Node, Op

RuleFunction = TypeVar("RuleFunction", bound=Callable[..., Node | None])
SELECTED = "Selected"
"""The title of the phase that follows all the stages."""


class Stage(Flag):
    """When a rule runs. The members stand in the order of compilation."""

    INITIAL = auto()
    """Combining, on any types."""
    PROMOTE = auto()
    """Lowering what cannot be promoted as it is."""
    PROMOTED = auto()
    """Combining, on legal lanes in vectors of any length."""
    SPLIT = auto()
    """Lowering what is best done before vectors are cut into registers."""
    TYPED = auto()
    """Combining, on legal types."""
    LOWER = auto()
    """Lowering a node that is not legal."""
    EXPAND = auto()
    """The same, in terms of simpler operations on the same type, whatever that is."""
    UNROLL = auto()
    """The last resort of lowering."""
    LEGAL = auto()
    """Combining, on legal nodes."""
    FINISH = auto()
    """Turning shuffles into instructions."""
    COVER = auto()
    """From the root down, finding what one instruction can cover, as with masks and logic."""
    DEMANDED = auto()
    """With every round of combining. Such a rule is also told which bits are ever read."""

    EARLY = INITIAL | PROMOTED
    LATE = TYPED | LEGAL
    UNLOWERED = EARLY | TYPED
    COMBINE = EARLY | LATE


@dataclass(frozen=True)
class Rule:
    name: str
    function: Callable[..., Node | None]
    ops: tuple[Op, ...]
    """With none, it looks at every value."""
    stages: Stage
    is_sound: bool

    @staticmethod
    def step(name: str, function: Callable[..., Any]) -> Rule:
        """Stands for work that no rule does, in a history. It cannot be turned off."""
        return Rule(name, function, (), Stage(0), True)

    @property
    def source(self) -> str:
        file = self.function.__module__.replace(".", "/")
        return f"{file}.py:{self.function.__code__.co_firstlineno}"

    @property
    def description(self) -> str:
        return (self.function.__doc__ or "").partition("\n")[0]


class Rules(list[Rule]):
    """The rules of one module, in the order in which they are tried."""

    def on(
        self, *ops: Op, at: Stage = Stage.COMBINE, sound: bool = True
    ) -> Callable[[RuleFunction], RuleFunction]:
        def register(function: RuleFunction) -> RuleFunction:
            name = function.__name__.strip("_").replace("_", "-")
            self.append(Rule(name, function, ops, at, sound))
            return function

        return register


class Rewrite(NamedTuple):
    rule: Rule
    before: Node
    after: Node
    demanded: int
    """The bits on which the two must agree."""


class Rewriter:
    """Tries rules on nodes, and tells an observer about each one that applies."""

    def __init__(
        self, rules: Iterable[Rule], observer: Callable[[Rewrite], None] | None = None
    ) -> None:
        self._rules = list(rules)
        self._observer = observer
        self._tables: dict[Stage, Table] = {}
        self.last: Rule | None = None
        self.loops: dict[tuple[str, ...], None] = {}
        """The names of rules that were found to undo each other."""

    def table(self, stage: Stage) -> Table:
        if stage not in self._tables:
            # Testing a flag through the enum is slow, and a check makes these tables afresh.
            masks = [(rule, rule.stages._value_) for rule in self._rules]
            rules = [
                rule for bit in (x._value_ for x in stage) for rule, mask in masks if mask & bit
            ]
            self._tables[stage] = Table(rules)
        return self._tables[stage]

    def apply(
        self,
        table: Table,
        node: Node,
        accept: Callable[[Node], bool] | None = None,
        *demanded: int,
    ) -> Node | None:
        for rule in table[node.op]:
            result = rule.function(node.dag, node, *demanded)
            if result is not None and result is not node and (accept is None or accept(result)):
                assert result.type is node.type, f"{rule.name} made {result!r} of {node!r}"
                self.last = rule
                if self._observer is not None:
                    self._observer(Rewrite(rule, node, result, *demanded or [node.type.mask]))
                if node.dag.history is not None:
                    node.dag.history.record(rule, node, result, demanded=(*demanded, -1)[0])
                return result
        return None


class Table(dict[Op, list[Rule]]):
    """The rules of one stage, by the operation that they look at."""

    def __init__(self, rules: list[Rule]) -> None:
        self.rules = rules

    def __missing__(self, op: Op) -> list[Rule]:
        is_value = bool(op.lane or op.picks)
        self[op] = [rule for rule in self.rules if op in rule.ops or is_value and not rule.ops]
        return self[op]
