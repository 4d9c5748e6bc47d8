"""DAGs as text, in the format of LLVM's debug output."""

from __future__ import annotations

from dag import floats, ops
from dag.node import POISON, UNDEF, ZERO, Node, count_uses, postorder
from dag.types import ValueType, signed
from ir.printer import quote_name
from ir.values import Global

_MASK_ENTRIES = {UNDEF: "u", POISON: "p", ZERO: "z"}


def format_dag(root: Node) -> str:
    """A node with one user stands just above it, and is indented further."""
    nodes = list(postorder(root))
    uses = count_uses(nodes)
    depths = {root: 1}
    for node in reversed(nodes):
        for operand in node.operands:
            nests = uses[operand] == 1 and operand.op is not ops.ENTRY and operand.type.size
            depths[operand] = min(depths[node] + 1, 20) if nests else 1
    lines = ["  " * depths[node] + format_node(node) for node in nodes if not node.op.is_leaf]
    return "\n".join([f"SelectionDAG has {len(nodes)} nodes:", *lines])


def format_node(node: Node) -> str:
    if node.op.is_leaf:
        return _operand(node)
    name, operands = node.op.name, [_operand(operand) for operand in node.operands]
    op, attr = node.op, node.attr
    if op is ops.SHUFFLE:
        name += f"<{','.join(_MASK_ENTRIES.get(index, str(index)) for index in attr)}>"
    elif op in (ops.LOAD, ops.STORE):
        name += f"<({'volatile ' * attr.volatile}{name} (s{8 * attr.bytes}), align {attr.align})>"
    elif op in (ops.COPY_FROM_REG, ops.COPY_TO_REG):
        type_ = node.type if op is ops.COPY_FROM_REG else node.operands[1].type
        operands.insert(1, f"Register:{type_} {attr}")
    elif op in (ops.ASSERT_ZEXT, ops.ASSERT_SEXT, ops.SIGN_EXTEND_INREG):
        operands.append(f"ValueType:ch:i{attr}")
    elif op is ops.SETCC:
        operands.append(f"set{attr[1:] if attr[0] == 's' else attr}:ch")
    elif op is ops.VECREDUCE:
        name += f"_{attr}"
    elif isinstance(attr, bool):
        name += " nnan" * attr
    elif isinstance(attr, int):
        operands.append(f"Constant:i64<{attr}>")
    elif attr is not None and str(attr):
        name += f"<{attr}>"
    return f"t{node.number}: {node.type} = {name} {', '.join(operands)}".rstrip()


def _operand(node: Node) -> str:
    if not node.op.is_leaf:
        return f"t{node.number}"
    if node.op is ops.FRAME_INDEX:
        area = "" if node.attr.area == "local" else f"{node.attr.area}+"
        return f"FrameIndex:i64<{area}{node.attr.position}>"
    if node.op is ops.GLOBAL_ADDRESS:
        return f"GlobalAddress:i64<@{quote_name(node.attr.name)}>"
    if isinstance(node.attr, Global):
        return f"TargetGlobalAddress:i64<@{quote_name(node.attr.name)}>"
    if node.op is not ops.CONSTANT:
        return f"{node.op}:{node.type}<{node.attr}>"
    type_ = node.type
    lanes = [_lane(type_, *lane) for lane in zip(*map(type_.split, node.attr))]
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
