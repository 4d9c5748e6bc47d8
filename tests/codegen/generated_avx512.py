"""Functions that call each AVX-512 intrinsic, and that mask each kind of instruction."""

import random
import re
from itertools import combinations, product

from tests.codegen.generated_x86 import constant, define, spelled
from x86.intrinsics import intrinsics

LANES = {"i8": 8, "i16": 16, "i32": 32, "i64": 64, "float": 32, "double": 64}
IMMEDIATES = {
    r"pternlog": [(0x96,), (0xCA,), (0x0F,)],
    r"mask\.cmp": [(1, 4), (12, 8), (11, 4)],
    r"rndscale": [(1, 4), (0x32, 8), (0x24, 4)],
    r"getmant": [(0, 4), (5, 4), (10, 4), (3, 4)],
    r"ps2ph": [(4,), (1,)],
    r"gather|scatter": [(4,)],
    r"cvtp.2u?.q\.512": [(4,), (9,), (10,)],
    r"": [(4,)],
}


def call_of(number, entry, numbers, rng):
    """With `rng`, the operand that steers it is a constant."""
    result = "void" if entry.words[0] == "ch" else spelled(entry.type_of(entry.words[0]))
    words, numbers = [word for word in entry.words[1:] if word != "ch"], iter(numbers)
    steering = 1 if "vpermi2" in entry.name else len(words) - 1
    parameters, operands, lines = [], [], []
    for index, word in enumerate(words):
        type_ = entry.type_of(word)
        text = "ptr" if word == "i64" and "ch" in entry.words else spelled(type_)
        if word[0] == "#":
            operands.append(f"{text} {next(numbers)}")
        elif rng and index == steering:
            operands.append(f"{text} {constant(type_, rng, (0, 1, 2, 3, 5, 12, 23, 64, -3))}")
        else:
            parameters.append(f"{text} %a{index}")
            operands.append(parameters[-1])
    if re.search("gather|scatter", entry.name):
        type_ = operands[2].rpartition(" ")[0]
        lines.append(f"%near = and {operands[2]}, splat ({type_.split()[-1][:-1]} 7)")
        operands[2] = f"{type_} %near"
    call, name = (
        f"call {result} @llvm.{entry.name}({', '.join(operands)})",
        f"{entry.name}.{number}",
    )
    if result == "void":
        return define(name, "i32", parameters, *lines, call, "%r = add i32 0, 1")
    return define(name, result, parameters, *lines, f"%r = {call}")


def intrinsic_calls(features):
    for entry in intrinsics().values():
        if entry.needs and not entry.missing(features):
            numbers = next(each for name, each in IMMEDIATES.items() if re.search(name, entry.name))
            is_steered = re.search(r"ps[lr][lai]|pshuf|perm", entry.name)
            steerings = (None, random.Random(entry.name)) if is_steered else (None,)
            for number, case in enumerate(product(numbers, steerings)):
                yield call_of(number, entry, *case)


def vectors(sizes=(128, 512)):
    for (lane, bits), size in product(LANES.items(), sizes):
        count = size // bits
        name = f"v{count}{lane if lane[0] == 'i' else f'f{bits}'}"
        yield lane, count, f"<{count} x {lane}>", name


def masked_operations():
    """Merging and zeroing, by a mask from a scalar, with an operand that is a broadcast or not."""
    for lane, count, type_, name in vectors():
        mask, operations = f"<{count} x i1>", ("add", "xor") if lane[0] == "i" else ("fmul", "fma")
        zeros = f"<{count} x i32> zeroinitializer"
        for number, (operation, other, second) in enumerate(
            product(operations, ("%a", "%c", "zeroinitializer"), ("%b", "%splat"))
        ):
            made = f"{operation} {type_} %a, {second}"
            if operation == "fma":
                made = f"call {type_} @llvm.fma.{name}({type_} %a, {type_} {second}, {type_} %c)"
            yield define(
                f"masked.{name}.{number}",
                type_,
                [*(f"{type_} %{x}" for x in "abc"), "ptr %p", f"i{count} %bits"],
                f"%one = load {lane}, ptr %p",
                f"%first = insertelement {type_} poison, {lane} %one, i32 0",
                f"%splat = shufflevector {type_} %first, {type_} poison, {zeros}",
                f"%m = bitcast i{count} %bits to {mask}",
                f"%x = {made}",
                f"%r = select {mask} %m, {type_} %x, {type_} {other}",
            )


