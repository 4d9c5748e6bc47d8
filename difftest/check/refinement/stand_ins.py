"""Turns what the interpreter cannot run into calls to outside functions.

If both functions make the same such calls, it does not matter what those do. But a pass may know
more about a callee than its attributes say, so a difference that may rest on one proves nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from difftest.check.refinement import libc
from difftest.check.refinement.output import canonical_output
from difftest.prove.unseen import INEXACT, WIDTH
from ir.errors import UnsupportedError
from ir.interpreter import library
from ir.interpreter.operations import operation_for
from ir.types import METADATA, PTR, VOID, FunctionType, store_size
from ir.values import Argument, Attributes, Function, Instruction, Opaque
from transforms.editing import clone, instructions

KNOWN_TO_PASSES = "known to passes"
"""An attribute of such a callee, or call."""
_HINT: Attributes = dict.fromkeys(("inaccessiblememonly", "nounwind", "willreturn"))


class StandIns:
    def __init__(self, new: Sequence[Function]) -> None:
        self._sites: dict[str, list[Instruction]] = {}
        for each in (each for function in new for each in instructions(function)):
            if isinstance(each.callee, Function) and not each.callee.is_definition:
                self._sites.setdefault(each.callee.name, []).append(clone(each))

    def put_in(self, functions: Sequence[Function]) -> None:
        for function in functions:
            for call in (each for each in instructions(function) if each.opcode == "call"):
                self._rewrite(call, function, functions[0])
            for block in function.blocks:
                written, block.instructions = block.instructions, []
                for each in written:
                    block.instructions += (
                        [_volatile_access(each)] if "volatile" in each.flags else []
                    )
                    block.instructions.append(each)

    def _rewrite(self, call: Instruction, caller: Function, entry: Function) -> None:
        callee = call.callee
        assert callee is not None
        if "vector-function-abi-variant" in call.attributes:
            call.attributes[KNOWN_TO_PASSES] = None
        for attributes in (each for each in call.argument_attributes if "byval" in each):
            attributes["readonly"] = None  # What the callee writes is a copy.
        if isinstance(callee, Opaque):
            call.callee = _declare(callee.text, call, {})
            if "sideeffect" not in callee.text and "~{memory}" not in callee.text:
                call.attributes |= dict.fromkeys(("argmemonly", "nounwind", "willreturn"))
        elif not isinstance(callee, Function):
            call.operands.append(callee)
            call.argument_attributes.append(dict.fromkeys(("noundef", "nonnull", "readnone")))
            # A pass may find out which function it is, unless it comes from the caller.
            known: Attributes = {} if callee in entry.arguments else {KNOWN_TO_PASSES: None}
            call.callee = _declare("(a pointer)", call, known)
        elif callee.is_definition or library.math_function(callee):
            return
        elif callee.name.startswith("llvm."):
            if not _can_run(call):
                self._intrinsic(call, callee)
        elif library.exact_operation(call, caller):
            return
        elif body := _library_body(call, callee, caller):
            call.callee = body
        elif output := canonical_output(call, callee, caller):
            call.operands, call.type = output.operands, VOID
            call.argument_attributes, call.attributes = (
                [{"readonly": None} for _ in call.operands],
                {},
            )
            call.callee = _declare(
                f"(a function that prints {output.what})",
                call,
                {"nounwind": None, "inaccessiblemem_or_argmemonly": None, KNOWN_TO_PASSES: None},
            )
        elif library.is_known(callee) or "allockind" in callee.attributes:
            call.callee = self._known(callee)
            self._take_over_attributes(call, callee.name)

    def _take_over_attributes(self, call: Instruction, name: str) -> None:
        """Those that the pass gives each of its calls, such as `nonnull` for a string."""
        sites = [x for x in self._sites.get(name, ()) if len(x.operands) == len(call.operands)]
        for own, *told in zip(call.argument_attributes, *(x.argument_attributes for x in sites)):
            for word, value in told[0].items() if told else ():
                if own.get(word, "") != value and all(x.get(word, "") == value for x in told):
                    own[word] = value
                    call.attributes[INEXACT] = f"{word} is not modelled on a call of @{name}"

    def _known(self, callee: Function) -> Function:
        """With what the pass says of it, which holds for every program that can be linked."""
        callees = (x.callee for x in self._sites.get(callee.name, ()))
        told = next(
            (x for x in callees if isinstance(x, Function) and x.signature == callee.signature),
            callee,
        )
        return replace(
            callee,
            attributes=callee.attributes | told.attributes | {KNOWN_TO_PASSES: None},
            result_attributes=callee.result_attributes | told.result_attributes,
            arguments=[
                replace(own, attributes=own.attributes | other.attributes)
                for own, other in zip(callee.arguments, told.arguments)
            ],
        )

    def _intrinsic(self, call: Instruction, callee: Function) -> None:
        kept = [n for n, each in enumerate(call.call_arguments) if each.type != METADATA]
        known = self._known(callee)
        if len(kept) < len(call.operands):
            call.attributes[INEXACT] = f"not every operand of @{callee.name} is modelled"
        call.operands, call.bundles = [call.operands[n] for n in kept], ()
        call.argument_attributes = [call.argument_attributes[n] for n in kept]
        call.callee = _declare(f"({callee.name})", call, known.attributes)


def _library_body(call: Instruction, callee: Function, caller: Function) -> Function | None:
    body = libc.definitions().get(callee.name)
    if body is None or body.signature != callee.signature:
        return None
    return body if callee.name != "strcmp" or library.uses_only_sign(call, caller) else None


def _can_run(call: Instruction) -> bool:
    try:
        operation_for(call)
    except UnsupportedError:
        return False
    return True


def _volatile_access(access: Instruction) -> Instruction:
    """The outside sees each one, in order."""
    call = Instruction(VOID, "call", list(access.operands), location=access.location)
    call.argument_attributes = [{"readnone": None} for _ in call.operands]
    call.attributes[WIDTH] = store_size(access.type) if access.opcode == "load" else None
    call.callee = _declare(f"(a volatile {access.opcode})", call, dict(_HINT))
    return call


def _declare(name: str, call: Instruction, attributes: Attributes) -> Function:
    types = tuple(each.type for each in call.operands)
    return Function(
        PTR,
        name,
        signature=FunctionType(call.type, types),
        arguments=[Argument(each, "") for each in types],
        attributes=attributes,
    )
