"""x86 features and processors, by LLVM's names."""

from __future__ import annotations

from isel.features import FeatureSet

_IMPLIES = {
    "sse2": "sse",
    "sse3": "sse2",
    "ssse3": "sse3",
    "sse4.1": "ssse3",
    "sse4.2": "sse4.1",
    "sse4a": "sse3",
    "avx": "sse4.2",
    "avx2": "avx",
    "fma": "avx",
    "f16c": "avx",
    "fma4": "avx sse4a",
    "xop": "fma4",
    "avx512f": "avx2 fma f16c",
    **dict.fromkeys(("aes", "pclmul", "sha", "gfni", "kl"), "sse2"),
    **dict.fromkeys(("vpclmulqdq",), "avx"),
    **dict.fromkeys(
        "vaes sha512 sm4 avxvnni avxvnniint8 avxvnniint16 avxifma avxneconvert".split(), "avx2"
    ),
    **dict.fromkeys(
        """avx512bw avx512cd avx512dq avx512vl avx512vbmi avx512vbmi2 avx512ifma avx512vnni
        avx512bf16 avx512fp16 avx512bitalg avx512vpopcntdq avx512vp2intersect avx512er avx512pf
        avx10.1 avx10.2 avx10.1-256 avx10.1-512 avx10.2-256 avx10.2-512""".split(),
        "avx512f",
    ),
}

_OTHERS = """
    16bit-mode 32bit-mode 64bit 64bit-mode 3dnow 3dnowa adx allow-light-256-bit amx-avx512 amx-bf16
    amx-complex amx-fp16 amx-fp8 amx-int8 amx-movrs amx-tf32 amx-tile amx-transpose bmi bmi2
    branch-hint branchfusion ccmp cf cldemote clflushopt clwb clzero cmov cmpccxadd crc32 cx16 cx8
    egpr enqcmd ermsb evex512 false-deps-getmant false-deps-lzcnt-tzcnt false-deps-mulc
    false-deps-mullq false-deps-perm false-deps-popcnt false-deps-range fast-11bytenop
    fast-15bytenop fast-7bytenop fast-bextr fast-dpwssd fast-gather fast-hops fast-imm16 fast-lzcnt
    fast-movbe fast-scalar-fsqrt fast-scalar-shift-masks fast-shld-rotate
    fast-variable-crosslane-shuffle fast-variable-perlane-shuffle fast-variable-shuffle
    fast-vector-fsqrt fast-vector-shift-masks faster-shift-than-shuffle fsgsbase fsrm fxsr
    harden-sls-ijmp harden-sls-ret hreset idivl-to-divb idivq-to-divl inline-asm-use-gpr32 invpcid
    lea-sp lea-uses-ag lvi-cfi lvi-load-hardening lwp lzcnt macrofusion mmx movbe movdir64b movdiri
    movrs mwaitx ndd nf no-bypass-delay no-bypass-delay-blend no-bypass-delay-mov
    no-bypass-delay-shuffle nopl pad-short-functions pconfig pku popcnt ppx prefer-128-bit
    prefer-256-bit prefer-legacy-setcc prefer-mask-registers prefer-movmsk-over-vtest
    prefer-no-gather prefer-no-scatter prefetchi prefetchwt1 prfchw ptwrite push2pop2 raoint rdpid
    rdpru rdrnd rdseed retpoline retpoline-external-thunk retpoline-indirect-branches
    retpoline-indirect-calls rtm sahf sbb-dep-breaking serialize seses sgx shstk slow-3ops-lea
    slow-incdec slow-lea slow-pmaddwd slow-pmulld slow-pmullq slow-shld slow-two-mem-ops
    slow-unaligned-mem-16 slow-unaligned-mem-32 sm3 soft-float sse sse-unaligned-mem tagged-globals
    tbm tsxldtrk tuning-fast-imm-vector-shift uintr use-glm-div-sqrt-costs use-slm-arith-costs
    usermsr vzeroupper waitpkg wbnoinvd widekl x87 xsave xsavec xsaveopt xsaves zu
"""

_HASWELL = "avx2 fma f16c popcnt lzcnt bmi bmi2"
_PROCESSORS = {
    "sse2": "generic x86-64 k8 opteron athlon64 athlon-fx pentium4 pentium4m pentium-m pentium_4",
    "sse3": "nocona prescott yonah k8-sse3 opteron-sse3 athlon64-sse3",
    "sse4a popcnt lzcnt": "amdfam10 barcelona",
    "ssse3": "core2 atom bonnell",
    "ssse3 sse4a popcnt lzcnt": "btver1",
    "sse4.1": "penryn",
    "sse4.2 popcnt": """x86-64-v2 nehalem corei7 westmere silvermont slm goldmont goldmont-plus
        tremont""",
    "avx popcnt": "sandybridge corei7-avx",
    "f16c popcnt": "ivybridge core-avx-i",
    "f16c sse4a popcnt lzcnt bmi": "btver2",
    "xop popcnt lzcnt": "bdver1",
    "xop fma f16c popcnt lzcnt bmi": "bdver2 bdver3",
    f"xop {_HASWELL}": "bdver4",
    f"sse4a {_HASWELL}": "znver1 znver2 znver3",
    _HASWELL: """x86-64-v3 haswell core-avx2 broadwell skylake alderlake raptorlake meteorlake
        arrowlake arrowlake-s lunarlake pantherlake wildcatlake gracemont sierraforest grandridge
        clearwaterforest""",
    f"avx512f {_HASWELL}": """x86-64-v4 knl knm skx skylake-avx512 cascadelake cooperlake cannonlake
        icelake-client icelake-server tigerlake rocketlake sapphirerapids emeraldrapids
        graniterapids graniterapids-d diamondrapids novalake znver4 znver5""",
}

FEATURES = FeatureSet(
    baseline="sse2",
    implies=_IMPLIES,
    others=_OTHERS,
    processors=_PROCESSORS,
    levels=("sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "avx", "avx2", "xop"),
    extras=("avx2", "fma4", "fma", "f16c", "popcnt", "lzcnt", "bmi"),
    beyond={"avx512f": "AVX-512 is not supported, so AVX2 is selected instead"},
)