def comparisons():
    """With either operand in memory, and within another mask."""
    for lane, count, type_, name in vectors():
        mask = f"<{count} x i1>"
        tests = ("icmp ult", "icmp sge", "icmp eq") if lane[0] == "i" else ("fcmp ogt", "fcmp one")
        for number, (test, pair) in enumerate(product(tests, ("%a, %x", "%x, %a"))):
            yield define(
                f"compare.{name}.{number}",
                type_,
                [f"{type_} %a", f"{type_} %b", "ptr %p", f"i{count} %bits"],
                f"%x = load {type_}, ptr %p, align 1",
                f"%c = {test} {type_} {pair}",
                f"%m = bitcast i{count} %bits to {mask}",
                f"%both = and {mask} %c, %m",
                f"%r = select {mask} %both, {type_} %a, {type_} %b",
            )
        for condition, tested in product(("eq", "ne"), ("%a", "%x")) if lane[0] == "i" else ():
            yield define(
                f"test.{name}.{condition}.{tested[1]}",
                f"i{count}",
                [f"{type_} %a", f"{type_} %b"],
                f"%x = and {type_} %a, %b",
                f"%c = icmp {condition} {type_} {tested}, zeroinitializer",
                f"%r = bitcast {mask} %c to i{count}",
            )


def mask_logic():
    """On each width of mask, and then as a scalar, in memory, in a test and in a longer mask."""
    for lane, count, type_, name in vectors():
        mask, scalar, twice = f"<{count} x i1>", f"i{count}", f"<{2 * count} x i1>"
        indices = ", ".join(f"i32 {i}" for i in range(2 * count))
        start = [f"%x = icmp ult {type_} %a, %b", f"%y = icmp ugt {type_} %a, %c"]
        start += [f"%n{x} = xor {mask} %{x}, splat (i1 true)" for x in "xy"]
        start += [f"%kept = bitcast {mask} %x to {scalar}", f"store {scalar} %kept, ptr %p"]
        start += [
            f"%also = bitcast {mask} %y to {scalar}",
            f"store volatile {scalar} %also, ptr %p",
        ]
        ends = {
            **{x: [f"%m = {x} {mask} %x, %y"] for x in ("and", "or", "xor")},
            "andn": [f"%m = and {mask} %nx, %y"],
            "xnor": [f"%d = xor {mask} %x, %y", f"%m = xor {mask} %d, splat (i1 true)"],
            "not": [f"%m = freeze {mask} %nx"],
            **{
                x: [f"%s = {x} {scalar} %kept, 1", f"%m = bitcast {scalar} %s to {mask}"]
                for x in ("shl", "lshr")
            },
        }
        parameters = [*(f"{type_} %{x}" for x in "abc"), "ptr %p"]
        for label, lines in ends.items() if lane[0] == "i" else ():
            choice = f"%r = select {mask} %m, {type_} %b, {type_} %c"
            yield define(f"logic.{name}.{label}", type_, parameters, *start, *lines, choice)
        for wanted in (0, -1) if lane[0] == "i" else ():
            test = f"%r = icmp eq {scalar} %kept, {wanted}"
            yield define(f"any.{name}.{wanted + 1}", "i1", parameters, *start[:1], start[4], test)
        for second in ("%y", "zeroinitializer") if lane[0] == "i" else ():
            joined = (
                f"%j = shufflevector {mask} %x, {mask} {second}, <{2 * count} x i32> <{indices}>"
            )
            packed = f"%r = bitcast {twice} %j to i{2 * count}"
            yield define(
                f"join.{name}.{second[1]}", f"i{2 * count}", parameters, *start[:2], joined, packed
            )


def masks_between_blocks():
    """There they start as constants, and have garbage above their lanes."""
    for count, first in product((2, 4, 8, 16, 32, 64), ("zeroinitializer", "splat (i1 true)")):
        mask, twice, type_ = f"<{count} x i1>", min(64, 2 * count), f"<{count} x i8>"
        indices = ", ".join(f"i32 {i}" for i in range(twice))
        yield define(
            f"between.{count}.{first[0]}",
            f"<{twice} x i8>",
            [f"{type_} %a", f"{type_} %b", f"<{twice} x i8> %c", "i1 %skips", "ptr %p"],
            *("br label %start", "start:", f"%x = icmp ult {type_} %a, %b"),
            *("br i1 %skips, label %end, label %more", "more:", f"%y = icmp eq {type_} %a, %b"),
            *("br label %last", "last:", f"%nx = xor {mask} %x, splat (i1 true)"),
            *(f"%d = and {mask} %nx, %y", f"%e = xor {mask} %d, %x"),
            *(f"%f = xor {mask} %e, splat (i1 true)", "br label %turn", "turn:"),
            *(f"%g = xor {mask} %f, splat (i1 true)", "br label %end", "end:"),
            f"%m = phi {mask} [ {first}, %start ], [ %g, %turn ]",
            *(f"%bits = bitcast {mask} %m to i{count}", f"%wide = zext i{count} %bits to i128"),
            *(f"%none = icmp eq i{count} %bits, 0", "%code = select i1 %none, i128 7, i128 %wide"),
            "store i128 %code, ptr %p",
            f"%j = shufflevector {mask} %m, {mask} zeroinitializer, <{twice} x i32> <{indices}>",
            f"%r = select <{twice} x i1> %j, <{twice} x i8> %c, <{twice} x i8> zeroinitializer",
        )


