"""Dense trees of a few operations on a few values of one type, which is what folds look for.

A tree is drawn once and can be written many times, as the lanes of vectorisable code need.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from difftest.fuzz.draft import MOST_BITS, Draft, Term
from difftest.fuzz.steps import FLOAT_PREDICATES, INTEGER_PREDICATES, step
from ir.types import I1, FloatType, IntType, LaneType, element_of, lane_count, with_element

_BINARY = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), "nuw nsw"),
    **dict.fromkeys(("lshr", "ashr", "udiv", "sdiv"), "exact"),
    **dict.fromkeys(("and", "xor", "urem", "srem"), ""),
    "or": "disjoint",
}
"""With the flags that each may have."""
_ARITIES = {
    **dict.fromkeys("not neg abs ctpop ctlz cttz bswap bitreverse freeze trunc".split(), 1),
    **dict.fromkeys("smin smax umin umax uadd.sat sadd.sat usub.sat ssub.sat icmp".split(), 2),
    **dict.fromkeys(_BINARY, 2),
    **{"zext": 1, "sext": 1, "fshl": 3, "fshr": 3, "select": 4, "both": 4},
}
_FLOAT_ARITIES = {
    **dict.fromkeys("fneg fabs sqrt floor ceil rint fptosi fptoui".split(), 1),
    **dict.fromkeys("fadd fsub fmul fdiv copysign minnum maxnum minimum maximum".split(), 2),
    **{"fma": 3, "select": 4, "both": 4},
}
OPERATIONS = _ARITIES | _FLOAT_ARITIES
_COMMON = "add sub mul and or xor shl lshr ashr not select icmp both zext sext trunc fadd fmul fneg"
_BY_CONSTANT = ("shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem")
_KIN = [x.split() for x in ("add sub or xor", "mul shl and", "lshr ashr", "smin smax umin umax")]
_KIN += [["fadd", "fsub", "fmul"], ["zext", "sext"], ["udiv", "sdiv"]]


class Tree(NamedTuple):
    operation: str
    """Or `value` or `constant`, for a leaf."""
    number: int
    """A leaf's index or bits. It also picks an operation's predicate or other width."""
    flags: str = ""
    children: tuple[Tree, ...] = ()


def random_tree(draft: Draft, type_: LaneType, values: int, depth: int) -> Tree:
    rng, element = draft.rng, element_of(type_)
    is_float = isinstance(element, FloatType)
    arities = _FLOAT_ARITIES if is_float else _ARITIES
    weights = [4 if name in _COMMON.split() else 1 for name in arities]
    names = [name for name in draft.scope.focus if name in arities]
    names = names * 2 + rng.choices(list(arities), weights, k=1 if names else rng.randint(2, 5))
    constants, made = rng.choice([0.05, 0.3, 0.5]), list[Tree]()

    def constant() -> Tree:
        return Tree("constant", rng.getrandbits(16) if is_float else draft.number(element.bits))

    def grow(depth: int) -> Tree:
        if made and draft.chance(0.12):
            return rng.choice(made)
        if depth == 0:
            return Tree("value", rng.randrange(values))
        name = rng.choice(names)
        children = [
            constant() if n and draft.chance(constants) else grow(rng.choice([depth - 1] * 3 + [0]))
            for n in range(arities[name])
        ]
        if children[1:2] == children[:1] and name[:3] != "fsh" and draft.chance(0.9):
            other = Tree("value", (children[0].number + 1) % values)
            children[1] = constant() if other == children[0] else other
        if name in _BY_CONSTANT and draft.chance(0.7):
            number = draft.number(element.bits)
            children[1] = Tree("constant", number % element.bits if "sh" in name else number or 3)
        elif name == "select" and draft.chance(0.5):
            children[rng.choice([2, 3])] = rng.choice(children[:2])
        elif name == "both" and draft.chance(0.6):
            children[2] = children[0]
        elif draft.chance(0.15) and name not in _BY_CONSTANT[3:]:
            children.reverse()
        flags = draft.float_flags() if is_float else draft.flags(_BINARY.get(name, ""))
        made.append(Tree(name, rng.getrandbits(16), flags, tuple(children)))
        return made[-1]

    return grow(depth)


class Writer:
    """`drift` is the chance that a node comes out a little different from the tree."""

    def __init__(self, draft: Draft, values: Sequence[Term], drift: float = 0) -> None:
        self._draft, self._values, self._drift = draft, values, drift
        self._written: dict[tuple[Tree, LaneType], Term] = {}

    def write(self, tree: Tree, type_: LaneType) -> Term:
        if (tree, type_) not in self._written:
            self._written[tree, type_] = self._write(self._drifted(tree), type_)
        return self._written[tree, type_]

    def _drifted(self, tree: Tree) -> Tree:
        draft = self._draft
        if tree.operation == "constant" and draft.chance(3 * self._drift):
            return tree._replace(number=draft.rng.choice([0, 1, -1, tree.number + 1]))
        if not tree.children or not draft.chance(self._drift):
            return tree
        kin = next((x for x in _KIN if tree.operation in x), [tree.operation])
        swapped = tree._replace(children=tree.children[::-1])
        other = tree._replace(operation=draft.rng.choice(kin), flags="")
        return draft.rng.choice([tree.children[0], swapped, other, tree._replace(flags="")])

    def _write(self, tree: Tree, type_: LaneType) -> Term:
        draft, name, element = self._draft, tree.operation, element_of(type_)
        if name == "value":
            value = self._values[tree.number % len(self._values)]
            return draft.convert(value, element, signed=(tree.number + element.bits // 8) % 3 == 0)
        if name == "constant":
            if isinstance(element, FloatType):
                return draft.real_constant(type_, tree.number)
            return draft.splat(type_, tree.number)
        if name in ("zext", "sext", "trunc"):
            return self._in_other_width(tree, type_)
        x = [self.write(child, type_) for child in tree.children]
        match name:
            case "not":
                return draft.binary("xor", x[0], -1)
            case "neg":
                return draft.binary("sub", draft.splat(type_, 0), x[0])
            case "freeze" | "fneg":
                return draft.emit(type_, f"{name}{tree.flags} {x[0]}")
            case "icmp":
                return draft.convert(self._test(tree, x), element, tree.number > 1 << 15)
            case "select":
                return draft.select(self._test(tree, x), x[2], x[3])
            case "both":
                return draft.convert(self._both(tree, x), element, tree.number > 1 << 15)
            case "fptosi" | "fptoui":
                whole = draft.convert(x[0], IntType(8 << tree.number % 4), name == "fptosi")
                return draft.convert(whole, element, tree.number > 1 << 15)
            case "abs" | "ctlz" | "cttz":
                return draft.call(name, type_, x[0], Term(I1, ("false", "true")[tree.number % 2]))
            case "bswap" if element.bits % 16:
                return x[0]
        if name in _BINARY or name in ("fadd", "fsub", "fmul", "fdiv"):
            return draft.binary(name + tree.flags, *x)
        return draft.call(name, type_, *x)

    def _in_other_width(self, tree: Tree, type_: LaneType) -> Term:
        bits, factor = element_of(type_).bits, 2 if tree.number % 4 else 4
        other = bits * factor if tree.operation == "trunc" else max(1, bits // factor)
        if other > max(64, bits) or other * lane_count(type_) > MOST_BITS:
            other = bits
        inner = self.write(tree.children[0], with_element(type_, IntType(other)))
        return self._draft.convert(inner, element_of(type_), tree.operation == "sext")

    def _test(self, tree: Tree, x: Sequence[Term], salt: int = 1) -> Term:
        predicates = (FLOAT_PREDICATES if x[0].is_float else INTEGER_PREDICATES).split()
        opcode = f"fcmp{tree.flags}" if x[0].is_float else "icmp" + self._draft.flags("samesign")
        predicate = predicates[tree.number // salt % len(predicates)]
        return self._draft.compare(f"{opcode} {predicate}", x[0], x[1])

    def _both(self, tree: Tree, x: Sequence[Term]) -> Term:
        """Two comparisons, joined by logic or by a select that stops poison."""
        first, second = self._test(tree, x), self._test(tree, x[2:], 1 + tree.number % 2 * 16)
        false, true = (self._draft.splat(first.type, bit) for bit in (0, 1))
        kind = tree.number // 256 % 5
        if kind < 3:
            return self._draft.binary(("and", "or", "xor")[kind], first, second)
        return self._draft.select(first, *((second, false) if kind == 3 else (true, second)))


@step("any", 14)
def expression(draft: Draft, x: Term) -> Term:
    values = [x, *(draft.variable(x.type) for _ in range(draft.rng.choice([0, 1, 1, 1, 2])))]
    tree = random_tree(draft, x.type, len(values), draft.rng.choice([2, 2, 2, 3]))
    return Writer(draft, values).write(tree, x.type)
