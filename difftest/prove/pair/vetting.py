"""Refuses a pair if it holds anything that terms do not say, and that could make it wrong.

An attribute that is not modelled may stand in the target if the source has it too: the two do the
same to the outside, so one keeps that promise if the other does.
"""

from __future__ import annotations

from collections.abc import Iterator

from difftest.prove.behaviour import Unproved
from difftest.prove.ir.attributes import ABOUT_VALUES
from difftest.prove.unseen import WIDTH, unseen_in
from ir import alias
from ir.datalayout import read_layout
from ir.interpreter import library
from ir.interpreter.assumptions import assumed_flags
from ir.interpreter.effects import effects_of
from ir.interpreter.fastmath import FLUSHES
from ir.interpreter.provenance import has_pointers
from ir.keywords import ATTRIBUTES
from ir.printer import format_value
from ir.types import ArrayType, PointerType, StructType, Type, VectorType, element_of, leaves
from ir.values import Attributes, Function, Instruction, Value, Variable
from ir.walk import reachable

_HINTS = {
    *"alwaysinline cold hot inlinehint minsize noinline optnone optsize uwtable".split(),
    *"nomerge nonlazybind noimplicitfloat noredzone ssp sspreq sspstrong nobuiltin".split(),
}
_OF_PASSING = ("zeroext", "signext", "inreg", "byval", "sret", "nest", "swiftself")
_OF_ENDING = set("mustprogress willreturn nounwind nofree nosync nocallback".split())
"""What a function does not do if it calls none that has no body, and is followed to its end."""
_OF_FLOATS = ("nnan", "ninf", "nsz")
"""On a call, these bear on the arguments too."""
_ONE_VSCALE = "scalable vectors are checked at one length only"
_UNSAID = {"!fpmath", "!invariant.group", "!llvm.access.group", "!llvm.mem.parallel_loop_access"}


def stated(call: Instruction) -> Attributes:
    assert isinstance(call.callee, Function)
    return call.callee.attributes | call.attributes


def _promises(attributes: Attributes) -> Iterator[str]:
    return (x for x in attributes if x in ATTRIBUTES and x not in ABOUT_VALUES and x not in _HINTS)


def _require_no_new(old: Attributes, new: Attributes, holder: str) -> None:
    for name in _promises(new):
        if name not in old or old[name] != new[name]:
            raise Unproved(f"{holder} is now {name}, which is not modelled")
    for name in (x for x in _OF_PASSING if x in old and x not in new):
        raise Unproved(f"{holder} is no longer {name}")


def _require_same_interface(old: Function, new: Function, name: str) -> None:
    if old.convention != new.convention or len(old.arguments) != len(new.arguments):
        raise Unproved(f"{name} is now called in another way")
    _require_no_new(old.attributes, new.attributes, name)
    _require_no_new(old.result_attributes, new.result_attributes, f"the result of {name}")
    for one, other in zip(old.arguments, new.arguments):
        _require_no_new(one.attributes, other.attributes, f"a parameter of {name}")


def require_same_call(old: Instruction, new: Instruction) -> None:
    assert isinstance(old.callee, Function) and isinstance(new.callee, Function)
    name = f"a call of @{old.callee.name}"
    types = [[x.type for x in (each, *each.operands)] for each in (old, new)]
    if types[0] != types[1] or old.convention != new.convention or old.bundles or new.bundles:
        raise Unproved(f"{name} is now made in another way")
    if old.attributes.get(WIDTH) != new.attributes.get(WIDTH):
        raise Unproved("a volatile load has another width")
    for flag in (x for x in _OF_FLOATS if x in new.flags - old.flags):
        raise Unproved(f"{name} is now {flag}, which is not modelled")
    if not old.callee.name.startswith(("llvm.", "(llvm.")):
        _require_same_interface(old.callee, new.callee, f"@{old.callee.name}")
    _require_no_new(old.attributes, new.attributes, name)
    passed = [*old.argument_attributes, *(x.attributes for x in old.callee.arguments)]
    if any(each.keys() & {"byval", "inalloca", "preallocated"} for each in passed):
        raise Unproved(f"{name} passes a copy")
    if "returns_twice" in stated(old):
        raise Unproved(f"{name} returns twice")
    for one, other in zip(old.argument_attributes, new.argument_attributes):
        _require_no_new(one, other, f"an argument of {name}")


def vet_as_written(source: Function, target: Function, layout: str | None) -> None:
    """For what is lost when the two are made ready for the interpreter."""
    for function in (source, target):
        _vet_types(function, layout)
    old = {each.name: each for each in reachable(source) if isinstance(each, Function)}
    for new in (x for x in reachable(target) if isinstance(x, Function) and x.name in old):
        if library.is_known(new) or "allockind" in new.attributes:
            for was, now in zip(*(_tables(each) for each in (old[new.name], new))):
                if any(x in ATTRIBUTES and (x, y) not in was.items() for x, y in now.items()):
                    raise Unproved(f"what is now said of @{new.name} is not modelled")


def _tables(function: Function) -> list[Attributes]:
    parameters = (each.attributes for each in function.arguments)
    return [function.attributes, function.result_attributes, *parameters]