def narrowing_stores():
    for (narrow, wide), clamp in product(combinations("bwdq", 2), ("", "s", "us")):
        bits = 8 << "bwdq".index(wide)
        operand, on = f"<{512 // bits} x i{bits}> %a", f"i{512 // bits} -1"
        name = f"x86.avx512.mask.pmov{clamp}.{wide}{narrow}.mem.512"
        call = f"call void @llvm.{name}(ptr %p, {operand}, {on})"
        yield define(f"{name}.all", "i32", ["ptr %p", operand], call, "%r = add i32 0, 1")


def long_shuffles():
    """Parts that are loaded or stored, and permutes whose first source lives on."""

    def shuffled(type_, second, indices):
        listed = ", ".join(f"i32 {i}" for i in indices)
        return f"shufflevector {type_} %a, {type_} {second}, <{len(indices)} x i32> <{listed}>"

    for count in (4, 8):
        part, whole = f"<{count} x i32>", "<16 x i32>"
        repeated = shuffled(part, "poison", [i % count for i in range(16)])
        yield define(
            f"repeat.{count}", whole, ["ptr %p"], f"%a = load {part}, ptr %p", f"%r = {repeated}"
        )
        last = (
            f"%x = {shuffled(whole, 'poison', range(16 - count, 16))}",
            f"store {part} %x, ptr %p",
        )
        yield define(f"last.{count}", "i32", [f"{whole} %a", "ptr %p"], *last, "%r = add i32 0, 1")
    for lane, count, type_, name in vectors([512]):
        parameters, kept = (
            [f"{type_} %a", f"{type_} %b", "ptr %p"],
            "\n  ".join(f"store volatile {type_} %{x}, ptr %p" for x in "ab"),
        )
        scattered = shuffled(type_, "%b", random.Random(0).sample(range(2 * count), count))
        yield define(f"shared.{name}", type_, parameters, f"%r = {scattered}", kept)
        if kind := {"i8": "qi", "i16": "hi", "i32": "d", "i64": "q"}.get(lane):
            call = f"@llvm.x86.avx512.vpermi2var.{kind}.512({type_} %a, {type_} %b, {type_} %b)"
            yield define(f"steered.{name}", type_, parameters, f"%r = call {type_} {call}", kept)


def masked_memory():
    for _, count, type_, name in vectors():
        mask, parameters = f"<{count} x i1>", [f"{type_} %a", "ptr %p", f"i{count} %bits"]
        first = f"%m = bitcast i{count} %bits to {mask}"
        for kind, other in product(("load", "expandload"), ("%a", "zeroinitializer")):
            call = f"@llvm.masked.{kind}.{name}(ptr %p, {mask} %m, {type_} {other})"
            yield define(
                f"{kind}.{name}.{other[1]}", type_, parameters, first, f"%r = call {type_} {call}"
            )
        for kind in ("store", "compressstore"):
            call = f"call void @llvm.masked.{kind}.{name}({type_} %a, ptr %p, {mask} %m)"
            yield define(f"{kind}.{name}", "i32", parameters, first, call, "%r = add i32 0, 1")
        call = f"@llvm.experimental.vector.compress.{name}({type_} %a, {mask} %m, {type_} undef)"
        yield define(f"compress.{name}", type_, parameters, first, f"%r = call {type_} {call}")


def functions(features):
    """Without VL, masks are few, and accesses to narrow lanes are long chains of branches."""
    if "avx512vbmi" in features:
        yield from (*intrinsic_calls(features), *masked_memory())
        yield from narrowing_stores()
    elif "avx512f" in features:
        yield from (*masked_operations(), *comparisons(), *mask_logic(), *masks_between_blocks())
    if "avx512bw" in features:
        yield from long_shuffles()
