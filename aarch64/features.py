"""AArch64 features and processors, by LLVM's names.

Only the features in `_TRACKED` are followed through processors and implications.
"""

from __future__ import annotations

from isel.features import FeatureSet

_TRACKED = """
    fp-armv8 neon crc lse rdm fullfp16 fp16fml dotprod rcpc jsconv complxnum fptoint bf16 i8mm aes
    sha2 sha3 sm4 sve sme
"""

_IMPLIED_BY = {
    "fp-armv8": "fprcvt fptoint fullfp16 jsconv lsfe neon",
    "neon": """aes bf16 complxnum dotprod f8f16mm f8f32mm faminmax fp8 fp8dot2 fp8dot4 fp8fma i8mm
        lut rdm sha2 sm4""",
    "neon fullfp16": "f16f32dot f16f32mm f16mm fp16fml",
    "crc lse rdm v8a": "v8.1a",
    "crc lse rcpc": "v8r",
    "lse": "d128 lse128",
    "fullfp16": "sve",
    "fullfp16 bf16": "sme",
    "fp16fml aes sha3 sm4 v8.6a": "oryon-1",
    "dotprod v8.3a": "v8.4a",
    "rcpc": "rcpc-immo rcpc3",
    "rcpc jsconv complxnum v8.2a": "v8.3a",
    "fptoint v8.4a": "v8.5a",
    "bf16 i8mm v8.5a": "v8.6a",
    "aes": "sve-aes",
    "aes sha2": "crypto",
    "aes sve": "sve2-aes",
    "aes sme": "ssve-aes",
    "sha2": "sha3",
    "sha3": "sve-sha3",
    "sha3 sve": "sve2-sha3",
    "sm4": "sve-sm4",
    "sm4 sve": "sve2-sm4",
    "sve": "f32mm f64mm sve-b16mm sve-f16f32mm sve2 sve2-bitperm sve2p1 sve2p2 sve2p3",
    "sve sme": "sme-fa64",
    "sve v9.6a": "v9.7a",
    "sme": """sme-b16b16 sme-f16f16 sme-f64f64 sme-f8f16 sme-f8f32 sme-i16i64 sme-lutv2 sme-mop4
        sme-tmop sme2 sme2p1 sme2p2 sme2p3 ssve-bitperm ssve-fexpa ssve-fp8dot2 ssve-fp8dot4
        ssve-fp8fma""",
    "v8.1a": "v8.2a",
    "v8.5a": "v9a",
    "v8.6a": "v8.7a",
    "v8.6a v9a": "v9.1a",
    "v8.7a": "v8.8a",
    "v8.7a v9.1a": "v9.2a",
    "v8.8a": "v8.9a",
    "v8.8a v9.2a": "v9.3a",
    "v8.9a v9.3a": "v9.4a",
    "v9.4a": "v9.5a",
    "v9.5a": "v9.6a",
}

_OTHERS = """
    CONTEXTIDREL2 a320 a35 a510 a520 a520ae a53 a55 a57 a64fx a65 a710 a715 a72 a720 a720ae a73 a75
    a76 a77 a78 a78ae a78c addr-lsl-slow-14 aggressive-fma aggressive-interleaving all
    alternate-sextload-cvt-f32-pattern altnzcv alu-lsl-fast am ampere1 ampere1a ampere1b ampere1c
    amvs apple-a10 apple-a11 apple-a12 apple-a13 apple-a14 apple-a15 apple-a16 apple-a17 apple-a7
    apple-m4 apple-m5 arith-bcc-fusion arith-cbz-fusion ascend-store-address avoid-ldapur
    balance-fp-ops brbe bti btie c1-nano c1-premium c1-pro c1-ultra call-saved-x10 call-saved-x11
    call-saved-x12 call-saved-x13 call-saved-x14 call-saved-x15 call-saved-x18 call-saved-x8
    call-saved-x9 carmel ccdp ccidx ccpp chk clrbhb cmh cmp-bcc-fusion cmpbr cortex-a725 cortex-r82
    cortex-r82ae cortex-x1 cortex-x2 cortex-x3 cortex-x4 cortex-x925 cpa crc cssc
    disable-fast-inc-vl disable-latency-sched-heuristic disable-ldp
    disable-maximize-scalable-bandwidth disable-stp disable-unpredicated-ld-st-lower dit ecv el2vmsa
    el3 enable-select-opt ete execute-only exynos-cheap-as-move exynosm3 exynosm4 falkor fgt
    fix-cortex-a53-835769 flagm fmv force-32bit-jump-tables fp-armv8 fpac fujitsu-monaka
    fuse-address fuse-addsub-2reg-const1 fuse-adrp-add fuse-aes fuse-arith-logic fuse-crypto-eor
    fuse-csel fuse-cset fuse-literals gcie gcs harden-sls-blr harden-sls-nocomdat harden-sls-retbr
    hbc hcx ite kryo ldp-aligned-only lor ls64 lscp lse lse2 lsui max-interleave-factor-4 mec mops
    mops-go mpam mpamv2 mte mtetc neoverse512tvb neoversee1 neoversen1 neoversen2 neoversen3
    neoversev1 neoversev2 neoversev3 neoversev3AE nmi no-bti-at-return-twice no-neg-immediates
    no-sve-fp-ld1r no-zcz-fpr64 nv occmo olympus outline-atomics pan pan-rwv pauth pauth-lr pcdphint
    perfmon poe2 pops predictable-select-expensive predres prfm-slc-target rand ras rasv2 rcpc
    reserve-lr-for-ra reserve-x1 reserve-x10 reserve-x11 reserve-x12 reserve-x13 reserve-x14
    reserve-x15 reserve-x18 reserve-x2 reserve-x20 reserve-x21 reserve-x22 reserve-x23 reserve-x24
    reserve-x25 reserve-x26 reserve-x27 reserve-x28 reserve-x3 reserve-x4 reserve-x5 reserve-x6
    reserve-x7 reserve-x9 rme saphira sb sel2 slow-misaligned-128store slow-paired-128
    slow-strqro-store spe spe-eef specres2 specrestrict ssbs store-pair-suppress stp-aligned-only
    strict-align sve-aes2 sve-b16b16 sve-bfscale sve-bitperm tagged-globals tev the thunderx
    thunderx2t99 thunderx3t110 thunderxt81 thunderxt83 thunderxt88 tlb-rmi tlbid tlbiw tpidr-el1
    tpidr-el2 tpidr-el3 tpidrro-el0 tracev8.4 trbe tsv110 uaops use-experimental-zeroing-pseudos
    use-fixed-over-scalable-if-equal-cost use-postra-scheduler use-reciprocal-square-root
    use-wzr-to-vec-move v8a vh wfxt xs zcm-fpr128 zcm-fpr32 zcm-fpr64 zcm-gpr32 zcm-gpr64
    zcz-fp-workaround zcz-fpr128 zcz-gpr32 zcz-gpr64
"""

