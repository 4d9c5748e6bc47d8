"""x86 features and processors, by LLVM's names.

Only the features in `_TRACKED` are followed through processors and implications.
"""

from __future__ import annotations

from isel.features import FeatureSet

_TRACKED = """
    sse sse2 sse3 ssse3 sse4.1 sse4.2 sse4a avx avx2 fma f16c fma4 xop avx512f popcnt lzcnt bmi bmi2
    tbm movbe adx crc32 aes pclmul sha gfni vpclmulqdq avxvnni avxifma avx512bw avx512cd avx512dq
    avx512vl avx512vbmi avx512vbmi2 avx512vnni avx512ifma avx512bitalg avx512vpopcntdq
"""
_V4 = "avx512bw avx512cd avx512dq avx512vl"
_ICE_LAKE = f"{_V4} avx512vbmi avx512vbmi2 avx512vnni avx512ifma avx512bitalg avx512vpopcntdq"
_BROADWELL = "64bit avx2 fma f16c popcnt lzcnt bmi bmi2 movbe adx crc32 pclmul"
_CRYPTO = "aes sha gfni vpclmulqdq"

_IMPLIED_BY = {
    "sse": "sse2",
    "sse2": "aes gfni kl pclmul sha sse3 widekl",
    "sse3": "sse4a ssse3",
    "ssse3": "sse4.1",
    "sse4.1": "sse4.2",
    "sse4.2": "avx",
    "sse4a avx": "fma4",
    "avx": "avx2 f16c fma sm3",
    "avx pclmul": "vpclmulqdq",
    "avx2": "avxifma avxneconvert avxvnni avxvnniint16 avxvnniint8 sha512 sm4",
    "avx2 fma f16c": "avx512f",
    "avx2 aes": "vaes",
    "fma4": "xop",
    "avx512f": """avx512bw avx512cd avx512dq avx512ifma avx512vl avx512vnni avx512vp2intersect
        avx512vpopcntdq avx512er avx512pf""",
    "avx512bw": "avx512bf16 avx512bitalg avx512fp16 avx512vbmi avx512vbmi2",
    _ICE_LAKE: "avx10.1 avx10.1-256 avx10.1-512 avx10.2 avx10.2-256 avx10.2-512",
}

_OTHERS = """
    16bit-mode 32bit-mode 64bit 64bit-mode adx allow-light-256-bit amx-avx512 amx-bf16 amx-complex
    amx-fp16 amx-fp8 amx-int8 amx-movrs amx-tf32 amx-tile bmi bmi2 branch-hint branchfusion ccmp cf
    cldemote clflushopt clwb clzero cmov cmpccxadd crc32 cx16 cx8 egpr enqcmd ermsb evex512
    false-deps-getmant false-deps-lzcnt-tzcnt false-deps-mulc false-deps-mullq false-deps-perm
    false-deps-popcnt false-deps-range fast-11bytenop fast-15bytenop fast-7bytenop fast-bextr
    fast-dpwssd fast-gather fast-hops fast-imm16 fast-lzcnt fast-movbe fast-scalar-fsqrt
    fast-scalar-shift-masks fast-shld-rotate fast-variable-crosslane-shuffle
    fast-variable-perlane-shuffle fast-vector-fsqrt fast-vector-shift-masks
    faster-shift-than-shuffle fsgsbase fsrm fxsr harden-sls-ijmp harden-sls-ret hreset idivl-to-divb
    idivq-to-divl inline-asm-use-gpr32 invpcid lea-sp lea-uses-ag lvi-cfi lvi-load-hardening lwp
    lzcnt macrofusion mmx movbe movdir64b movdiri movrs mwaitx ndd nf no-bypass-delay
    no-bypass-delay-blend no-bypass-delay-mov no-bypass-delay-shuffle nopl pad-short-functions
    pconfig pku popcnt ppx prefer-128-bit prefer-256-bit prefer-legacy-setcc prefer-mask-registers
    prefer-movmsk-over-vtest prefer-no-gather prefer-no-scatter prefetchi prfchw ptwrite push2pop2
    raoint rdpid rdpru rdrnd rdseed retpoline retpoline-external-thunk retpoline-indirect-branches
    retpoline-indirect-calls rtm sahf sbb-dep-breaking serialize seses sgx shstk slow-3ops-lea
    slow-incdec slow-lea slow-pmaddwd slow-pmulld slow-pmullq slow-shld slow-two-mem-ops
    slow-unaligned-mem-16 slow-unaligned-mem-32 soft-float sse sse-unaligned-mem tagged-globals tbm
    tsxldtrk tuning-fast-imm-vector-shift uintr use-glm-div-sqrt-costs use-slm-arith-costs usermsr
    vzeroupper waitpkg wbnoinvd x32 x87 xsave xsavec xsaveopt xsaves zu
"""

_RETIRED = """
    3dnow 3dnowa prefetchwt1 use-aa amx-transpose fast-variable-shuffle
"""
"""Older versions of LLVM know these."""

