"""Writes a file out again after its functions have changed, and keeps all else as it was."""

from __future__ import annotations

from ir.intrinsics import is_generic
from ir.printer import print_module, reprint_function
from ir.values import Function, Module


def reprint_module(module: Module) -> str:
    """Functions are looked up by name, and any that the file did not have come last."""
    if not module.outline:
        return print_module(module)
    listed = {item.name for item in module.outline if isinstance(item, Function)}
    added = [each for each in module.functions.values() if each.name not in listed]
    # An ifunc stands in the outline as text.
    items = [*module.outline, *(each for each in added if each.name.startswith("llvm."))]
    # A body that is kept as text may call an intrinsic in an older form than the others do.
    # LLVM sorts that out, so long as it is left to declare the intrinsic itself.
    is_mixed = any(_is_kept_as_text(each) for each in module.functions.values())
    pieces, last_kind = list[str](), ""
    for item in items:
        if isinstance(item, str):
            text, kind = item + "\n", item[0]
        elif item.name in module.functions and not (is_mixed and is_generic(item.name)):
            text = reprint_function(module.functions[item.name])
            kind = item.name if item.is_definition else "declare"
        else:
            continue
        pieces.append(text if kind == last_kind or not pieces else "\n" + text)
        last_kind = kind
    return "".join(pieces)


def _is_kept_as_text(function: Function) -> bool:
    return function.is_definition and bool(function.spelling and function.spelling.whole)
