"""The AVX-512 intrinsics in portable C: by SIMDe where it has them, and else by the C library."""

import re
from dataclasses import replace

from ir.intrinsics import spellings
from tests.ir.interpreter import oracle

HEADER = """
#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <simde/x86/avx512.h>
#include <simde/x86/clmul.h>
#include <simde/x86/gfni.h>
static const int modes[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
#define OF(name, x) _Generic(x, float: name##f, double: name)
#define MODE(bits) fesetround((bits) & 4 ? FE_TONEAREST : modes[(bits) & 3])
#define KEPT(x, bits) (MODE(bits), scalbnl(rintl(scalbnl(x, (bits) >> 4)), -((bits) >> 4)))
#define FITS(x, low, end) ((x) >= (low) && (x) < (end))
#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))
#define BITS (8 * (int)sizeof *r)
static double mantissa(double x, int bits) {
  if (isnan(x) || bits & 8 && x < 0) return NAN;
  double m = x == 0 || isinf(x) ? 1 : scalbn(fabs(x), -ilogb(x));
  int halved[] = {0, ilogb(x) & 1, 1, m >= 1.5};
  if (x != 0 && !isinf(x) && halved[bits & 3]) m /= 2;
  return bits & 4 ? m : copysign(m, x);
}
#define CLASSES(x) (isnan(x) ? issignaling(x) ? 128 : 1 : x == 0 ? signbit(x) ? 4 : 2 \\
  : isinf(x) ? x < 0 ? 16 : 8 : (fpclassify(x) == FP_SUBNORMAL) * 32 | (x < 0) * 64)
"""

