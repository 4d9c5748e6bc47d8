"""The prover alone, with no test before it, proves right rewrites and no wrong one."""

import re

import pytest

from bv.solver import Budget, Solver
from difftest.check.refinement import Pair
from difftest.prove.behaviour import Unproved
from difftest.prove.settling import settle
from ir.parser import parse_module

DECLARATIONS = """
@g = global i32 0, align 4
@h = global i32 0, align 4
@table = constant [4 x i8] [i8 1, i8 2, i8 undef, i8 8]
declare void @use(i8)
declare void @other(i8)
declare void @look(ptr)
declare i8 @get()
declare i8 @pure(i8) memory(none) nounwind willreturn
declare void @calm() memory(inaccessiblemem: readwrite) nounwind willreturn
"""


def obstacle(source, target):
    """None for a proof. A header is followed by `:`, and instructions by `;`."""
    headers = [source.split(":")[0]] * 2
    bodies = [
        each.split(":", 1)[-1] if re.match(r"[^;=]*\)[^;=]*:", each) else each
        for each in (source, target)
    ]
    if bodies[1] != target:
        headers[1] = target.split(":")[0]
    text = DECLARATIONS
    for name, header, body in zip(("src", "tgt"), headers, bodies):
        text += (
            f"define {header.replace('(', f' @{name}(', 1)} {{\n{body.replace(';', chr(10))}\n}}\n"
        )
    functions = parse_module(text).functions
    pair, solver = Pair(functions["src"], functions["tgt"]), Solver(Budget(300_000))
    try:
        for _ in settle(pair.claim(solver), solver):
            pass
    except Unproved as reason:
        return str(reason)
    return None


X, XY = "i8(i8 %x): ", "i8(i8 %x, i8 %y): "
F, P = "float(float %x, float %y, float %z): ", "i8(ptr %p, ptr %q): "
RET, FRET = "; ret i8 %r", "; ret float %r"
TWO = "%a = load i8, ptr %p; %n = getelementptr i8, ptr %p, i64 2; %b = load i8, ptr %n"
FORWARDED = "store i8 1, ptr %p; store i8 2, ptr %q; "
PRODUCT = "%m = fmul {0} float %x, %y; %r = fadd {0} float %m, %z" + FRET
SUMS = "%s = fadd {0} float %x, %y; %r = fadd {0} float %s, %z" + FRET
FILL = "call void @llvm.memset(ptr {}, i8 0, i64 1, i1 false)"
POINTERS = "void(ptr noundef %p, ptr noundef %q): "
REBASED = """%a = ptrtoint ptr %p to i64; %b = ptrtoint ptr %q to i64; %d = sub i64 %b, %a;
%r = getelementptr i8, ptr %p, i64 %d; """
BRANCH = "br i1 %c, label %a, label %b; a: ret i8 1; b: ret i8 2"
LOOP = """br label %l; l: %i = phi i8 [0, %0], [%j, %l]; %j = add i8 %i, 1;
%c = icmp ult i8 %j, {}; br i1 %c, label %l, label %e; e: ret i8 %j"""

