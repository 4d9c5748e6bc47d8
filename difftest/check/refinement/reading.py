"""Brings a function, and all that it calls, into a form that the interpreter runs."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from difftest.check.refinement.layouts import fit_layout
from difftest.check.refinement.stand_ins import StandIns
from ir.interpreter.effects import EFFECT_ATTRIBUTES
from ir.interpreter.provenance import has_pointers
from ir.printer import format_value
from ir.types import LaneType, VectorType
from ir.values import Function, Instruction, Module, Undef, Value, Variable
from ir.walk import reachable
from transforms.editing import clone, copy_function, instructions, replace_uses
from transforms.effects import intrinsic_of
from transforms.scalable import with_vscale

_POISON_MASKS_SINCE = 17
_INHERITED = {*EFFECT_ATTRIBUTES, "nounwind", "willreturn", "mustprogress"}


@dataclass(frozen=True)
class Reading:
    """What it takes, besides the functions, to say what they mean."""

    layout: str | None = None
    version: int | None = None
    """Of the LLVM that made the new function."""
    vscale: int = 2
    attributes: tuple[tuple[str, str], ...] = ()
    """Those that the flags of a pass give every function, such as `no-nans-fp-math`."""
    private: tuple[str, ...] = ()
    """Static variables that a pass has changed, made or dropped. Each side has its own."""
    pinned: tuple[str, ...] = ()
    """Those that start as they are declared, since a pass may know all that they ever hold."""

    def across(self, before: Module, after: Module) -> Reading:
        """For a pass that had all of a module."""
        old, new = (
            {x: _variable(y) for x, y in each.variables.items()} for each in (before, after)
        )
        every = after.variables | before.variables
        static = {
            x: y
            for x, y in every.items()
            if y.linkage in ("private", "internal") and not y.constant
        }
        private = [name for name in static if old.get(name) != new.get(name)]
        scalars = [name for name, each in static.items() if isinstance(each.value_type, LaneType)]
        return replace(self, private=tuple(private), pinned=tuple(dict.fromkeys(private + scalars)))


def _variable(variable: Variable) -> tuple[object, ...]:
    initial = variable.initializer and format_value(variable.initializer)
    return variable.value_type, variable.constant, initial


class Readable(NamedTuple):
    """Copies, of which the definitions may be changed freely."""

    before: Function
    after: Function
    doubt: str | None
    """What any difference between them may rest on."""


def readable(before: Function, after: Function, reading: Reading) -> Readable:
    vscale = _allowed_vscale(before, reading.vscale)
    old, new = (copies_of(with_vscale(each, vscale)) for each in (before, after))
    stand_ins, doubt = StandIns(new), None
    for functions in (old, new):
        if fit_layout(functions, reading.layout) and any(map(_shows_addresses, old)):
            doubt = "addresses, which dagsim gives 64 bits and the data layout does not"
        stand_ins.put_in(functions)
    if any(is_parallel(each) for function in old for each in instructions(function)):
        doubt = "the promise that a loop is parallel, which dagsim does not hold inputs to"
    _mention_variables(old[0], new[0], reading)
    for each in old:
        _inherit_promises(each, old[0])
        each.attributes = dict(reading.attributes) | each.attributes
    for each in new if (reading.version or _POISON_MASKS_SINCE) < _POISON_MASKS_SINCE else ():
        _undefine_masked_lanes(each)
    return Readable(old[0], new[0], doubt)


def _allowed_vscale(function: Function, wanted: int) -> int:
    """The nearest to it. An upper bound of zero is none."""
    bounds = [int(x) for x in re.findall(r"\d+", str(function.attributes.get("vscale_range", "")))]
    return min(max(wanted, bounds[0]), bounds[-1] or max(wanted, bounds[0])) if bounds else wanted


def is_parallel(access: Instruction) -> bool:
    kinds = ("!llvm.access.group", "!llvm.mem.parallel_loop_access")
    return any(kind in kinds for kind, _ in access.metadata)


def _shows_addresses(function: Function) -> bool:
    users = (x for x in instructions(function) if x.opcode in ("icmp", "ptrtoint", "ret", "call"))
    return any(
        has_pointers(x.type) for each in users if not intrinsic_of(each) for x in each.operands
    )


def definitions(function: Function) -> list[Function]:
    """It, and then those that it uses."""
    found = [x for x in reachable(function) if isinstance(x, Function) and x.is_definition]
    for each in found:
        if each.error is not None:
            raise each.error
    return found


def copies_of(function: Function) -> list[Function]:
    originals = definitions(function)
    copies = [copy_function(each) for each in originals]
    twins: dict[Value, Value] = dict(zip(originals, copies))
    for each in copies:
        replace_uses(each, twins)
    return copies


def _mention_variables(before: Function, after: Function, reading: Reading) -> None:
    """Inputs are made for the old function, and must cover what only the new one uses."""
    known = {each.name for each in reachable(before) if isinstance(each, Variable)}
    for each in reachable(after):
        if isinstance(each, Variable) and each.name not in (*known, *reading.private):
            if not (each.constant and each.initializer):
                before.blocks[0].instructions.insert(0, Instruction(each.type, "freeze", [each]))


def _inherit_promises(function: Function, entry: Function) -> None:
    """What a function promises not to do, the outside functions that it calls do not do either."""
    promised = {x: y for each in (entry, function) for x, y in each.attributes.items()}
    for call in instructions(function):
        if isinstance(call.callee, Function) and not call.callee.is_definition:
            if not call.callee.name.startswith("llvm."):
                call.attributes |= {
                    x: promised[x] for x in promised.keys() & _INHERITED - call.attributes.keys()
                }


def _undefine_masked_lanes(function: Function) -> None:
    """Before LLVM 17, a lane that a mask left open was undef, and not poison."""
    for block in function.blocks:
        written, block.instructions = block.instructions, []
        for each in written:
            if each.opcode == "shufflevector" and min(each.indices) < 0:
                assert isinstance(each.type, VectorType)
                block.instructions.append(picked := clone(each))
                count = each.type.count
                each.indices = tuple(n if x >= 0 else count for n, x in enumerate(each.indices))
                each.operands = [picked, Undef(each.type)]
            block.instructions.append(each)
