"""DAGs as text, in the format of LLVM's debug output."""

from __future__ import annotations

from collections.abc import Callable

from dag import floats, ops
from dag.analysis.value_tracking import known_lanes, known_masks
from dag.attributes import Access
from dag.history import PARTS, Step
from dag.known_bits import KnownBits
from dag.node import POISON, UNDEF, ZERO, Bits, Node, count_uses, postorder
from dag.types import CHAIN, FLAGS, ValueType, signed
from ir.printer import quote_name
from ir.values import Global

_MASK_ENTRIES = {UNDEF: "u", POISON: "p", ZERO: "z"}


def phase_name(title: str) -> str:
    """As `--phase` and JSON spell it."""
    return title.lower().replace(" ", "-")


def format_dag(root: Node, format_line: Callable[[Node], str] | None = None) -> str:
    """A node with one user stands just above it, and is indented further."""
    nodes = list(postorder(root))
    uses = count_uses(nodes)
    depths = {root: 1}
    for node in reversed(nodes):
        for operand in node.operands:
            nests = uses[operand] == 1 and operand.op is not ops.ENTRY and operand.type.size
            depths[operand] = min(depths[node] + 1, 20) if nests else 1
    shown = (node for node in nodes if not node.op.is_leaf)
    lines = (indented((format_line or format_node)(node), depths[node]) for node in shown)
    return "\n".join([f"SelectionDAG has {len(nodes)} nodes:", *lines])


def indented(text: str, depth: int = 1) -> str:
    return "  " * depth + text.replace("\n", "\n" + "  " * depth)


def format_known(node: Node) -> list[str]:
    """One line if the lanes are alike, and else one for each kind of lane."""
    kinds: dict[str, list[str]] = {}
    for lane, (known, may_be_poison) in enumerate(known_of_lanes(node)):
        text = f"known {known}, sign bits {known.sign_bits}, "
        text += "may be poison" if may_be_poison else "never poison"
        kinds.setdefault(text, []).append(str(lane))
    if len(kinds) == 1:
        return list(kinds)
    return [f"lane{'s' * (len(x) > 1)} {','.join(x)}: {text}" for text, x in kinds.items()]


def known_of_lanes(node: Node) -> list[tuple[KnownBits, bool]]:
    """With whether each may be poison."""
    if node.type in (CHAIN, FLAGS):
        return []
    return list(zip(known_lanes(node), map(bool, node.type.split(known_masks(node).poison))))


def format_lanes(type_: ValueType, bits: Bits) -> list[str]:
    """A lane is `poison` if any of it is. A digit with an undef bit is `?`."""
    lanes = []
    for value, undef, poison in zip(*map(type_.split, bits)):
        if poison or undef == type_.lane_mask:
            lanes.append("poison" if poison else "undef")
        elif type_.is_float and (not undef or floats.is_nan(value, type_.bits)):
            lanes.append(_shortest(value, type_.bits))
        else:
            shifts = reversed(range(0, type_.bits, 4))
            digits = ("?" if undef >> at & 15 else f"{value >> at & 15:x}" for at in shifts)
            lanes.append("0x" + "".join(digits))
    return lanes


def _shortest(value: int, bits: int) -> str:
    number = floats.decode(value, bits)
    rounded = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    return str(next((x for x in rounded if floats.encode(x, bits) == value), number))


def step_lines(step: Step) -> list[tuple[str, Node]]:
    """The nodes that go, marked `-`, and those that take their place, marked `+`."""
    gone = [x for x in step.removed if x is step.before or not x.op.is_leaf]
    results = results_of(step)
    new = [x for x in step.added if not x.op.is_leaf and x.op is not PARTS]
    added = dict.fromkeys([*new, *results])
    return [("-", node) for node in gone] + [("+", node) for node in added]


def results_of(step: Step) -> tuple[Node, ...]:
    return step.after.operands if step.after.op is PARTS else (step.after,)


def format_node(node: Node, refer: Callable[[Node], str] | None = None) -> str:
    if node.op.is_leaf:
        return format_operand(node)
    name, operands = node.op.name, list(map(refer or format_operand, node.operands))
    op, attr = node.op, node.attr
    if op is ops.SHUFFLE:
        name += f"<{','.join(_MASK_ENTRIES.get(index, str(index)) for index in node.mask)}>"
    elif isinstance(attr, Access):
        kind = "volatile " * attr.volatile + ("store" if node.type is CHAIN else "load")
        name += f"<({kind} (s{8 * attr.bytes}), align {attr.align})>"
    elif op in (ops.COPY_FROM_REG, ops.COPY_TO_REG):
        type_ = node.type if op is ops.COPY_FROM_REG else node.operands[1].type
        operands.insert(1, f"Register:{type_} {attr}")
    elif op in (ops.ASSERT_ZEXT, ops.ASSERT_SEXT, ops.SIGN_EXTEND_INREG):
        operands.append(f"ValueType:ch:i{attr}")
    elif op is ops.SETCC:
        operands.append(f"set{node.condition.removeprefix('s')}:ch")
    elif op is ops.VECREDUCE:
        name += f"_{attr}"
    elif isinstance(attr, bool):
        name += " nnan" * attr
    elif isinstance(attr, int) and op is not PARTS:
        operands.append(f"Constant:i64<{attr}>")
    elif attr is not None and str(attr) and op is not PARTS:
        name += f"<{attr}>"
    return f"t{node.number}: {node.type} = {name} {', '.join(operands)}".rstrip()


def format_operand(node: Node) -> str:
    if not node.op.is_leaf:
        return f"t{node.number}"
    if node.op is ops.FRAME_INDEX:
        area = "" if node.slot.area == "local" else f"{node.slot.area}+"
        return f"FrameIndex:i64<{area}{node.slot.position}>"
    if node.op is ops.GLOBAL_ADDRESS:
        return f"GlobalAddress:i64<@{quote_name(node.symbol.name)}>"
    if isinstance(node.attr, Global):
        return f"TargetGlobalAddress:i64<@{quote_name(node.attr.name)}>"
    if node.op is not ops.CONSTANT:
        return f"{node.op}:{node.type}<{node.attr}>"
    type_ = node.type
    lanes = [_lane(type_, *lane) for lane in zip(*map(type_.split, node.constant))]
    if set(lanes) in ({"undef"}, {"poison"}):
        return f"{lanes[0]}:{type_}"
    text = f"splat {lanes[0]}" if type_.is_vector and len(set(lanes)) == 1 else ",".join(lanes)
    return f"Constant{'FP' * type_.is_float}:{type_}<{text}>"


def _lane(type_: ValueType, value: int, undef: int, poison: int) -> str:
    if undef | poison == type_.lane_mask:
        return "undef" if undef else "poison"
    if type_.is_float:
        return f"{floats.decode(value, type_.bits):e}"
    return str(signed(value, type_.bits))