# The function's name, and the order in which it takes the operands. `%` is the element's name.
SIMDE = {
    "pternlog.{d,q}.512": "ternarylogic_%",
    "permvar.{qi,hi,si,di,sf,df}.512 permvar.{di.256,hi.128}": "permutexvar_% 10",
    "vpermi2var.{qi,hi,d,q,ps,pd}.{128,512}": "permutex2var_%",
    "pshuf.b.512": "shuffle_%",
    "pavg.b.512": "avg_epu8",
    "pavg.w.512": "avg_epu16",
    "pmulh.w.512": "mulhi_%",
    "pmul.hr.sw.512": "mulhrs_%",
    "packss{wb,dw}.512": "packs_%",
    "packus{wb,dw}.512": "packus_%",
    "pmaddw.d.512": "madd_%",
    "pmaddubs.w.512": "maddubs_epi16",
    "psad.bw.512": "sad_epu8",
    "dbpsadbw.{128,512}": "dbsad_epu8",
    **{f"ps{x}.{{w,d,q}}.512": f"s{x}_%" for x in ("ll", "rl")},
    **{f"ps{x}v.{{w,d,q}}.512": f"s{x}v_%" for x in ("ll", "rl")},
    "psra.w.512": "sra_%",
    "vpdpbusd.512": "dpbusd_%",
    "vpdpbusds.512": "dpbusds_%",
    "vpdpwssd.512": "dpwssd_%",
    "conflict.{d,q}.{128,512}": "conflict_%",
    "pmultishift.qb.512": "multishift_epi64_epi8",
    "vpshufbitqmb.512": "bitshuffle_epi64_mask",
    "vgf2p8mulb.512": "gf2p8mul_epi8",
    "vgf2p8affineqb.512": "gf2p8affine_epi64_epi8",
    "vgf2p8affineinvqb.512": "gf2p8affineinv_epi64_epi8",
    "pclmulqdq.512": "clmulepi64_epi128",
    "mask.compress.v{16i32,8f64}": "mask_compress_% 120",
    "mask.expand.v8i32": "mask_expand_% 120",
    "min.{ps,pd}.512": "min_% 01",
    "max.{ps,pd}.512": "max_% 01",
    "mask.pmovs.db.512": "mask_cvtsepi32_epi8 120",
    "mask.pmovs.qw.512": "mask_cvtsepi64_epi16 120",
    "mask.rndscale.{ps,pd}.256": "mask_roundscale_% 2301",
    "mask.rndscale.ss": "mask_roundscale_ss 23014",
    "mask.fixupimm.{ps,pd}.512": "mask_fixupimm_% 04123",
    "maskz.fixupimm.ps.128": "maskz_fixupimm_% 40123",
    "mask.fixupimm.ss": "mask_fixupimm_ss 04123",
}
# Lane `i` of the result, from the same lane of operands `a`, `b` and `c`, and any of `A`, `B`, `C`.
_SIGNED = (
    "FITS({0}(a), -ldexp(1, BITS - 1), ldexp(1, BITS - 1)) ? (int64_t){0}(a) : -1ul << BITS - 1"
)
_UNSIGNED = "FITS({0}(a), 0, ldexp(1, BITS)) ? (uint64_t){0}(a) : -1ul"
_52 = "(unsigned __int128)(b & (1l << 52) - 1) * (c & (1l << 52) - 1)"
LANES = {
    **{f"{x}.{{ps,pd}}.512": f"a {y} b" for x, y in zip(("add", "sub", "mul", "div"), "+-*/")},
    "sqrt.{ps,pd}.512": "OF(sqrt, a)(a)",
    "vfmadd.{ps,pd}.512": "OF(fma, a)(a, b, c)",
    "vfmaddsub.ps.512": "fmaf(a, b, i % 2 ? c : -c)",
    "mask.cvt{pd2ps,ps2pd}.512 sitofp.round.v{16f32.v16i32,8f64.v8i64,8f32.v8i64}": "a",
    "uitofp.round.v16f32.v16i32": "(uint32_t)a",
    "uitofp.round.v{8f64,8f32}.v8i64": "(uint64_t)a",
    "mask.cvt{ps,pd}2{dq,qq}.512": _SIGNED.format("rint"),
    "mask.cvtt{ps,pd}2{dq,qq}.512": _SIGNED.format("trunc"),
    "mask.cvt{ps,pd}2u{dq,qq}.512": _UNSIGNED.format("rint"),
    "mask.cvtt{ps,pd}2u{dq,qq}.512": _UNSIGNED.format("trunc"),
    "mask.getexp.{ps,pd}.512": "logb(a)",
    "mask.rndscale.{ps,pd}.512": "KEPT(a, B)",
    "mask.getmant.{ps,pd}.512": "mantissa(a, B)",
    "mask.reduce.{ps,pd}.512": "isinf(a) ? 0 : ({ typeof(a) x = KEPT(a, B); a - x; })",
    "mask.scalef.{ps,pd}.512": (
        "isinf(b) && isnan(a) && !issignaling(a) ? exp2(b) : !isfinite(b) ? a * exp2(b)"
        " : OF(scalbn, a)(a, CLAMP(floor(b), -9999, 9999))"
    ),
    "mask.range.{ps,pd}.512": (
        "issignaling(a) || issignaling(b) ? a + b : ({ double x = (double (*[])(double, double))"
        "{fminimum_num, fmaximum_num, fminimum_mag_num, fmaximum_mag_num}[C & 3](a, b);"
        " x = isnan(x) ? a : x; copysign(x, (double[]){a, x, 1, -1}[C >> 2]); })"
    ),
    "fpclass.{ps,pd}.512": "(CLASSES(a) & B) != 0",
    "vpmadd52l.uq.512": f"a + ({_52} & (1l << 52) - 1)",
    "vpmadd52h.uq.512": f"a + ({_52} >> 52)",
    "vpdpwssds.512": (
        "({ long x = a; for (int n = 2 * i; n < 2 * i + 2; n++) x += B[n] * C[n];"
        " CLAMP(x, INT32_MIN, INT32_MAX); })"
    ),
    "psrav.{w,d,q}.512": "a >> ((uint64_t)b < BITS ? b : BITS - 1)",
    "mask.pmov.dw.512": "a",
    "mask.pmovus.{wb,dw,qd}.512": "(uint64_t)a >> BITS ? -1 : a",
}
_SIMDE, _LANES = (
    {n: y for x, y in table.items() for n in spellings(x)} for table in (SIMDE, LANES)
)


