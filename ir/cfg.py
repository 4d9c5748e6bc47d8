"""Questions about a function's graph of blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, Self, TypeVar

from ir.values import Block, Function


class _Linked(Protocol):
    @property
    def successors(self) -> Sequence[Self]: ...


AnyBlock = TypeVar("AnyBlock", bound=_Linked)
"""Of IR or of machine code."""


def predecessors(function: Function) -> dict[Block, list[Block]]:
    """With one entry for each edge, so a block may be listed twice."""
    found: dict[Block, list[Block]] = {block: [] for block in function.blocks}
    for block in function.blocks:
        for successor in block.successors:
            found[successor].append(block)
    return found


def reverse_postorder(function: Function) -> list[Block]:
    """The reachable blocks, each before its successors but for the edges that close loops."""
    return _postorder(function.blocks[0], lambda block: block.successors)[::-1]


def loops_around(entry: AnyBlock) -> dict[AnyBlock, list[AnyBlock]]:
    """The reachable blocks in reverse postorder, with their loops' headers, outermost first."""
    order = _postorder(entry, lambda block: reversed(block.successors))[::-1]
    loops: dict[AnyBlock, list[AnyBlock]] = {block: [] for block in order}
    sources: dict[AnyBlock, list[AnyBlock]] = {block: [] for block in order}
    rank = {block: position for position, block in enumerate(order)}
    for block in order:
        for successor in block.successors:
            sources[successor].append(block)
    for header in order:
        pending = list(sources[header])
        while pending:
            block = pending.pop()
            if rank[block] >= rank[header] and loops[block][-1:] != [header]:
                loops[block].append(header)
                pending += sources[block] if block is not header else []
    return loops


def loops_before_exits(loops: dict[AnyBlock, list[AnyBlock]]) -> list[AnyBlock]:
    """A reverse postorder that keeps the blocks of each loop together."""
    rank = {block: position for position, block in enumerate(loops)}
    return sorted(loops, key=lambda block: [rank[each] for each in (*loops[block], block)])


def _postorder(
    root: AnyBlock, children: Callable[[AnyBlock], Iterable[AnyBlock]]
) -> list[AnyBlock]:
    order, seen, stack = [], {root}, [(root, iter(children(root)))]
    while stack:
        child = next((block for block in stack[-1][1] if block not in seen), None)
        if child is None:
            order.append(stack.pop()[0])
        else:
            seen.add(child)
            stack.append((child, iter(children(child))))
    return order


class Dominators:
    """The dominator tree of the reachable blocks, by Cooper, Harvey and Kennedy's iteration."""

    def __init__(self, function: Function) -> None:
        order = reverse_postorder(function)
        self._rank = {block: index for index, block in enumerate(order)}
        self.parent = {order[0]: order[0]}
        sources = predecessors(function)
        changed = True
        while changed:
            changed = False
            for block in order[1:]:
                parent = self._common([s for s in sources[block] if s in self.parent])
                changed |= self.parent.get(block) is not parent
                self.parent[block] = parent
        children: dict[Block, list[Block]] = {block: [] for block in order}
        for block in order[1:]:
            children[self.parent[block]].append(block)
        # In postorder a subtree is a run of blocks that ends with its root.
        self._span: dict[Block, range] = {}
        for index, block in enumerate(_postorder(order[0], children.__getitem__)):
            first = self._span[children[block][0]].start if children[block] else index
            self._span[block] = range(first, index + 1)

    def _common(self, blocks: list[Block]) -> Block:
        """The nearest block that dominates them all. Deepest first, no path is climbed twice."""
        common, *others = sorted(blocks, key=self._rank.__getitem__, reverse=True)
        for other in others:
            while other is not common:
                if self._rank[other] > self._rank[common]:
                    other = self.parent[other]
                else:
                    common = self.parent[common]
        return common

    def is_reachable(self, block: Block) -> bool:
        return block in self._span

    def dominates(self, first: Block, second: Block) -> bool:
        """A block dominates itself, and every block dominates one that cannot be reached."""
        if second not in self._span:
            return True
        return first in self._span and self._span[second][-1] in self._span[first]
