"""Functions that call each x86 intrinsic, and that reach each form of an FMA instruction."""

import random
import re
from itertools import product

from x86.intrinsics import intrinsics


def define(name, result, parameters, *lines):
    body = "\n  ".join([*lines, f"ret {result} %r"])
    return f"define {result} @{name}({', '.join(parameters)}) {{\n  {body}\n}}\n"


def spelled(type_):
    lane = {"f32": "float", "f64": "double"}.get(type_.scalar.name, type_.scalar.name)
    return f"<{type_.lanes} x {lane}>" if type_.is_vector else lane


def immediates(entry):
    """Each is a tuple, for the constant operands of one call."""
    for pattern, values in (
        (r"cmp\.[ps]s$", range(17)),
        (r"cmp|round\.s", (1, 2, 11, 12)),
        (r"round|ps2ph", range(5)),
        (r"vpermil2", (1, 2, 3)),
        (r"pclmul", (0x00, 0x01, 0x10, 0xFF)),
    ):
        if re.search(pattern, entry.name):
            return [(value,) for value in values]
    return [(0x5B, 3), (0xF6, 0)] if "#i8" in entry.words else [()]


def constant(type_, rng, choices):
    lanes = [rng.choice(choices) for _ in range(type_.lanes)]
    if not type_.is_vector:
        return str(lanes[0])
    if rng.random() < 0.5:
        lanes = lanes[:1] + [0 if type_.bits < 64 else lanes[0]] * (type_.lanes - 1)
    return "<" + ", ".join(f"{type_.scalar} {lane}" for lane in lanes) + ">"


def call_of(name, entry, numbers, rng=None):
    """With `rng`, the last vector or scalar operand is a constant."""
    result = "void" if entry.words[0] == "ch" else spelled(entry.type_of(entry.words[0]))
    words = [word for word in entry.words[1:] if word != "ch"]
    last = max((i for i, word in enumerate(words) if word[0] != "#"), default=None)
    # XOP's shifts have no agreed result for a count past the width.
    choices = (1, 5, -3) if "vpsh" in entry.name else (0, 1, 2, 3, 5, 6, 12, 23, 64, -3, -128)
    parameters, operands, numbers = [], [], iter(numbers)
    for index, word in enumerate(words):
        type_ = entry.type_of(word)
        text = "ptr" if word == "i64" and "ch" in entry.words else spelled(type_)
        if word[0] == "#":
            operands.append(f"{text} {next(numbers)}")
        elif rng and index == last:
            operands.append(f"{text} {constant(type_, rng, choices)}")
        else:
            parameters.append(f"{text} %a{index}")
            operands.append(parameters[-1])
    call = f"call {result} @llvm.{entry.name}({', '.join(operands)})"
    if result == "void":
        return define(name, "i32", parameters, call, "%r = add i32 0, 1")
    return define(name, result, parameters, f"%r = {call}")


def intrinsic_calls(features):
    for entry in intrinsics().values():
        rng = random.Random(entry.name)
        is_steered = re.search(r"ps[lr][lai]|psh[ula]|perm", entry.name)
        steerings = (None, rng, rng) if is_steered else (None,)
        for number, case in enumerate(product(immediates(entry), steerings)):
            if not entry.needs and not entry.missing(features):
                yield call_of(f"{entry.name}.{number}", entry, *case)


def fused_forms():
    """A constant factor asks for the 132 form, and factors that live on for 231."""
    types = ("float", "double", "<4 x float>", "<2 x double>")
    signs = (("%x", "%z"), ("%x", "%nz"), ("%nx", "%z"), ("%nx", "%nz"))
    for number, (type_, order) in enumerate(product(types, ("132", "213", "231"))):
        calls = [("fma", *pair) for pair in signs]
        if type_[0] == "<":
            calls += [(f"x86.fma.vfmaddsub.p{'sd'['double' in type_]}", *x) for x in signs[:2]]
        element = type_.split()[-1].rstrip(">")
        y = "%y" if order != "132" else f"splat ({element} 3.0)" if type_[0] == "<" else "3.0"
        for variant, (name, x, z) in enumerate(calls):
            lines = [f"%n{value} = fneg {type_} %{value}" for value in "xz"]
            lines.append(f"%f = call {type_} @llvm.{name}({type_} {x}, {type_} {y}, {type_} {z})")
            if order == "231":
                lines += [f"%q = fdiv {type_} {x}, %y", f"%r = fadd {type_} %f, %q"]
            else:
                lines.append(f"%r = fadd {type_} %f, %f")
            parameters = [f"{type_} %{value}" for value in "xyz"]
            yield define(f"fused.{number}.{variant}", type_, parameters, *lines)


def functions(features):
    """For three targets, which between them have every legacy and VEX form."""
    if "avx512f" in features:
        return
    if "fma" in features or ("xop" in features and "avx2" not in features):
        yield from fused_forms()
        yield from intrinsic_calls(features if "fma" in features else {"xop", "sse4a"})
    elif "sse4.1" in features and "avx" not in features:
        yield from intrinsic_calls(features)