def chosen(named):
    """SIMDe takes long to compile, so it gets few immediates."""
    return [
        *((name, case) for name in _SIMDE for case in named[name][: 1 if "fixup" in name else 3]),
        *((name, case) for name in _LANES for case in named[name]),
    ]


def _operands(case, c_type):
    """The type and the C value of each."""
    for type_, value in re.findall(r"(<[^>]*>|\w+) (%\d|-?\d+)[,)]", case.text):
        place = value[0] == "%" and f"*({c_type(type_)} *)(p + {int(value[1]) * oracle.SLOT})"
        yield type_, place or value


def _simde_type(type_):
    count, element, width = oracle.shape(type_)
    if count == 1 or width == 1:
        return f"uint{max(8, count * width)}_t"
    return f"simde__m{count * width}{ {'float': '', 'double': 'd'}.get(element, 'i') }"


def _lane_type(type_):
    _, element, width = oracle.shape(type_)
    return element if element in ("float", "double") else f"int{max(width, 8)}_t"


def _by_simde(name, case):
    function, _, order = _SIMDE[name].partition(" ")
    values = [value for _, value in _operands(case, _simde_type)]
    count, element, width = oracle.shape(case.operands[0])
    function = function.replace("%", {"float": "ps", "double": "pd"}.get(element, f"epi{width}"))
    arguments = ", ".join([values[int(n)] for n in order] or values)
    prefix = f"simde_mm{count * width}_".replace("128", "")
    return (
        f"*({_simde_type(case.result)} *)(p + {oracle.RESULT}) = {prefix}{function}({arguments});"
    )


def _by_lanes(name, case):
    types, values = zip(*_operands(case, _lane_type))
    count, _, width = oracle.shape(case.result)
    lines, each, lane = (
        [f"{_lane_type(case.result)} *r = (void *)(p + {oracle.RESULT});"],
        "",
        _LANES[name],
    )
    for letter, type_, value in zip("abc", types, values):
        is_vector = type_[0] == "<"
        lines.append(f"__auto_type {letter.upper()} = {'&' * is_vector}{value};")
        each += f"volatile __auto_type {letter} = {letter.upper()}[i];" * is_vector
    if name.startswith("mask."):
        *_, old, mask = (value for value in values if value[0] == "*")
        lane = f"{mask} >> i & 1 ? (typeof(*r))({lane}) : (&{old})[i]"
    if re.search(r"i32 (9|10|11)\)", case.text) and "fpclass" not in name:
        lines.append(f"MODE({values[-1]});")
    store = (
        f"r[i / 8] = r[i / 8] & ~(1 << i % 8) | ({lane}) << i % 8"
        if width == 1
        else f"r[i] = {lane}"
    )
    lines.append(f"for (int i = 0; i < {count}; i++) {{ {each} {store}; }} MODE(4);")
    return " ".join(lines)


def function(number, name, case):
    body = (_by_simde if name in _SIMDE else _by_lanes)(name, case)
    return f"void f{number}(char *p) {{ {body} }}"


def within_reach(name, case):
    """SIMDe's `fixupimm` takes a subnormal or -0 for +0, and a signalling NaN for a quiet one."""
    if "fixupimm" not in name:
        return case
    type_ = case.operands[1]
    tests = re.sub(r"\w+>", "i1>", type_)
    prelude = (
        f"%odd = call {tests} @llvm.is.fpclass({type_} %1, i32 177)\n"
        f"%even = select {tests} %odd, {type_} poison, {type_} %1"
    )
    return replace(case, prelude=prelude, text=case.text.replace("%1", "%even"))