_RETIRED = """
    apple-a7-sysreg b16b16 cortex-a78 cortex-a78c custom-cheap-as-move ldapr lsl-fast no-zcz-fp pmu
    reserve-x30 sme-f64 sme-i64 streaming-sve tme use-scalar-inc-vl zcm zcz zcz-gp
"""
"""Older versions of LLVM know these."""

_PROCESSORS = {
    "neon": "generic",
    "aes sha2 v8a": "apple-a7 apple-a8 apple-a9 cyclone",
    "crc aes sha2 v8a": """cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73
        exynos-m3 kryo thunderx thunderxt81 thunderxt83 thunderxt88""",
    "crc rdm aes sha2 v8a": "apple-a10 falkor",
    "aes sha2 v8.1a": "thunderx2t99",
    "fullfp16 aes sha2 v8.2a": "apple-a11 carmel",
    "fullfp16 dotprod aes sha2 v8.2a": "exynos-m4 exynos-m5",
    "complxnum aes sha2 sve v8.2a": "a64fx",
    "fullfp16 dotprod rcpc aes sha2 v8.2a": """cortex-a55 cortex-a65 cortex-a65ae cortex-a75
        cortex-a76 cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae cortex-a78c cortex-x1 cortex-x1c
        neoverse-e1 neoverse-n1""",
    "fullfp16 aes sha2 v8.3a": "apple-a12 apple-s4 apple-s5",
    "aes sha2 v8.3a": "thunderx3t110",
    "fp16fml dotprod jsconv complxnum aes sha2 v8.2a": "tsv110",
    "crc lse rdm fp16fml dotprod rcpc jsconv complxnum": "cortex-r82 cortex-r82ae",
    "aes sha2 v8.4a": "saphira",
    "fp16fml aes sha3 v8.4a": "apple-a13 apple-s6 apple-s7 apple-s8",
    "fp16fml fptoint aes sha3 v8.4a": "apple-a14 apple-m1",
    "fp16fml bf16 i8mm aes sha3 sm4 sve v8.4a": "neoverse-512tvb neoverse-v1",
    "fp16fml bf16 i8mm sve v9a": """cobalt-100 cortex-a510 cortex-a710 cortex-a715 cortex-x2
        cortex-x3 neoverse-n2 neoverse-v2""",
    "fullfp16 aes sha3 v8.6a": "ampere1",
    "fp16fml aes sha3 v8.6a": "apple-a15 apple-a16 apple-a17 apple-m2 apple-m3 apple-s10 apple-s9",
    "aes sha3 sm4 v8.6a": "oryon-1",
    "fullfp16 aes sha3 sm4 v8.6a": "ampere1a",
    "fullfp16 aes sha3 sm4 v8.7a": "ampere1b",
    "fp16fml aes sha3 sme v8.7a": "apple-a18 apple-a19 apple-m4 apple-m5 apple-latest",
    "fp16fml bf16 i8mm aes sha3 sm4 sve v9a": "grace",
    "fp16fml sve v9.2a": """cortex-a320 cortex-a520 cortex-a520ae cortex-a720 cortex-a720ae
        cortex-a725 cortex-x4 cortex-x925 neoverse-n3 neoverse-v3 neoverse-v3ae""",
    "fp16fml sve sme v9.3a": "c1-nano c1-premium c1-pro c1-ultra",
    "fp16fml aes sha3 sm4 sve v9.2a": "ampere1c gb10 olympus",
    "fp16fml aes sha3 sm4 sve v9.3a": "fujitsu-monaka",
}

FEATURES = FeatureSet(
    defaults=(),
    required=("neon",),
    tracked=_TRACKED,
    implied_by=_IMPLIED_BY,
    others=_OTHERS + _RETIRED,
    processors=_PROCESSORS,
    levels=("neon",),
    extras=(),
    families={},
    conventions="reserve-x[1-7]",
    demands=r"call-saved-x(?!18)\d+|harden-sls-.*|tagged-globals",
)
