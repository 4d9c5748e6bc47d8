"""Applies rules all over a DAG, until none applies."""

from __future__ import annotations

from collections.abc import Callable

from dag import ops
from dag.analysis.demanded_bits import demanded_bits
from dag.analysis.pattern_match import without_bitcast
from dag.graph import Dag
from dag.node import Node, count_uses, postorder
from dag.rules import Rewriter, Stage

_ROUNDS = 6
"""Every round leaves a right DAG, so stopping early can only cost some quality."""
_REWRITES_IN_A_ROW = 100


def combine(dag: Dag, rewriter: Rewriter, stage: Stage, allows: Callable[[Node], bool]) -> None:
    """A rewrite is dropped unless `allows` holds for every node that it adds."""
    dag.has_legal_types = stage not in Stage.EARLY
    combiner = _Combiner(dag, rewriter, stage, allows)
    for _ in range(_ROUNDS):
        before = dag.root
        combiner.sweep()
        combiner.drop_undemanded()
        if dag.root is before:
            break
    combiner.survey()


class _Combiner:
    def __init__(
        self, dag: Dag, rewriter: Rewriter, stage: Stage, allows: Callable[[Node], bool]
    ) -> None:
        self._dag = dag
        self._rewriter = rewriter
        self._table = rewriter.table(stage)
        self._allows = allows
        self._order: list[Node] = []
        self._allowed: set[Node] = set()
        self._settled: dict[Node, list[bool]] = {}

    def survey(self) -> list[Node]:
        if not self._order or self._order[-1] is not self._dag.root:
            self._order = self._dag.order()
            self._dag.uses = count_uses(self._order)
            self._allowed.update(self._order)
        return self._order

    def _accept(self, result: Node) -> bool:
        added = list(postorder(result, self._allowed.__contains__))
        if not all(map(self._allows, added)):
            return False
        self._allowed.update(added)
        return True

    def sweep(self) -> None:
        """Operands go first, and so does whatever a rule has just made."""
        final: dict[Node, Node] = {}
        stack: list[tuple[Node, Node | None, tuple[str, ...]]] = []
        for start in self.survey():
            if start in final:
                continue
            if (step := self._step(start, final, ())) is None:
                final[start] = start
                continue
            stack += [(start, step[0], ()), (step[0], None, step[1])]
            while stack:
                node, successor, history = stack.pop()
                if successor is not None:
                    final[node] = final[successor]
                elif node in final:
                    continue
                elif waiting := [operand for operand in node.operands if operand not in final]:
                    stack += [(pending, None, history) for pending in (node, *waiting)]
                elif (step := self._step(node, final, history)) is None:
                    final[node] = node
                else:
                    stack += [(node, step[0], history), (step[0], None, step[1])]
        self._dag.root = final[self._dag.root]

    def _step(
        self, node: Node, final: dict[Node, Node], history: tuple[str, ...]
    ) -> tuple[Node, tuple[str, ...]] | None:
        dag, uses = self._dag, self._dag.uses
        operands = tuple(map(final.__getitem__, node.operands))
        if operands != node.operands and (rebuilt := dag.rebuild(node, operands)) is not node:
            if dag.history is not None:
                dag.history.rebuilt(node, rebuilt, operands)
            self._allowed.add(rebuilt)
            uses[rebuilt] = uses.get(rebuilt, 0) + uses.get(node, 1)
            return rebuilt, history
        if not self._table[node.op]:
            return None
        # A node cannot change, but a rule may have passed it over for sharing an operand.
        sharing = []
        for operand in operands:
            sharing.append(uses.get(operand, 1) > 1)
            if operand.op is ops.BITCAST:
                sharing.append(uses.get(without_bitcast(operand), 1) > 1)
        if self._settled.get(node) == sharing:
            return None
        result = self._rewriter.apply(self._table, node, self._accept)
        if result is None:
            self._settled[node] = sharing
            return None
        assert self._rewriter.last is not None
        history = (*history, self._rewriter.last.name)
        if len(history) > _REWRITES_IN_A_ROW:
            # Every node on the way is right, so stopping at this one loses only quality.
            self._rewriter.loops[tuple(sorted(set(history[-9:])))] = None
            self._settled[node] = sharing
            return None
        uses[result] = uses.get(result, 1) + uses.get(node, 1) - 1
        return result, history

    def drop_undemanded(self) -> None:
        """Simplifies each node for the bits that any of its users reads."""
        dag, table = self._dag, self._rewriter.table(Stage.DEMANDED)
        if dag.root is dag.simplified:
            return
        order = self.survey()
        demands, history = demanded_bits(order), dag.history
        final: dict[Node, Node] = {}
        for node in order:
            operands = tuple(map(final.__getitem__, node.operands))
            result = rebuilt = dag.rebuild(node, operands)
            self._allowed.add(result)
            if history is not None:
                history.rebuilt(node, rebuilt, operands, is_final=True)
            if demands[node] != node.type.mask:
                result = self._rewriter.apply(table, result, self._accept, demands[node]) or result
                if history is not None and result is not rebuilt:
                    history.record(None, node, result, is_final=True)
            final[node] = result
        dag.simplified, dag.root = dag.root, final[dag.root]
