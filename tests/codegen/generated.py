"""A function for each plain operation on each type, and for each permuting instruction."""

from itertools import count, product

from dag.node import UNDEF, ZERO
from isel.shuffles.catalog import ELSEWHERE
from isel.shuffles.masks import in_units
from tests.codegen import generated_aarch64, generated_avx512, generated_x86

INTEGERS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64}
FLOATS = {"float": 32, "double": 64}
BITS = {"i1": 1, "i17": 17, "i128": 128, "half": 16} | INTEGERS | FLOATS
ARITHMETIC = "add sub mul and or xor shl lshr ashr udiv sdiv urem srem".split()
BINARY_INTRINSICS = "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat".split()
FLOAT_PREDICATES = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split()
ROUNDINGS = "floor ceil trunc round roundeven sqrt fabs".split()
SIZES = (0, 128, 256)
"""In bits. 0 is a scalar."""
_numbers = count()


def vector(lanes, element):
    return f"<{lanes} x {element}>" if lanes else element


def shapes(elements, sizes):
    for element in elements:
        for lanes in (size // BITS[element] for size in sizes):
            yield lanes, element, vector(lanes, element)


def function(label, result, parameters, *body):
    """The parameters are %a, %b and %c, and the last line gives the result."""
    listed = ", ".join(f"{type_} %{name}" for type_, name in zip(parameters, "abc"))
    ending = (
        [body[-1], "ret void"] if result == "void" else [f"%r = {body[-1]}", f"ret {result} %r"]
    )
    name = "".join(c if c.isalnum() else "_" for c in f"{label}_{parameters[0]}_{next(_numbers)}")
    return "\n  ".join([f"define {result} @{name}({listed}) {{", *body[:-1], *ending]) + "\n}\n"


def call(name, type_, *operands, result=None):
    listed = ", ".join(x if " " in x else f"{type_} {x}" for x in operands)
    return f"call {result or type_} @llvm.{name}({listed})"


def intrinsic(name, type_, *operands):
    return function(name, type_, [type_] * 3, call(f"{name}.{mangled(type_)}", type_, *operands))


def mangled(type_):
    lanes, _, element = type_.strip("<>").rpartition(" x ")
    return "v" * bool(lanes) + lanes + (element if element[0] == "i" else f"f{BITS[element]}")


def constants(lanes, element, values):
    if not lanes:
        return str(values[0])
    return "<" + ", ".join(f"{element} {values[i % len(values)]}" for i in range(lanes)) + ">"


def integer_operations(sizes=SIZES):
    odd = [(0, "i1", "i1"), (4, "i1", "<4 x i1>"), (3, "i17", "<3 x i17>"), (0, "i128", "i128")]
    for lanes, element, type_ in [*shapes(INTEGERS, sizes), *odd]:
        bits, truth = BITS[element], vector(lanes, "i1")
        for name in ARITHMETIC:
            is_slow = name[1:] in ("div", "rem") and (lanes > 4 or bits > 64)
            if not is_slow:
                yield function(name, type_, [type_] * 2, f"{name} {type_} %a, %b")
            for values in ([7], [1, 5, 3, 6]) if bits > 1 and name in ARITHMETIC[2:] else ():
                constant = constants(lanes, element, values)
                yield function(name, type_, [type_], f"{name} {type_} %a, {constant}")
        for name in BINARY_INTRINSICS:
            yield intrinsic(name, type_, "%a", "%b")
        for name in ("ctpop", "bitreverse", *["bswap"] * (bits % 16 == 0)):
            yield intrinsic(name, type_, "%a")
        for name in ("ctlz", "cttz", "abs"):
            yield intrinsic(name, type_, "%a", "i1 false")
        for name, second in product(("fshl", "fshr"), ("%a", "%b")):
            yield intrinsic(name, type_, "%a", second, "%c")
            yield intrinsic(name, type_, "%a", second, f"{type_} {constants(lanes, element, [1])}")
        for predicate in ("eq", "ne", "sgt", "slt", "sle", "ult", "uge"):
            compare = f"icmp {predicate} {type_} %a, %b"
            yield function(predicate, truth, [type_] * 2, compare)
        choice = f"select {truth} %m, {type_} %b, {type_} %c"
        yield function("select", type_, [type_] * 3, f"%m = icmp slt {type_} %a, %b", choice)


def float_operations(sizes=SIZES):
    for lanes, _, type_ in shapes(FLOATS, sizes):
        truth = vector(lanes, "i1")
        for name in ("fadd", "fsub", "fmul", "fdiv"):
            yield function(name, type_, [type_] * 2, f"{name} {type_} %a, %b")
        yield function("fneg", type_, [type_], f"fneg {type_} %a")
        for name in ROUNDINGS:
            yield intrinsic(name, type_, "%a")
        for name in ("minnum", "maxnum", "minimum", "maximum", "copysign"):
            yield intrinsic(name, type_, "%a", "%b")
        for first, last in product(("%a", "%x"), ("%c", "%z")):
            negations = f"%x = fneg {type_} %a", f"%z = fneg {type_} %c"
            fused = call(f"fmuladd.{mangled(type_)}", type_, first, "%b", last)
            yield function("fmuladd", type_, [type_] * 3, *negations, fused)
        for predicate in FLOAT_PREDICATES:
            yield function(predicate, truth, [type_] * 2, f"fcmp {predicate} {type_} %a, %b")
        choice = f"select {truth} %m, {type_} %c, {type_} %b"
        yield function("select", type_, [type_] * 3, f"%m = fcmp ole {type_} %a, %b", choice)


def conversions(sizes=SIZES):
    reals = ["half", *FLOATS]
    for source, result in product([*INTEGERS, "i1", "i128", *reals], repeat=2):
        grows = BITS[result] > BITS[source]
        if source in reals and result in reals:
            names = ["fpext" if grows else "fptrunc"]
        elif source in reals or result in reals:
            names = ["fptosi", "fptoui"] if source in reals else ["sitofp", "uitofp"]
        else:
            names = ["sext", "zext"] if grows else ["trunc"]
        widest = max(BITS[source], BITS[result])
        for name, lanes in product(names, [0] if widest > 64 else [x // widest for x in sizes]):
            old, new = vector(lanes, source), vector(lanes, result)
            if source != result:
                yield function(name, new, [old], f"{name} {old} %a to {new}")
            if name.startswith("fpto") and lanes < 5 and result in ("i8", "i32", "i64"):
                saturating = call(
                    f"{name}.sat.{mangled(new)}.{mangled(old)}", old, "%a", result=new
                )
                yield function(name, new, [old], saturating)


def lanes_and_memory(sizes=SIZES):
    odd = [
        (3, "i8", "<3 x i8>"),
        (7, "i16", "<7 x i16>"),
        (2, "float", "<2 x float>"),
        (5, "i1", "<5 x i1>"),
    ]
    for lanes, element, type_ in [*shapes(INTEGERS | FLOATS, sizes), *odd]:
        for align in (1, 32):
            yield function("load", type_, ["ptr"], f"load {type_}, ptr %a, align {align}")
            yield function(
                "store", "void", [type_, "ptr"], f"store {type_} %a, ptr %b, align {align}"
            )
        if not lanes:
            continue
        for index in ("0", "1", str(lanes - 1), "%c"):
            insert = f"insertelement {type_} %a, {element} %b, i32 {index}"
            extract = f"extractelement {type_} %a, i32 {index}"
            yield function("insert", type_, [type_, element, "i32"], insert)
            yield function("extract", element, [type_, "ptr", "i32"], extract)
            yield function(
                "put",
                "void",
                [type_, "ptr", "i32"],
                f"%x = {extract}",
                f"store {element} %x, ptr %b",
            )
        first = f"%v = insertelement {type_} poison, {element} %x, i32 0"
        splat = f"shufflevector {type_} %v, {type_} poison, <{lanes} x i32> zeroinitializer"
        yield function("splat", type_, [element], f"%x = freeze {element} %a", first, splat)
        for volatile_use in ([], [f"store volatile {element} %x, ptr %b"]):
            yield function(
                "splat",
                type_,
                ["ptr"] * 2,
                f"%x = load {element}, ptr %a",
                *volatile_use,
                first,
                splat,
            )
        reductions = (
            ("fmax", "fminimum") if element in FLOATS else ("add", "mul", "xor", "umin", "smax")
        )
        for name in reductions:
            reduction = call(f"vector.reduce.{name}.{mangled(type_)}", type_, "%a", result=element)
            yield function(name, element, [type_], reduction)
        signs = f"%m = {'fcmp olt' if element in FLOATS else 'icmp slt'} {type_} %a, %b"
        yield function(
            "signs", f"i{lanes}", [type_] * 2, signs, f"bitcast <{lanes} x i1> %m to i{lanes}"
        )


def shuffle(mask, element):
    """For a byte mask over two inputs, or None if it does not move such lanes whole."""
    lanes = in_units(mask, BITS[element] // 8)
    if lanes is None:
        return None
    size = len(lanes)
    type_ = vector(size, element)
    picked = constants(size, "i32", [lane if lane >= 0 else "poison" for lane in lanes])
    zeroed = constants(size, "i32", [size if lane == ZERO else i for i, lane in enumerate(lanes)])
    return function(
        "shuffle",
        type_,
        [type_] * 2,
        f"%s = shufflevector {type_} %a, {type_} %b, <{size} x i32> {picked}",
        f"shufflevector {type_} %s, {type_} zeroinitializer, <{size} x i32> {zeroed}",
    )


def permutes(target):
    """For each permuting instruction, a shuffle that it makes."""
    for catalog in target.shuffles.catalogs:
        masks = []
        for permute in catalog.permutes:
            for turn in range(3 if permute.fields else 0):
                mask = [UNDEF] * catalog.width
                for number, options in enumerate(permute.fields):
                    part = list(options.values())[(number * number + turn + 1) % len(options)]
                    mask = [old if new == ELSEWHERE else new for old, new in zip(mask, part)]
                masks.append(mask)
        for unit, inputs, reach in product((1, 2, 4, 8), (1, 2), (16, 64)):
            each, lanes = min(reach, catalog.width) // unit, catalog.width // unit
            scattered = [
                i - i % each + (i * i + i // 3 + 1) % each + i % inputs * lanes
                for i in range(lanes)
            ]
            in_place = [i + (i * i % 7 < 3) * lanes for i in range(lanes)]
            masks += [
                [e * unit + b for e in mask for b in range(unit)] for mask in (scattered, in_place)
            ]
        yield from filter(
            None, (shuffle(mask, element) for mask in masks for element in ("i8", "float"))
        )


def module_text(target, every):
    sizes = (0, 128, 512) if 512 in target.vector_sizes else SIZES
    kinds = (integer_operations, float_operations, conversions, lanes_and_memory)
    parts = [kind(sizes) for kind in kinds]
    own = (
        text
        for each in (generated_x86, generated_avx512, generated_aarch64)
        for text in each.functions(target.features)
    )
    plain = [text for part in parts for text in part]
    return "\n".join([*plain[::every], *permutes(target), *own])
