"""Functions that call each NEON intrinsic, and that reach each instruction of several jobs."""

import re
from itertools import count, product

from aarch64.intrinsics.neon import intrinsics
from tests.ir.interpreter.test_neon_intrinsics import PREFIX, cases_for

_numbers = count()


def define(label, result, parameters, *lines):
    """The parameters are %0, %1 and so on, and the last line gives the result."""
    listed = ", ".join(f"{type_} %{index}" for index, type_ in enumerate(parameters))
    *body, last = lines
    body += [last, "ret void"] if result == "void" else [f"%r = {last}", f"ret {result} %r"]
    name = re.sub(r"\W", "_", f"{label}_{next(_numbers)}")
    body = [re.sub(r"call (.*) @[\w.]+(?=\((.*))", overloaded, line) for line in body]
    return "\n  ".join([f"define {result} @{name}({listed}) {{", *body]) + "\n}\n"


def overloaded(call):
    """Gives an intrinsic a suffix for the first two types that its call mentions."""
    types = re.findall(r"(?:<(\d+) x )?\b(i\d+|float|double)", f"{call[1]} {call[2]}")[:2]
    lanes = {"float": "f32", "double": "f64"}
    return call[0] + "".join(f".{n and 'v'}{n}{lanes.get(lane, lane)}" for n, lane in types)


def vector(lanes, bits):
    return f"<{lanes} x {f'i{bits}' if isinstance(bits, int) else bits}>"


def picked(name, type_, first, second, lanes):
    mask = ", ".join(f"i32 {lane}" for lane in lanes)
    line = f"shufflevector {type_} {first}, {type_} {second}, <{len(lanes)} x i32> <{mask}>"
    return f"{name} = {line}" if name else line


def neon(name, result, *operands):
    return f"call {result} @{PREFIX}{name}({', '.join(operands)})"


def intrinsic_calls(pattern=""):
    for name in intrinsics():
        if "crc32" in name or not re.search(pattern, name):
            continue
        for case in cases_for(name.removeprefix("aarch64.neon.")):
            if "half" not in case.text:
                text = case.text.replace("%scratch", f"%{len(case.operands)}")
                yield define(name, case.result, [*case.operands, "ptr"], text)


def single_lanes():
    for name, type_ in product(("sqadd", "urshl", "sshl", "usqadd"), ("i32", "i64", "<1 x i64>")):
        yield define(name, type_, [type_] * 2, neon(name, type_, f"{type_} %0", f"{type_} %1"))
    for name in ("sqrshrun", "uqshrn"):
        yield define(name, "i32", ["i64"], neon(name, "i32", "i64 %0", "i32 7"))
    for real, whole in product(("float", "double"), ("i32", "i64")):
        yield define("fixed", whole, [real], neon("vcvtfp2fxu", whole, f"{real} %0", "i32 7"))
        yield define("fixed", real, [whole], neon("vcvtfxs2fp", real, f"{whole} %0", "i32 7"))
        yield define("round", whole, [real], neon("fcvtas", whole, f"{real} %0"))
    yield define("sizes", "i32", ["float"] * 2, neon("facgt", "i32", "float %0", "float %1"))


def long_forms():
    """%a and %b are halves of %0 and %1, or one element of %1. %2 is a total."""
    for (bits, lanes), half in product([(16, 4), (32, 2)], ("low", "high")):
        whole, narrow, wide = vector(2 * lanes, bits), vector(lanes, bits), vector(lanes, 2 * bits)
        part = range(lanes) if half == "low" else range(lanes, 2 * lanes)
        a, b = (picked(x, whole, y, "poison", part) for x, y in (("%a", "%0"), ("%b", "%1")))
        element = picked("%b", whole, "%1", "poison", [lanes + 1] * lanes)
        types = whole, whole, wide
        for extension, s in (("zext", "u"), ("sext", "s")):
            x, y = (f"%{new} = {extension} {narrow} %{old} to {wide}" for new, old in ("xa", "yb"))
            for line in (
                *(f"{op} {wide} {first}, %y" for op in ("add", "sub") for first in ("%x", "%2")),
                *(f"shl {wide} %x, splat (i{2 * bits} {amount})" for amount in (3, bits)),
            ):
                yield define("long", wide, types, a, b, x, y, line)
            for second, op in product((b, element), ("add", "sub")):
                lines = f"%p = mul {wide} %x, %y", f"{op} {wide} %2, %p"
                yield define("product", wide, types, a, second, x, y, *lines)
            yield define("product", wide, types, a, element, x, y, f"mul {wide} %x, %y")
            difference = "%d = " + neon(f"{s}abd", narrow, f"{narrow} %a", f"{narrow} %b")
            extend = f"zext {narrow} %d to {wide}"
            yield define("difference", wide, types, a, b, difference, extend)
            lines = difference, f"%e = {extend}", f"add {wide} %2, %e"
            yield define("difference", wide, types, a, b, *lines)
        doubled = neon("sqdmull", wide, f"{narrow} %a", f"{narrow} %b")
        yield define("doubled", wide, types, a, element, doubled)
        for name in ("sqadd", "sqsub"):
            total = neon(name, wide, f"{wide} %2", f"{wide} %p")
            yield define("doubled", wide, types, a, b, f"%p = {doubled}", total)
    bytes_, words = vector(16, 8), vector(8, 16)
    halves = [picked(f"%h{i}", bytes_, f"%{i}", "poison", range(8, 16)) for i in (0, 1)]
    carryless = neon("pmull", words, "<8 x i8> %h0", "<8 x i8> %h1")
    yield define("carryless", words, [bytes_] * 2, *halves, carryless)