def _vet_types(function: Function, layout: str | None) -> None:
    pointer = read_layout(layout or "e").pointer(PointerType())
    for each in reachable(function):
        if isinstance(each, Function) and each.name.startswith("llvm.vscale"):
            raise Unproved(_ONE_VSCALE)
        for _, leaf in (x for y in _types_of(each) for x in leaves(y)):
            if isinstance(leaf, VectorType) and leaf.scalable:
                raise Unproved(_ONE_VSCALE)
            if isinstance(element := element_of(leaf), PointerType):
                if element.address_space or (pointer.bits, pointer.index_bits) != (64, 64):
                    raise Unproved("only pointers of 64 bits, to address space 0, are modelled")


def _types_of(value: Value) -> Iterator[Type]:
    """Those that it has or steps through, without the repetitions of arrays."""
    pending = [value.type, *filter(None, [getattr(value, "element_type", None)])]
    while pending:
        match type_ := pending.pop():
            case ArrayType():
                pending.append(type_.element)
            case StructType():
                pending += type_.fields
            case _:
                yield type_


def vet(source: Function, target: Function) -> dict[str, int]:
    """Gives what the address of each variable is a multiple of."""
    _require_same_interface(source, target, "it")
    old, new = list(reachable(source)), list(reachable(target))
    for reason in (x for each in (*old, *new) for x in _obstacles(each)):
        raise Unproved(reason)
    code = [each for each in new if isinstance(each, Instruction)]
    calls_out = any(
        isinstance(x, Function) and not x.blocks and not x.name.startswith("llvm.") for x in new
    )
    for each in code:
        for kind in _claims(each):
            raise Unproved(f"{kind} is not modelled")
        if isinstance(callee := each.callee, Function) and callee.name.startswith("llvm."):
            _vet_intrinsic(each, callee.name)
        elif isinstance(callee, Function) and callee.blocks:
            tables = [each.attributes, *each.argument_attributes, *_tables(callee)]
            harmless = {*_OF_PASSING, *(() if calls_out else _OF_ENDING)}
            for name in (x for table in tables for x in _promises(table) if x not in harmless):
                raise Unproved(f"{name} is not modelled on a call of @{callee.name}")
            if each.convention != callee.convention:
                raise Unproved(f"@{callee.name} is called by another convention than its own")
    if any(FLUSHES in assumed_flags(x) for x in new if isinstance(x, Function)):
        raise Unproved("flushing subnormal numbers is not modelled")
    return _alignments(*({x.name: x for x in y if isinstance(x, Variable)} for y in (old, new)))


def _vet_intrinsic(call: Instruction, name: str) -> None:
    """A call may promise only what holds of the intrinsic anyway."""
    is_trap, is_block = name.endswith("trap"), name.startswith("llvm.mem")
    own = _OF_ENDING - {"willreturn", "mustprogress"} if is_trap else set(_OF_ENDING)
    own |= {"noreturn"} if is_trap and name != "llvm.debugtrap" else set()
    if leaves(call.type) and not any(has_pointers(each.type) for each in call.operands):
        own |= {"memory", "readnone", "readonly", "speculatable", "nocreateundeforpoison"}
    wrong = [x for x in _promises(call.attributes) if x not in {*own, "norecurse", *_OF_PASSING}]
    for position, attributes in enumerate(call.argument_attributes):
        own = {"immarg", "elementtype", *_OF_PASSING}
        if is_block:
            own |= {"captures", "nocapture", "readonly" if position else "writeonly"}
        wrong += (x for x in _promises(attributes) if x not in own)
    if wrong:
        raise Unproved(f"{wrong[0]} is not modelled on a call of @{name}")


def _claims(each: Instruction) -> Iterator[str]:
    """Those that reach beyond the instruction, to where they are not followed."""
    kinds = [kind for kind, _ in each.metadata]
    yield from (kind for kind in kinds if kind in _UNSAID)
    yield from ["constant memory"] * alias.is_immutable(each)
    if isinstance(each.callee, Function) and not each.callee.name.startswith("llvm."):
        yield from (f"{x} on a call" for x in kinds if x in ("!tbaa", *alias.SCOPE_KINDS))
        if each.callee.blocks:
            yield from (f"{x} on a call" for x in _OF_FLOATS if x in each.flags)


def _obstacles(value: Value) -> Iterator[str]:
    """On either side."""
    yield from unseen_in(value)
    if isinstance(value, Instruction) and isinstance(value.callee, Function):
        if "convergent" in stated(value) and not any(effects_of(stated(value))):
            yield "a convergent call is not modelled"


def _outline(variable: Variable) -> tuple[object, ...]:
    initial = variable.initializer and format_value(variable.initializer)
    linking = variable.is_replaceable, variable.linkage == "extern_weak", variable.thread_local
    return variable.value_type, variable.constant, initial, linking


def _alignments(old: dict[str, Variable], new: dict[str, Variable]) -> dict[str, int]:
    """A pass may raise the alignment of a variable that the module defines."""
    for name in (x for x in old if x in new):
        was, now = old[name], new[name]
        is_raised = now.align > was.align and was.initializer and not was.is_replaceable
        if _outline(was) != _outline(now) or (now.align != was.align and not is_raised):
            raise Unproved(f"@{name} has changed")
    return {name: each.align for name, each in (old | new).items()}