# The target refines the source in each, and but for those marked with `=` not the other way round.
REFINEMENTS = {
    "a flag is dropped": (XY + "%r = add nsw i8 %x, %y" + RET, "%r = add i8 %x, %y" + RET),
    "undef is used once": (X + "%r = add i8 %x, %x" + RET, "%r = shl i8 %x, 1" + RET),
    "= noundef": ("i8(i8 noundef %x): %r = shl i8 %x, 1" + RET, "%r = add i8 %x, %x" + RET),
    "undef cancels": (X + "%r = xor i8 %x, %x" + RET, "%r = and i8 %x, 0" + RET),
    "undef in a value that is used twice": (
        XY + "%s = add i8 %x, 1; %r = sub i8 %s, %s" + RET,
        "%r = and i8 %x, 0" + RET,
    ),
    "undef in memory": (
        P + "%x = load i8, ptr %p; %r = add i8 %x, %x" + RET,
        "%x = load i8, ptr %p; %r = shl i8 %x, 1" + RET,
    ),
    "undef in a result": (
        X + "%v = call i8 @get(); %r = add i8 %v, %v" + RET,
        "%v = call i8 @get(); %r = shl i8 %v, 1" + RET,
    ),
    "undef in a splat": (
        "i16(i8 %x): %v = insertelement <2 x i8> poison, i8 %x, i8 0;"
        "%s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> zeroinitializer;"
        "%r = bitcast <2 x i8> %s to i16; ret i16 %r",
        "%z = zext i8 %x to i16; %r = mul i16 %z, 257; ret i16 %r",
    ),
    "= uses change places": (
        XY + "%a = mul i8 %x, 3; %b = lshr i8 %x, 2; %r = and i8 %a, %b" + RET,
        "%b = lshr i8 %x, 2; %a = mul i8 %x, 3; %r = and i8 %b, %a" + RET,
    ),
    "the constant undef": (X + "ret i8 undef", "ret i8 7"),
    "undef for poison": (X + "ret i8 poison", "ret i8 undef"),
    "undef is frozen": (X + "ret i8 undef", "%r = freeze i8 undef" + RET),
    "an argument is frozen": (X + "ret i8 %x", "%r = freeze i8 %x" + RET),
    "an argument that cannot be poison is frozen": (
        "i8(i8 noundef %y): %x = or i8 %y, undef; ret i8 %x",
        "%x = or i8 %y, undef; %r = freeze i8 %x" + RET,
    ),
    "two freezes become one": (
        X + "%a = freeze i8 %x; %b = freeze i8 %x; %r = sub i8 %a, %b" + RET,
        "%a = freeze i8 %x; %r = sub i8 %a, %a" + RET,
    ),
    "a freeze moves up": (
        X + "%a = mul i8 %x, 2; %r = freeze i8 %a" + RET,
        "%a = freeze i8 %x; %r = mul i8 %a, 2" + RET,
    ),
    "a branch becomes a select": ("i8(i1 %c): " + BRANCH, "%r = select i1 %c, i8 1, i8 2" + RET),
    "a branch on undef": (
        "i8(i1 noundef %d): %c = and i1 %d, undef; " + BRANCH,
        "%c = and i1 %d, false; " + BRANCH,
    ),
    "= a branch is inverted": (
        "i8(i8 %x): %c = icmp ult i8 %x, 5; " + BRANCH,
        "%c = icmp ugt i8 %x, 4; br i1 %c, label %b, label %a; a: ret i8 1; b: ret i8 2",
    ),
    "a division is dropped": (XY + "%r = udiv i8 %x, %y; ret i8 0", "ret i8 0"),
    "noundef is dropped": ("i8(i8 noundef %x): ret i8 %x", X + "ret i8 %x"),
    "range is dropped": ("i8(i8 range(i8 0, 9) %x): ret i8 %x", X + "ret i8 %x"),
    "an assumption is dropped": (
        "i8(i1 %c): call void @llvm.assume(i1 %c); ret i8 0",
        "ret i8 0",
    ),
    "= a loop is folded": (X + LOOP.format(20), "ret i8 20"),
    "a load is dropped": (P + "%r = load i8, ptr %p; ret i8 0", "ret i8 0"),
    "a load is narrowed": (
        P + "%v = load <2 x i8>, ptr %p, align 1; %r = extractelement <2 x i8> %v, i8 0" + RET,
        "%r = load i8, ptr %p" + RET,
    ),
    "a load spreads no poison": (
        P + "%v = load i16, ptr %p, align 1; %n = getelementptr i8, ptr %p, i64 1;"
        "%r = trunc i16 %v to i8" + RET,
        "%v = load <2 x i8>, ptr %p, align 1; %r = extractelement <2 x i8> %v, i8 0" + RET,
    ),
    "= a load fills a gap": (
        P + TWO + "; %r = add i8 %a, %b" + RET,
        "%v = load <3 x i8>, ptr %p, align 1; %a = extractelement <3 x i8> %v, i8 0;"
        "%b = extractelement <3 x i8> %v, i8 2; %r = add i8 %a, %b" + RET,
    ),
    "alignment is lowered": (
        P + "%r = load i8, ptr %p, align 2" + RET,
        "%r = load i8, ptr %p" + RET,
    ),
    "inbounds is dropped": (
        "ptr(ptr %p): %r = getelementptr inbounds i8, ptr %p, i64 1; ret ptr %r",
        "%r = getelementptr nusw i8, ptr %p, i64 1; ret ptr %r",
    ),
    "= inbounds follows from an access": (
        P + TWO + "; ret i8 %b",
        TWO.replace("getelementptr", "getelementptr inbounds nuw") + "; ret i8 %b",
    ),
    "= dereferenceable allows a load": (
        "i8(ptr dereferenceable(2) %p): ret i8 0",
        "%r = load i16, ptr %p, align 1; ret i8 0",
    ),
    "a store of what is there": (
        P + "%r = load i8, ptr %p; store i8 %r, ptr %p" + RET,
        "%r = load i8, ptr %p" + RET,
    ),
    "= noalias lets a store be forwarded": (
        "i8(ptr noalias %p, ptr %q): " + FORWARDED + "%r = load i8, ptr %p" + RET,
        FORWARDED + "ret i8 1",
    ),
    "= globals are apart": (
        X + "store i32 1, ptr @g; store i32 2, ptr @h; ret i8 0",
        "store i32 2, ptr @h; store i32 1, ptr @g; ret i8 0",
    ),
    "a constant is read": (
        X + "%r = load i8, ptr getelementptr (i8, ptr @table, i64 2)" + RET,
        "ret i8 3",
    ),
    "= a local holds a pointer to a local": (
        X + "%a = alloca i8; %b = alloca ptr; store i8 %x, ptr %a; store ptr %a, ptr %b;"
        "%c = load ptr, ptr %b; %r = load i8, ptr %c" + RET,
        "ret i8 %x",
    ),
    "a local is not yet alive": (
        X + "%a = alloca i8; call void @llvm.lifetime.end(ptr %a); store i8 1, ptr %a; ret i8 0",
        "ret i8 0",
    ),
    "an argument of a call": (
        XY + "%s = add nuw i8 %x, %y; call void @use(i8 %s); ret i8 0",
        "%s = add i8 %y, %x; call void @use(i8 %s); ret i8 0",
    ),
    "a division sinks past a call": (
        XY + "%r = udiv i8 %x, %y; call void @use(i8 0)" + RET,
        "call void @use(i8 0); %r = udiv i8 %x, %y" + RET,
    ),
    "= a load passes a call that leaves memory alone": (
        P + "%r = load i8, ptr %p; call void @calm()" + RET,
        "call void @calm(); %r = load i8, ptr %p" + RET,
    ),
    "a tail call is given a local": (
        X + "%a = alloca i8; tail " + FILL.format("%a") + "; ret i8 0",
        "%a = alloca i8; " + FILL.format("%a") + "; ret i8 0",
    ),
    "a false promise on an intrinsic": (
        P + FILL.format("readonly %p") + "; ret i8 0",
        FILL.format("writeonly %p") + "; ret i8 0",
    ),
    "a pointer that is based on nothing": (
        "ptr(i64 %x): %r = getelementptr i8, ptr null, i64 %x; ret ptr %r",
        "%r = inttoptr i64 %x to ptr; ret ptr %r",
    ),
    "= a pointer is stored": (
        P + "%a = getelementptr i16, ptr %q, i64 1; store ptr %a, ptr %p; ret i8 0",
        "%a = getelementptr i8, ptr %q, i64 2; store ptr %a, ptr %p; ret i8 0",
    ),
    "a pure call is dropped": (X + "%r = call i8 @pure(i8 %x); ret i8 0", "ret i8 0"),
    "a trap for unreachable": (X + "unreachable", "call void @llvm.trap(); unreachable"),
    "nsz is dropped": (F + "%r = fmul nsz float %x, %y" + FRET, "%r = fmul float %y, %x" + FRET),
    "= nsz stays": (F + "%r = fmul nsz float %x, %y" + FRET, "%r = fmul nsz float %y, %x" + FRET),
    "nnan is dropped": (F + "%r = fmul nnan float %x, %y" + FRET, "%r = fmul float %x, %y" + FRET),
    "a NaN is left as it is": (F + "%r = fmul float %x, 1.0" + FRET, "ret float %x"),
    "a NaN is chosen": (F + "%r = fdiv float 0.0, 0.0" + FRET, "ret float 0x7FF8000000000000"),
    "a NaN cannot signal": (
        "half(half noundef %x): %r = fadd half %x, %x; ret half %r",
        "%c = fcmp uno half %x, 0.0; %s = select i1 %c, half 0xH7E00, half %x;"
        "%r = fadd half %s, %s; ret half %r",
    ),
    "contract is dropped": (F + PRODUCT.format("contract"), PRODUCT.format("")),
    "a product is fused": (
        F + PRODUCT.format("contract"),
        "%r = call float @llvm.fma(float %x, float %y, float %z)" + FRET,
    ),
    "reassoc is dropped": (F + SUMS.format("reassoc"), SUMS.format("")),
    "one flag of several is dropped": (F + SUMS.format("reassoc arcp"), SUMS.format("reassoc")),
    "= libm is asked the same": (
        F + "%s = fadd float %x, %y; %r = call float @llvm.sin(float %s)" + FRET,
        "%s = fadd float %y, %x; %r = call float @llvm.sin(float %s)" + FRET,
    ),
}

