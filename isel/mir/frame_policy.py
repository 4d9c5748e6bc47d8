"""What a function's attributes and its module's flags ask of its frame."""

from __future__ import annotations

from dataclasses import dataclass

from ir.errors import InputError
from ir.types import ArrayType, StructType, Type, allocation_size
from ir.values import Function, Instruction, Module, Scalar, Value
from isel.vetting import flags_of

_MOST_PROBED_BYTES = 1 << 16
"""Probing more often than asked is as safe, and this fits any instruction."""


@dataclass(frozen=True)
class Policy:
    unwinds: bool = True
    """Whether it needs call frame information."""
    frame_pointer: str = "none"
    has_red_zone: bool = True
    realignment: int = 0
    """If not 0, the caller's stack is not trusted, and is aligned to so many bytes."""
    probe_interval: int = 0
    """If not 0, the stack is touched this often as it grows."""
    has_canary: bool = False
    marks_entry: bool = False
    """With x86's `endbr64`."""
    marks_targets: bool = False
    """The same, wherever else an indirect branch may land."""
    has_bti: bool = False
    signs_return: str = "none"
    signing_key: str = "a"

    def keeps_frame_pointer(self, has_calls: bool) -> bool:
        return self.frame_pointer == "all" or (has_calls and "non-leaf" in self.frame_pointer)


def policy_of(function: Function, module: Module) -> Policy:
    own, flags = function.attributes, {name: x for name, (x, _) in flags_of(module).items()}
    either = flags | own
    asked, interval = own.get("alignstack"), 0
    if "probe-stack" in either:
        stated = _number(function, "stack-probe-size", either.get("stack-probe-size", 4096))
        interval = 1 << max(16, min(stated, _MOST_PROBED_BYTES)).bit_length() - 1
    # Before LLVM 19, the flags stood for the attributes of functions that had none.
    scope = "all" if flags.get("sign-return-address-all") else "non-leaf"
    scope = scope if flags.get("sign-return-address") else "none"
    key = "b_key" if flags.get("sign-return-address-with-bkey") else "a_key"
    has_ibt = bool(flags.get("cf-protection-branch"))
    return Policy(
        unwinds="uwtable" in own or "nounwind" not in own,
        frame_pointer=str(own.get("frame-pointer", "none")),
        has_red_zone="noredzone" not in own,
        realignment=max(16, asked) if isinstance(asked, int) else 16 * ("stackrealign" in own),
        probe_interval=interval,
        has_canary=_needs_canary(function),
        marks_entry=has_ibt and "nocf_check" not in own,
        marks_targets=has_ibt,
        has_bti=either.get("branch-target-enforcement", 0) not in (0, "false"),
        signs_return=str(own.get("sign-return-address", scope)),
        signing_key=str(own.get("sign-return-address-key", key))[0],
    )


def _number(function: Function, name: str, value: object) -> int:
    try:
        return int(str(value), 0)
    except ValueError:
        raise InputError(f'"{name}" needs a number, not "{value}"', function.location) from None


def _needs_canary(function: Function) -> bool:
    """It errs towards protecting: `ssp` counts arrays of any element."""
    own = function.attributes
    if "sspreq" in own or not ("ssp" in own or "sspstrong" in own):
        return "sspreq" in own
    code = [each for block in function.blocks for each in block.instructions]
    sizes = {each: _largest_buffer(each) for each in code if each.opcode == "alloca"}
    if "sspstrong" not in own:
        name = "stack-protector-buffer-size"
        least = _number(function, name, own.get(name, 8))
        return any(size >= max(1, least) for size in sizes.values())
    return any(sizes.values()) or any(x in sizes for each in code for x in _escaping(each))


def _largest_buffer(alloca: Instruction) -> int:
    assert alloca.element_type is not None
    count = alloca.operands[0].bits if isinstance(alloca.operands[0], Scalar) else 1
    pending: list[Type] = [alloca.element_type]
    largest = allocation_size(pending[0]) * count * (count > 1)
    for type_ in pending:
        if isinstance(type_, ArrayType):
            largest = max(largest, allocation_size(type_))
        elif isinstance(type_, StructType):
            pending += dict.fromkeys(type_.fields)
    return largest


def _escaping(user: Instruction) -> list[Value]:
    """The operands that it does more with than read or write where they point."""
    is_marker = isinstance(user.callee, Function) and user.callee.name.startswith("llvm.lifetime.")
    if is_marker or user.opcode == "load":
        return []
    return user.operands[:1] if user.opcode == "store" else user.operands
