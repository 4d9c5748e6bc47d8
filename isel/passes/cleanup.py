"""Before allocation: orders the blocks, drops dead code, and lifts invariants out of loops."""

from __future__ import annotations

from dag import ops
from dag.types import FLAGS
from ir import cfg
from isel.mir.machine import Block, Function, Instruction, Memory, Text, Virtual
from isel.patterns import ITSELF
from isel.target import Target


def clean_up(function: Function, target: Target) -> None:
    if not function.blocks[0].successors:
        function.blocks = function.blocks[:1]
    else:
        _order(function)
        if _add_preheaders(function, target):
            _order(function)
        _drop_trivial_phis(function)
        _hoist_invariants(function)
    _drop_dead_code(function)


def _order(function: Function) -> None:
    """Loops are kept together, and blocks that end in a trap go last."""
    loops = cfg.loops_around(function.blocks[0])
    function.blocks = sorted(
        cfg.loops_before_exits(loops), key=lambda block: block.instructions[-1].op is ops.TRAP
    )
    sources = function.predecessors()
    for block in function.blocks:
        block.loops = loops[block]
        for phi, incoming in block.phis.items():
            block.phis[phi] = {source: incoming[source] for source in sources[block]}


def _add_preheaders(function: Function, target: Target) -> bool:
    """A block of its own before a loop, so that what goes there runs only on the way in."""
    added = False
    for header, sources in function.predecessors().items():
        outside = [source for source in sources if header not in source.loops]
        if header in header.loops and len(outside) == 1 and len(outside[0].successors) > 1:
            preheader, added = Block("", [Instruction(target.jump, targets=[header])]), True
            outside[0].redirect(header, preheader)
            for incoming in header.phis.values():
                incoming[preheader] = incoming.pop(outside[0])
    return added


def _rename(function: Function, names: dict[Virtual, Virtual]) -> None:
    def final(value: Virtual) -> Virtual:
        while value in names:
            value = names[value]
        return value

    for block in function.blocks if names else ():
        for instruction in block.instructions:
            instruction.rename(final)
        for phi, incoming in block.phis.items():
            block.phis[phi] = {source: final(value) for source, value in incoming.items()}


def _drop_trivial_phis(function: Function) -> None:
    """Those that only ever take one value."""
    names: dict[Virtual, Virtual] = {}
    for block in function.blocks:
        for phi, incoming in list(block.phis.items()):
            values = {names.get(value, value) for value in incoming.values()} - {phi}
            if len(values) == 1:
                names[phi] = values.pop()
                del block.phis[phi]
    _rename(function, names)


def _can_move(instruction: Instruction) -> bool:
    """Whether it depends on nothing but its registers, and cannot fault."""
    if instruction.result is None or instruction.op in (None, *ops.DIVISIONS):
        return False
    forms_address = ITSELF in (instruction.row.pattern or ())
    return not any(
        operand == Text(FLAGS.name)
        or (
            isinstance(operand, Memory) and not (forms_address or isinstance(operand.symbol, bytes))
        )
        or (isinstance(operand, Memory) and instruction.op in ops.MASKED_LOADS)
        for operand in instruction.operands
    )


def _hoist_invariants(function: Function) -> None:
    """Inner loops go first. Across a call there are too few registers for this to pay."""
    sources = function.predecessors()
    names: dict[Virtual, Virtual] = {}
    for header, body in reversed(function.loops().items()):
        entries = [(a, b) for b in body for a in sources[b] if header not in a.loops]
        code = [instruction for block in body for instruction in block.instructions]
        if len(entries) > 1 or any(instruction.op is ops.CALL for instruction in code):
            continue
        varying = {value for instruction in code for value in instruction.writes()}
        varying.update(phi for block in body for phi in block.phis)
        hoisted: dict[object, Instruction] = {}
        for block in body:
            kept = []
            for instruction in block.instructions:
                if not _can_move(instruction) or not varying.isdisjoint(instruction.reads()):
                    kept.append(instruction)
                    continue
                instruction.rename(lambda value: names.get(value, value))
                [value] = instruction.writes()
                key = (instruction.row, *instruction.operands)
                [first] = hoisted.setdefault(key, instruction).writes()
                varying.remove(value)
                if first is not value:
                    names[value] = first
            block.instructions = kept
        entries[0][0].instructions[-1:-1] = hoisted.values()
    _rename(function, names)


def _drop_dead_code(function: Function) -> None:
    """A block hands on its values before it is known whether anything reads them."""
    inputs: dict[Virtual, list[Virtual]] = {}
    pending: list[Virtual] = []
    for block in function.blocks:
        inputs |= {phi: list(incoming.values()) for phi, incoming in block.phis.items()}
        for instruction in block.instructions:
            if isinstance(instruction.result, Virtual):
                inputs[instruction.result] = instruction.reads()
            else:
                pending += instruction.reads()
    while pending:
        pending += inputs.pop(pending.pop(), ())
    for block in function.blocks:
        block.phis = {phi: incoming for phi, incoming in block.phis.items() if phi not in inputs}
        block.instructions = [each for each in block.instructions if each.result not in inputs]