# Neither refines the other.
DIFFERENCES = {
    "pointers may overlap": (P + FORWARDED + "%r = load i8, ptr %p" + RET, FORWARDED + "ret i8 1"),
    "stores change places": (
        P + FORWARDED + "ret i8 0",
        "store i8 2, ptr %q; store i8 1, ptr %p; ret i8 0",
    ),
    "a store is dropped": (P + "store i8 1, ptr %p; ret i8 0", "%r = load i8, ptr %p; ret i8 0"),
    "a call is dropped": (X + "call void @use(i8 0); ret i8 0", "ret i8 0"),
    "another argument": (X + "call void @use(i8 0); ret i8 0", "call void @use(i8 1); ret i8 0"),
    "calls change places": (
        X + "call void @use(i8 0); call void @other(i8 0); ret i8 0",
        "call void @other(i8 0); call void @use(i8 0); ret i8 0",
    ),
    "a call is made on another path": (
        "i8(i1 %c): br i1 %c, label %a, label %b; a: call void @use(i8 0); ret i8 0; b: ret i8 0",
        "br i1 %c, label %b, label %a; a: call void @use(i8 0); ret i8 0; b: ret i8 0",
    ),
    "a store passes a call": (
        X + "store i32 1, ptr @g; call void @use(i8 0); store i32 2, ptr @g; ret i8 0",
        "call void @use(i8 0); store i32 2, ptr @g; ret i8 0",
    ),
    "a store follows a call": (
        X
        + "store i32 1, ptr @g; call void @calm(); store i32 2, ptr @g; %r = load i8, ptr @g"
        + RET,
        "store i32 1, ptr @g; call void @calm(); store i32 2, ptr @g; ret i8 1",
    ),
    "a load passes a call": (
        X + "%r = load i8, ptr @g; call void @use(i8 0)" + RET,
        "call void @use(i8 0); %r = load i8, ptr @g" + RET,
    ),
    "two calls give two results": (
        X + "%r = call i8 @get(); %s = call i8 @get()" + RET,
        "%s = call i8 @get(); %r = call i8 @get()" + RET,
    ),
    "two volatile loads give two values": (
        P + "%r = load volatile i8, ptr %p; %s = load volatile i8, ptr %p" + RET,
        "%s = load volatile i8, ptr %p; %r = load volatile i8, ptr %p" + RET,
    ),
    "a stored pointer has another basis": (
        POINTERS + "store ptr %q, ptr %p; ret void",
        REBASED + "store ptr %r, ptr %p; ret void",
    ),
    "a passed pointer has another basis": (
        POINTERS + "call void @look(ptr %q); ret void",
        REBASED + "call void @look(ptr %r); ret void",
    ),
    "a product with zero may be a NaN": (
        "half(half %x): %m = fmul reassoc half %x, %x; %r = fmul reassoc half %m, 0.0; ret half %r",
        "ret half 0.0",
    ),
    "too many calls": (
        P + "call void @calm();" * 600 + "%r = load i8, ptr %p" + RET,
        "call void @calm();" * 600 + "ret i8 0",
    ),
    "a global lies anywhere": (X + "%r = ptrtoint ptr @g to i8" + RET, "ret i8 0"),
    "a local lies anywhere": (
        X + "%a = alloca i8; %r = ptrtoint ptr %a to i8" + RET,
        "%r = ptrtoint ptr @g to i8" + RET,
    ),
    "a callee sees a local": (
        X + "%a = alloca i8; store i8 1, ptr %a; call void @look(ptr %a); ret i8 0",
        "%a = alloca i8; store i8 2, ptr %a; call void @look(ptr %a); ret i8 0",
    ),
    "a loop differs late": (
        "i8(i8 noundef %x): " + LOOP.format("%x"),
        "%m = call i8 @llvm.umin(i8 %x, i8 99); " + LOOP.format("%m"),
    ),
    "libm is asked something else": (
        F + "%r = call float @llvm.sin(float %x)" + FRET,
        "%r = call float @llvm.sin(float %y)" + FRET,
    ),
    "a sum is regrouped": (
        F + SUMS.format(""),
        "%s = fadd float %y, %z; %r = fadd float %s, %x" + FRET,
    ),
    "a new attribute": ("i8(ptr %p) nofree: ret i8 0", "i8(ptr %p) speculatable: ret i8 0"),
}


@pytest.mark.parametrize("name", REFINEMENTS)
def test_a_refinement_is_proved_one_way(name):
    source, target = REFINEMENTS[name]
    assert obstacle(source, target) is None
    assert (obstacle(*swapped(source, target)) is None) == name.startswith("=")


@pytest.mark.parametrize("name", DIFFERENCES)
def test_a_difference_is_not_proved(name):
    assert obstacle(*DIFFERENCES[name]) is not None
    assert obstacle(*swapped(*DIFFERENCES[name])) is not None


def swapped(source, target):
    header, body = source.split(":", 1)
    return (
        (target, source) if re.match(r"[^;=]*\)[^;=]*:", target) else (f"{header}: {target}", body)
    )
