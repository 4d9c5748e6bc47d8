"""C does its arithmetic in `int`, and a vectoriser often leaves it there. These undo that.

They come after the idioms, which match the wide forms.
"""

from __future__ import annotations

from dag import conditions, ops
from dag.analysis.pattern_match import splat_value
from dag.analysis.value_tracking import known_bits
from dag.combines.idioms import form_multiply_high, narrowed
from dag.graph import Dag
from dag.node import Node, Op
from dag.rules import Rules, Stage
from dag.types import signed

rules = Rules()
_MOST_NODES = 64
_EXTREMES = {"sl": ops.SMAX, "sg": ops.SMIN, "ul": ops.UMAX, "ug": ops.UMIN}
"""What holds a value back from where it would meet a condition."""
_UNSIGNED = {ops.SMIN: ops.UMIN, ops.SMAX: ops.UMAX, ops.UMIN: ops.UMIN, ops.UMAX: ops.UMAX}


class _Narrower:
    """Makes the low bits of an expression in lanes of that width, if that needs no truncation."""

    def __init__(self, dag: Dag, bits: int) -> None:
        self._dag, self._bits = dag, bits
        self._made: dict[Node, Node | None] = {}

    def low_bits(self, value: Node) -> Node | None:
        if value not in self._made:
            self._made[value] = None
            if len(self._made) <= _MOST_NODES:
                self._made[value] = self._make(value)
        return self._made[value]

    def compare(self, test: Node) -> Node | None:
        if test.op is not ops.SETCC or test.operands[0].type.is_float:
            return None
        if test.operands[0].type.bits <= self._bits or not self._fit(test.operands, True):
            return None
        a, b = map(self.low_bits, test.operands)
        return self._dag.rebuild(test, [a, b]) if a and b else None

    def _make(self, value: Node) -> Node | None:
        dag, bits, op = self._dag, self._bits, value.op
        if op is ops.CONSTANT:
            return dag.resize(value, bits)
        if op in ops.EXTENSIONS:
            [x] = value.operands
            return dag.resize(x, bits, op) if x.type.bits <= bits else self.low_bits(x)
        if op in (ops.ASSERT_ZEXT, ops.ASSERT_SEXT):
            inner = self.low_bits(value.operands[0])
            is_kept = value.immediate < bits
            return dag.apply(op, inner, attr=value.immediate) if inner and is_kept else inner
        if op is ops.VSELECT and value.operands[0].type.bits == 1:
            test, (a, b) = value.operands[0], map(self.low_bits, value.operands[1:])
            return dag.select(self.compare(test) or test, a, b) if a and b else None
        if (narrow := self._operation(value)) is None:
            return None
        operands = [x for x in map(self.low_bits, value.operands) if x]
        return dag.apply(narrow, *operands) if len(operands) == len(value.operands) else None

    def _operation(self, value: Node) -> Op | None:
        """One that gives the low bits of the value from those of its operands."""
        op, bits = value.op, self._bits
        if op in (ops.ADD, ops.SUB, *ops.LOGIC):
            return op
        if op in ops.SHIFTS:
            amount = splat_value(value.operands[1])
            if amount is None or amount >= bits or bits == 8:
                return None
            if op is ops.SHL or self._fit(value.operands[:1], False):
                return op if op is ops.SHL else ops.SRL
            keeps_sign = op is ops.SRA or amount + bits <= value.type.bits
            return ops.SRA if keeps_sign and self._fit(value.operands[:1], True) else None
        choices = [op] * (op is ops.MUL)
        if op in (*_UNSIGNED, ops.ABS, ops.ABDS, ops.ABDU):
            choices += [op] * self._fit(value.operands, op is not ops.ABDU)
        if op in _UNSIGNED:
            choices += [_UNSIGNED[op]] * self._fit(value.operands, False)
        has = (x for x in choices if bits > 8 or self._dag.machine.has(x, value.type.with_bits(8)))
        return next(has, None)

    def _fit(self, values: tuple[Node, ...], is_signed: bool) -> bool:
        known = map(known_bits, values)
        return all((x.fits_signed if is_signed else x.fits_unsigned)(self._bits) for x in known)


def _widths(least: int, wide: Node) -> list[int]:
    is_plain = wide.type.lanes > 2 and wide.type.bits <= 64
    return [bits for bits in (8, 16, 32) if is_plain and least <= bits < wide.type.bits]


