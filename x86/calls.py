"""The instructions that call or break, and the results that come back on the x87 stack."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

from dag import ops
from dag.attributes import Access, Slot
from dag.graph import Dag
from dag.node import Bits, Node, Op
from dag.rules import Rules, Stage
from dag.state import State, store
from dag.types import CHAIN
from isel.mir.frames import direct_callee
from isel.patterns import ADDRESS, ANY, Fixed, Leaf, accesses, breakpoint_mark
from x86.registers import CALLER_SAVED, is_wide
from x86.table import Table

rules = Rules()


def _pop(node: Node, state: State, address: Bits) -> None:
    """The results keep their names, for the readers that are not lowered yet."""
    top = state.registers["top"].value if node.operands[0].op is FSTP else 0
    # A run that does not follow the call has no results.
    store(node, state, state.registers.get(f"st{top}", Bits(0)), address)
    state.write("top", Bits(top + 1))


FSTP = Op("X86ISD::FSTP", effect=_pop)
"""Pops a result off the x87 stack, into memory."""


_CALLEES: list[tuple[Leaf, str, Fixed]] = [(direct_callee, "", {}), (ANY, ":q", {0: "r11"})]
"""How each kind is matched and written, and the register that it must be in."""


def _is_call(passes_wide: bool, is_tail: bool) -> Callable[[Node], bool]:
    def holds(node: Node) -> bool:
        call = node.call
        return (any(map(is_wide, call.registers)), call.is_tail) == (passes_wide, is_tail)

    return holds


def add_call_rows(t: Table) -> None:
    """`prologue` drops the vzeroupper from a function that uses no ymm register."""
    for passes_wide, is_tail in product((False, True)[: 1 + ("avx" in t.features)], (False, True)):
        name = "vzeroupper; " * ("avx" in t.features and not passes_wide) + ("call", "jmp")[is_tail]
        for callee, view, fixed in _CALLEES:
            t.add(
                (ops.CALL, callee),
                CHAIN,
                f"{name} {{0{view}}}",
                when=_is_call(passes_wide, is_tail),
                fixed=fixed,
                clobbers=CALLER_SAVED,
            )
    t.add((ops.TRAP, breakpoint_mark), CHAIN, "int3")
    for size in (4, 8):
        t.add((FSTP, ADDRESS), CHAIN, f"fstp {{0:/{size}}}", when=accesses(size))


def uses_x87(node: Node) -> bool:
    if node.op is ops.CALL:
        return any(str(piece.where).startswith("st") for piece in node.call.results)
    return node.op in (ops.COPY_TO_REG, ops.COPY_FROM_REG) and str(node.register.name).startswith(
        "st"
    )


def _popped(dag: Dag, register: object, size: int) -> tuple[Node, Access]:
    """The arguments' part of the stack is free again once the call returns."""
    return dag.frame_index(Slot("outgoing", 8 * (register == "st1"), size, 8)), Access(size, 8)


@rules.on(ops.CALL, at=Stage.LOWER)
def pop_x87_results(dag: Dag, node: Node) -> Node | None:
    """A call with a third or fourth floating-point result → the call, and fstp for each."""
    chain = dag.node(ops.CALL, CHAIN, *node.operands, attr=node.call._replace(results=()))
    for piece in (piece for piece in node.call.results if piece.is_x87):
        address, access = _popped(dag, piece.where, piece.bits // 8)
        chain = dag.node(FSTP, CHAIN, chain, address, attr=access)
    return chain


@rules.on(ops.COPY_FROM_REG, at=Stage.LOWER)
def read_x87_result(dag: Dag, node: Node) -> Node | None:
    """A result on the x87 stack → a load from where it was popped to."""
    return dag.load(node.type, node.operands[0], *_popped(dag, node.register.name, node.type.bytes))