def narrow_forms():
    """Each alone, and then into the upper half of %2."""
    wide, narrow, both = vector(4, 32), vector(4, 16), vector(8, 16)
    truncate, halve = f"trunc {wide} %s to {narrow}", f"%s = lshr {wide} %t, splat (i32 16)"
    forms = [[f"%s = ashr {wide} %0, splat (i32 9)", truncate]]
    forms.append(
        [f"%t = add {wide} %0, splat (i32 4)", f"%s = lshr {wide} %t, splat (i32 3)", truncate]
    )
    forms += [[f"%t = {op} {wide} %0, %1", halve, truncate] for op in ("add", "sub")]
    forms += [[neon(name, narrow, f"{wide} %0", f"{wide} %1")] for name in ("raddhn", "rsubhn")]
    forms += [[neon(name, narrow, f"{wide} %0")] for name in ("uqxtn", "sqxtn", "sqxtun")]
    forms.append([truncate.replace("%s", "%0")])
    for name in "uqshrn sqshrn sqshrun rshrn uqrshrn sqrshrn sqrshrun".split():
        forms.append([neon(name, narrow, f"{wide} %0", "i32 5")])
    for *lines, last in forms:
        yield define("narrow", narrow, [wide, wide], *lines, last)
        join = picked("", narrow, "%2", "%n", range(8))
        yield define("narrow", both, [wide, wide, narrow], *lines, f"%n = {last}", join)
    odd = neon("fcvtxn", "<2 x float>", "<2 x double> %0")
    join = picked("", "<2 x float>", "%1", "%n", range(4))
    yield define("narrow", "<4 x float>", ["<2 x double>", "<2 x float>"], f"%n = {odd}", join)