@rules.on(ops.TRUNCATE, ops.TRUNCATE_SSAT_S, at=Stage.INITIAL)
def form_saturating_arithmetic(dag: Dag, node: Node) -> Node | None:
    """A sum or difference of narrow lanes, clamped to their range → saturating arithmetic."""
    [wide], is_signed = node.operands, node.op is ops.TRUNCATE_SSAT_S
    if wide.op is ops.ASSERT_ZEXT and not is_signed:
        [wide] = wide.operands
    match is_signed, wide:
        case True, Node(ops.ADD | ops.SUB):
            op = ops.SADDSAT if wide.op is ops.ADD else ops.SSUBSAT
        case False, Node(ops.SMAX, [Node(ops.SUB) as wide, low]) if splat_value(low) == 0:
            op = ops.USUBSAT
        case False, Node(ops.UMIN | ops.SMIN, [Node(ops.ADD) as wide, high]) if (
            splat_value(high) == node.type.lane_mask
        ):
            op = ops.UADDSAT
        case _:
            return None
    if 2 * node.type.bits > wide.type.bits or not dag.machine.has(op, node.type):
        return None
    a, b = (narrowed(operand, node.type.bits, is_signed) for operand in wide.operands)
    return dag.apply(op, a, b) if a and b else None


@rules.on(ops.TRUNCATE, ops.TRUNCATE_SSAT_S, at=Stage.INITIAL)
def narrow_expression(dag: Dag, node: Node) -> Node | None:
    """trunc (arithmetic on extensions) → that arithmetic in the narrowest lanes that hold it."""
    [wide] = node.operands
    if not dag.has_one_use(wide):
        return None
    if node.op is ops.TRUNCATE_SSAT_S and not known_bits(wide).fits_signed(node.type.bits):
        return None
    for bits in _widths(node.type.bits, wide):
        if narrow := _Narrower(dag, bits).low_bits(wide):
            return dag.resize(narrow, node.type.bits)
    return None


@rules.on(ops.SRL, ops.SRA, at=Stage.INITIAL)
def shift_high_product(dag: Dag, node: Node) -> Node | None:
    """(ext x * ext y) >> more than their width → ext (mulh x, y), shifted by the rest."""
    product, amount = node.operands[0], splat_value(node.operands[1])
    if product.op is not ops.MUL or amount is None or not 16 < amount < 32:
        return None
    high = form_multiply_high(dag, dag.apply(node.op, product, 16))
    return high and dag.apply(node.op, high, amount - 16)


@rules.on(ops.VSELECT, at=Stage.INITIAL)
def clamp_before_truncating(dag: Dag, node: Node) -> Node | None:
    """select (x < c), c, (trunc x) → trunc (max x, c), and likewise with a limit on each side."""
    test, limit, arm = node.operands
    if test.op is not ops.SETCC or test.operands[0].type.is_float:
        return None
    (x, y), condition = test.operands, test.condition
    if arm.op is ops.CONSTANT:
        limit, arm, condition = arm, limit, conditions.inverted(condition, False)
    op, bound = _EXTREMES.get(condition[:2]), splat_value(y)
    if op is None or bound is None or arm.op is not ops.TRUNCATE:
        return None

    def number(bits: int) -> int:
        """Signed or not, and such that the condition holds of the lesser ones."""
        value = signed(bits, x.type.bits) if condition[0] == "s" else bits
        return value if condition[1] == "l" else -value

    [inner] = arm.operands
    first_kept = number(bound) + (condition[2] == "e")
    for level in (first_kept - 1, first_kept):
        bits = (level if condition[1] == "l" else -level) & x.type.lane_mask
        if number(bits) != level or splat_value(limit) != bits & node.type.lane_mask:
            continue
        if inner.op is _EXTREMES[conditions.swapped(condition)[:2]] and inner.operands[0] is x:
            other = splat_value(inner.operands[1])
            is_clamped_x = other is not None and number(other) >= first_kept
        else:
            is_clamped_x = inner is x
        if is_clamped_x and dag.machine.has(op, x.type.with_bits(min(16, x.type.bits))):
            return dag.resize(dag.apply(op, inner, bits), node.type.bits)
    return None


@rules.on(ops.VSELECT, at=Stage.INITIAL)
def narrow_comparison(dag: Dag, node: Node) -> Node | None:
    """A select of narrow lanes on a comparison of wide arithmetic → that in narrower lanes."""
    test = node.operands[0]
    if test.op is ops.SETCC and test.type.bits == 1 and dag.has_one_use(test):
        for bits in _widths(node.type.bits, test.operands[0]):
            if narrow := _Narrower(dag, bits).compare(test):
                return dag.rebuild(node, [narrow, *node.operands[1:]])
    return None