_PROCESSORS = {
    "sse2": """athlon athlon-4 athlon-mp athlon-tbird athlon-xp c3 c3-2 geode i386 i486 i586 i686 k6
        k6-2 k6-3 lakemont pentium pentium-m pentium-mmx pentium2 pentium3 pentium3m pentium4
        pentium4m pentium_4 pentium_ii pentium_iii pentium_iii_no_xmm_regs pentium_m pentium_mmx
        pentium_pro pentiumpro winchip-c6 winchip2""",
    "64bit sse2": "athlon-fx athlon64 generic k8 opteron x86-64",
    "sse3": "pentium_4_sse3 prescott yonah",
    "64bit sse3": "athlon64-sse3 k8-sse3 nocona opteron-sse3",
    "64bit ssse3": "core2 core_2_duo_ssse3",
    "64bit ssse3 movbe": "atom bonnell",
    "64bit sse4.1": "core_2_duo_sse4_1 penryn",
    "64bit sse4a popcnt lzcnt": "amdfam10 barcelona",
    "64bit ssse3 sse4a popcnt lzcnt": "btver1",
    "64bit sse4.2 popcnt crc32": "core_i7_sse4_2 corei7 nehalem x86-64-v2",
    "64bit sse4.2 popcnt crc32 pclmul": "core_aes_pclmulqdq westmere",
    "64bit sse4.2 popcnt movbe crc32 pclmul": "atom_sse4_2 silvermont slm",
    "64bit avx popcnt crc32 pclmul": "core_2nd_gen_avx corei7-avx sandybridge",
    "64bit f16c popcnt crc32 pclmul": "core-avx-i core_3rd_gen_avx ivybridge",
    "64bit avx2 fma f16c popcnt lzcnt bmi bmi2 movbe crc32": "x86-64-v3",
    "64bit xop popcnt lzcnt crc32 aes pclmul": "bdver1",
    "64bit sse4a f16c popcnt lzcnt bmi movbe crc32 aes pclmul": "btver2",
    "64bit sse4.2 popcnt movbe crc32 aes pclmul sha": """atom_sse4_2_movbe goldmont goldmont-plus
        goldmont_plus""",
    "64bit fma f16c xop popcnt lzcnt bmi tbm crc32 aes pclmul": "bdver2 bdver3",
    f"64bit {_V4} popcnt lzcnt bmi bmi2 movbe crc32": "x86-64-v4",
    "64bit avx2 fma f16c popcnt lzcnt bmi bmi2 movbe crc32 pclmul": """core-avx2 core_4th_gen_avx
        core_4th_gen_avx_tsx haswell""",
    "64bit sse4.2 popcnt movbe crc32 aes pclmul sha gfni": "tremont",
    "64bit avx2 fma f16c xop popcnt lzcnt bmi bmi2 tbm movbe crc32 aes pclmul": "bdver4",
    _BROADWELL: "broadwell core_5th_gen_avx core_5th_gen_avx_tsx",
    f"{_BROADWELL} aes": "skylake",
    f"{_BROADWELL} sse4a aes sha": "znver1 znver2",
    f"{_BROADWELL} sse4a aes sha vpclmulqdq": "znver3",
    f"{_BROADWELL} {_CRYPTO} avxvnni": "alderlake gracemont meteorlake raptorlake",
    f"{_BROADWELL} {_CRYPTO} avxvnni avxifma": """arrowlake arrowlake-s arrowlake_s clearwaterforest
        grandridge lunarlake pantherlake sierraforest wildcatlake""",
    f"{_BROADWELL} aes avx512cd": "knl mic_avx512",
    f"{_BROADWELL} aes avx512cd avx512vpopcntdq": "knm",
    f"{_BROADWELL} aes {_V4}": "skx skylake-avx512 skylake_avx512",
    f"{_BROADWELL} aes {_V4} avx512vnni": "cascadelake cooperlake",
    f"{_BROADWELL} aes {_V4} sha avx512vbmi avx512ifma": "cannonlake",
    f"{_BROADWELL} {_CRYPTO} {_ICE_LAKE}": """icelake-client icelake-server icelake_client
        icelake_server rocketlake tigerlake""",
    f"{_BROADWELL} {_CRYPTO} {_ICE_LAKE} avxvnni": """emeraldrapids graniterapids graniterapids-d
        graniterapids_d sapphirerapids""",
    f"{_BROADWELL} {_CRYPTO} {_ICE_LAKE} avxvnni avxifma": "diamondrapids novalake",
    f"{_BROADWELL} {_CRYPTO} {_ICE_LAKE} sse4a": "znver4",
    f"{_BROADWELL} {_CRYPTO} {_ICE_LAKE} sse4a avxvnni": "znver5",
}

FEATURES = FeatureSet(
    defaults=("sse2", "64bit-mode"),
    required=("sse2", "64bit", "64bit-mode"),
    tracked=_TRACKED,
    implied_by=_IMPLIED_BY,
    others=_OTHERS + _RETIRED,
    processors=_PROCESSORS,
    levels=("sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "avx", "avx2", "xop"),
    extras=("avx2", "fma4", "fma", "f16c", "popcnt", "lzcnt", "bmi"),
    families={"avx512": f"avx512f {_V4}"},
    conventions="soft-float|(16|32)bit-mode|x32",
    demands="retpoline.*|lvi-.*|seses|harden-sls-.*|tagged-globals",
)