def accumulating_forms():
    for bits in (16, 32):
        type_ = vector(128 // bits, bits)
        element = picked("%e", type_, "%1", "poison", [3] * (128 // bits))
        right = f"{type_} splat (i{bits} -3)"
        terms = [f"{op} {type_} %0, splat (i{bits} 3)" for op in ("lshr", "ashr")]
        terms += [f"mul {type_} %0, {factor}" for factor in ("%1", "%e")]
        terms += [neon(f"{s}abd", type_, f"{type_} %0", f"{type_} %1") for s in "us"]
        terms += [neon(f"{s}rshl", type_, f"{type_} %0", right) for s in "us"]
        terms += [neon(f"{s}qshl", type_, f"{type_} %0", right.replace("-", "")) for s in "us"]
        narrow = vector(256 // bits, bits // 2)
        cast = f"%n = bitcast {type_} %0 to {narrow}"
        terms += [neon(f"{s}addlp", type_, f"{narrow} %n") for s in "us"]
        for term, op in product(terms, ("add", "sub")):
            lines = element, cast, f"%t = {term}", f"{op} {type_} %2, %t"
            yield define("accumulate", type_, [type_] * 3, *lines)
        yield from (define("alone", type_, [type_], term) for term in terms if "rshl" in term)


def fused_forms():
    """A factor may be an element of %3, and any operand may be negated."""
    for type_, source in (("<4 x float>", "<4 x float>"), ("double", "<2 x double>")):
        element = f"%e = extractelement {source} %3, i32 1"
        if type_ == source:
            element = picked("%e", source, "%3", "poison", [1] * 4)
        lines = [element, *(f"%n{x} = fneg {type_} %{x}" for x in "012e")]
        types = [*[type_] * 3, source]
        for a, b, c in product(("0", "n0"), ("1", "n1", "e", "ne"), ("2", "n2")):
            for order in ((a, b, c), (b, a, c)):
                operands = ", ".join(f"{type_} %{x}" for x in order)
                yield define("fused", type_, types, *lines, f"call {type_} @llvm.fma({operands})")
        yield define("element", type_, types, element, f"fmul {type_} %0, %e")
        extended = neon("fmulx", type_, f"{type_} %0", f"{type_} %e")
        yield define("element", type_, types, element, extended)


def lanes_and_memory():
    for ways in (2, 3, 4):
        for way in range(ways):
            type_ = vector(8 * ways, 16)
            lanes = picked("", type_, "%v", "poison", range(way, 8 * ways, ways))
            yield define(
                "way", vector(8, 16), ["ptr"], f"%v = load {type_}, ptr %0, align 2", lanes
            )
    for bits in (8, 16, 32, 64):
        lanes = 128 // bits
        type_ = vector(lanes, bits)
        load = f"%v = load {type_}, ptr %0, align 1"
        for mask in (
            [0] * lanes,
            [0, *range(lanes + 1, 2 * lanes)],
            [lanes, 0, *range(lanes + 2, 2 * lanes)],
        ):
            yield define("lane", type_, ["ptr", type_], load, picked("", type_, "%v", "%1", mask))
    for lanes in ([0, 4, 4, 4], [0, 1, 4, 4]):
        cleared = picked("", "<4 x i32>", "%v", "zeroinitializer", lanes)
        yield define("cleared", "<4 x i32>", ["ptr"], "%v = load <4 x i32>, ptr %0", cleared)
    join = picked("", "<1 x i64>", "%0", "%v", range(2))
    yield define(
        "join", "<2 x i64>", ["<1 x i64>", "i64"], "%v = bitcast i64 %1 to <1 x i64>", join
    )
    for name in "fadd fmax fminnm smax smin umax umin".split():
        lane = "float" if name[0] == "f" else "i32"
        yield define(name, lane, [vector(2, lane)], neon(f"{name}v", lane, f"{vector(2, lane)} %0"))


def conversions():
    roundings = "floor ceil trunc round roundeven".split()
    for (real, whole), op in product([("<4 x float>", "<4 x i32>"), ("double", "i32")], "su"):
        for name in roundings:
            rounded = f"%x = call {real} @llvm.{name}({real} %0)"
            yield define(name, whole, [real], rounded, f"fpto{op}i {real} %x to {whole}")


def comparisons():
    for predicate, constant in product(("eq", "ne", "sgt", "slt"), (0, 1, -1)):
        compare = f"icmp {predicate} <4 x i16> %0, splat (i16 {constant})"
        yield define(predicate, "<4 x i1>", ["<4 x i16>"], compare)
    for predicate in ("oeq", "ogt", "oge", "olt", "ole"):
        compare = f"fcmp {predicate} <2 x float> %0, zeroinitializer"
        yield define(predicate, "<2 x i1>", ["<2 x float>"], compare)


def constants():
    lanes = (0, 0x5A5A5A5A, 0xFF00FF, 0x4500, 0x45004500, 0x45FF, 0x45FFFF, 0x3FC00000, 0x12345)
    for lane, type_ in product(lanes, ("<2 x i32>", "<4 x i32>")):
        for op, value in product(("and", "or", "sub"), (lane, ~lane)):
            yield define("constant", type_, [type_], f"{op} {type_} splat (i32 {value}), %0")
    for value in (
        5,
        -5,
        0x5000,
        0x12345,
        -0x12345,
        0x5555555555555555,
        0x123456789A,
        0x123456789ABCDEF,
    ):
        for op in ("add", "xor", "sub"):
            yield define("constant", "i64", ["i64"], f"{op} i64 {value}, %0")
    for type_, value in product(("float", "double"), ("0.0", "-0.0", "1.25", "1000.0")):
        yield define("constant", type_, [type_], f"fsub {type_} {value}, %0")


def extensions():
    yield from intrinsic_calls("dot|pmull64")
    for name in filter(re.compile("crc32").search, intrinsics()):
        data = "i64" if name[-1] == "x" else "i32"
        lines = f"%s = call i32 @llvm.{name}(i32 %0, {data} %1)", "ret i32 %s"
        yield "\n  ".join([f"define i32 @{name}(i32 %0, {data} %1) {{", *lines]) + "\n}\n"


def functions(features):
    if "dotprod" in features:
        yield from extensions()
        return
    parts = (
        intrinsic_calls,
        single_lanes,
        long_forms,
        narrow_forms,
        accumulating_forms,
        fused_forms,
        lanes_and_memory,
    )
    for part in (*parts, conversions, comparisons, constants) if "neon" in features else ():
        yield from part()
