"""Takes what compiling did, and keeps count of how much of it is proved."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from dag import ops
from dag.node import Node, postorder
from dag.rules import Rewrite
from dag.terms.lanes import Meanings
from dag.terms.runner import is_input
from dag.types import CHAIN
from difftest.prove.rules.known_bits import AnalysisProver
from difftest.prove.rules.outcomes import PROVED, Attempts
from difftest.prove.rules.record import Case, RuleProof
from difftest.prove.rules.rewrites import RewriteProver

KNOWN_BITS = "known-bits"
_SHARE = 2
"""A proof for all claims gets less work, since one for each instance will do in its place."""


class Ledger:
    def __init__(self, meanings: Meanings, work: float, seconds: float, varies: bool) -> None:
        """The limits are for each attempt."""
        self.proofs: dict[str, RuleProof] = {}
        attempts = Attempts(work, seconds)
        self._rewrites = RewriteProver(meanings, attempts, varies)
        self._analyses = AnalysisProver(meanings, attempts, Attempts(work / _SHARE, seconds))

    def of(self, name: str) -> RuleProof:
        return self.proofs.setdefault(name, RuleProof(name))

    def add_rewrite(self, rewrite: Rewrite, case: Callable[[str], Case]) -> None:
        proof, node = self.of(rewrite.rule.name), rewrite.before
        # All chains have one type, so they are told apart by what is stored or tested.
        type_ = node.operands[1].type if node.type is CHAIN and node.operands[1:] else node.type
        for outcome in self._rewrites.prove(rewrite):
            proof.note(case(f"{node.op} {type_}"), str(type_), *outcome)

    def add_analyses(self, roots: Iterable[Node], case: Callable[[str], Case]) -> None:
        """For each node below the roots that has been analysed."""
        seen: set[Node] = set()
        for root in roots:
            for node in list(postorder(root, seen.__contains__)):
                seen.add(node)
                is_trivial = is_input(node) or node.op in (ops.CONSTANT, ops.BITCAST)
                if node.known_masks is not None and node.type is not CHAIN and not is_trivial:
                    self._add_analysis(node, case(f"{node.op} {node.type}"))

    def _add_analysis(self, node: Node, case: Case) -> None:
        proof, lane = partial(self.of, f"{KNOWN_BITS}:{node.op}"), str(node.type.scalar)
        for outcome in self._analyses.of_node(node):
            proof().note(case, str(node.type), *outcome)
        for outcome in self._analyses.of_operation(node):
            proof().general[lane] = proof().general.get(lane, True) and outcome == PROVED
            if outcome.reason is None:
                proof().note(case, lane, *outcome)
