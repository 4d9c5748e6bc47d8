"""What the code generator makes of each word that IR can put on a symbol, a call or a module.

A word is honoured, or known not to affect the code. Any other is refused.
"""

from __future__ import annotations

from typing import NamedTuple


class Words(NamedTuple):
    honoured: tuple[str, ...]
    harmless: tuple[str, ...]
    """One that ends in `*` stands for all that start so, and `a=b` for that value alone."""

    def allows(self, name: str, value: object = None) -> bool:
        return any(
            name.startswith(word[:-1]) if word[-1] == "*" else word in (name, f"{name}={value}")
            for word in (*self.honoured, *self.harmless)
        )


def _words(honoured: str, harmless: str = "") -> Words:
    """A `~` stands for a space within a word."""
    return Words(*(tuple(x.replace("~", " ") for x in y.split()) for y in (honoured, harmless)))


VALUE_ATTRIBUTES = _words(
    "alignstack align byval inreg signext sret zeroext",
    """allocalign allocptr byref captures dead_on_return dead_on_unwind dereferenceable
    dereferenceable_or_null elementtype immarg initializes noalias nocapture noext nofpclass nofree
    nonnull noundef range readnone readonly returned writable writeonly""",
)
FUNCTION_ATTRIBUTES = _words(
    "align alignstack nocf_check nonlazybind noredzone nounwind returns_twice ssp sspreq sspstrong "
    "uwtable",
    """allockind allocsize alwaysinline argmemonly builtin cold convergent coro_elide_safe
    coro_only_destroy_when_complete denormal_fpenv disable_sanitizer_instrumentation hot
    inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable memory minsize
    mustprogress nobuiltin nocallback nocreateundeforpoison nodivergencesource noduplicate nofree
    noinline nomerge noprofile norecurse noreturn nosanitize_bounds nosanitize_coverage nosync
    null_pointer_is_valid optdebug optforfuzzing optnone optsize readnone readonly sanitize_address
    sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_numerical_stability
    sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type skipprofile
    speculatable strictfp vscale_range willreturn writeonly""",
)
STRING_ATTRIBUTES = _words(
    """branch-target-enforcement frame-pointer=all frame-pointer=non-leaf frame-pointer=none
    frame-pointer=non-leaf-no-reserve frame-pointer=reserved implicit-section-name probe-stack
    sign-return-address=all sign-return-address=non-leaf sign-return-address=none
    sign-return-address-key=a_key sign-return-address-key=b_key stack-probe-size
    stack-protector-buffer-size stackrealign target-cpu target-features""",
    """alloc-family alloc-variant-zeroed approx-func-fp-math branch-protection-pauth-lr=false
    correctly-rounded-divide-sqrt-fp-math darwin-stkchk-strong-link denormal-fp-math
    denormal-fp-math-f32 disable-tail-calls fmv-features function-inline-* guarded-control-stack
    less-precise-fpmad min-legal-vector-width modular-format no-builtin* no-frame-pointer-elim=false
    no-infs-fp-math no-inline-line-tables no-jump-tables no-nans-fp-math no-realign-stack
    no-signed-zeros-fp-math no-stack-arg-probe no-trapping-math nooutline
    patchable-function-entry=0
    prefer-vector-width profile-sample-accurate reciprocal-estimates sample-profile-* tune-cpu
    uniform-work-group-size unsafe-fp-math use-sample-profile use-soft-float=false
    vector-function-abi-variant zero-call-used-regs=skip _ZGV*""",
)
CALLEE_ATTRIBUTES = _words(
    "",
    """branch-protection-pauth-lr fentry-call fn_ret_thunk_extern function-instrument
    instrument-function-* naked no_caller_saved_registers noimplicitfloat patchable-function*
    safestack sanitize_memtag shadowcallstack speculative_load_hardening split-stack warn-stack-size
    xray-* zero-call-used-regs""",
)
"""Refused on a definition, but of no concern to its callers."""
LINKAGES = _words(
    """available_externally common extern_weak external internal linkonce linkonce_odr private weak
    weak_odr"""
)
PROPERTIES = _words(
    """bss-section code_model=small data-section relro-section rodata-section section""",
    """no_sanitize_address no_sanitize_hwaddress personality=__gcc_personality_v0
    personality=__gxx_personality_v0 personality=rust_eh_personality sanitize_address_dyninit""",
)
"""These personalities do nothing in a function with no landing pad."""
ATTACHMENTS_FOR_LINKER = ("!associated", "!exclude", "!func_sanitize", "!kcfi_type", "!pcsections")
"""Refused. Other attachments may be dropped, as the language reference says."""
SELECTIONS = _words("any nodeduplicate noduplicates")
SPECIAL_GLOBALS = _words("llvm.global_ctors llvm.global_dtors llvm.used", "llvm.compiler.used")
MODULE_FLAGS = _words(
    """branch-target-enforcement cf-protection-branch cf-protection-return guarded-control-stack
    probe-stack sign-return-address sign-return-address-all sign-return-address-with-bkey
    stack-probe-size""",
    """branch-protection-pauth-lr=0 CG~Profile Code~Model=0 Code~Model=1 Debug~Info~Version
    debug-info-assignment-tracking direct-access-external-data Dwarf~Version DWARF64
    EnableSplitLTOUnit frame-pointer Large~Data~Threshold LTOPostLink min_enum_size nosanitize_*
    openmp PIC~Level PIE~Level ProfileSummary ptrauth-elf-got=0 ptrauth-sign-personality=0
    RtLibUseGOT SemanticInterposition SkipRaxSetup ThinLTO UnifiedLTO uwtable Virtual~Function~Elim
    wchar_size""",
)
METADATA_FOR_LINKER = ("!llvm.linker.options", "!llvm.dependent-libraries")
"""Refused. Other named metadata only describes the module."""
