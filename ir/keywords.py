"""The words of textual IR, shared by the parser, the verifier and the printer."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


INTEGER_BINARY = _words("add sub mul udiv sdiv urem srem shl lshr ashr and or xor")
FLOAT_BINARY = _words("fadd fsub fmul fdiv frem")
CASTS = _words(
    """trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr
    bitcast addrspacecast"""
)
CONSTANT_OPCODES = _words(
    """add sub xor trunc ptrtoint ptrtoaddr inttoptr bitcast addrspacecast getelementptr
    extractelement insertelement shufflevector"""
)
"""Those that LLVM 22 still has constant expressions for."""
TERMINATORS = _words("ret br switch unreachable")
UNSUPPORTED_OPCODES = {
    **dict.fromkeys(
        _words("invoke resume landingpad catchswitch catchpad catchret cleanuppad cleanupret"),
        "exception handling",
    ),
    **dict.fromkeys(_words("atomicrmw cmpxchg fence"), "synchronisation between threads"),
    **dict.fromkeys(_words("indirectbr callbr"), "a computed branch"),
    "va_arg": "reading variadic arguments",
}

PREDICATES = {
    "icmp": _words("eq ne ugt uge ult ule sgt sge slt sle"),
    "fcmp": _words("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"),
}
FAST_MATH = _words("reassoc nnan ninf nsz arcp contract afn")
FLAGS = {
    **dict.fromkeys(_words("add sub mul shl trunc"), _words("nuw nsw")),
    **dict.fromkeys(_words("udiv sdiv lshr ashr"), _words("exact")),
    **dict.fromkeys(_words("zext uitofp"), _words("nneg")),
    **dict.fromkeys(_words("load store"), _words("atomic volatile")),
    **dict.fromkeys(
        FLOAT_BINARY | _words("fneg fcmp fpext fptrunc select phi call"), FAST_MATH | {"fast"}
    ),
    "or": _words("disjoint"),
    "icmp": _words("samesign"),
    "getelementptr": _words("inbounds nusw nuw"),
    "alloca": _words("inalloca swifterror"),
}
TAIL_MARKERS = _words("tail musttail notail")
ORDERINGS = _words("unordered monotonic acquire release acq_rel seq_cst")

LINKAGES = _words(
    """private internal available_externally linkonce weak common appending extern_weak
    linkonce_odr weak_odr external"""
)
SYMBOL_PROPERTIES = _words(
    """dso_local dso_preemptable default hidden protected dllimport dllexport unnamed_addr
    local_unnamed_addr externally_initialized"""
)

TYPE_ATTRIBUTES = _words("byval byref sret inalloca preallocated elementtype")
NUMBER_ATTRIBUTES = _words("align alignstack dereferenceable dereferenceable_or_null")
ATTRIBUTES = (
    TYPE_ATTRIBUTES
    | NUMBER_ATTRIBUTES
    | _words(
        """allocalign allockind allocptr allocsize alwaysinline argmemonly builtin captures cold
        convergent coro_elide_safe coro_only_destroy_when_complete dead_on_return dead_on_unwind
        denormal_fpenv disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable
        immarg inaccessiblemem_or_argmemonly inaccessiblememonly initializes inlinehint inreg
        jumptable memory minsize mustprogress naked nest noalias nobuiltin nocallback nocapture
        nocf_check nocreateundeforpoison nodivergencesource noduplicate noext nofpclass nofree
        noimplicitfloat noinline nomerge nonlazybind nonnull noprofile norecurse noredzone noreturn
        nosanitize_bounds nosanitize_coverage nosync noundef nounwind null_pointer_is_valid
        optdebug optforfuzzing optnone optsize presplitcoroutine range readnone readonly returned
        returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress
        sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime
        sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack signext
        skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp
        swiftasync swifterror swiftself uwtable vscale_range willreturn writable writeonly
        zeroext"""
    )
)
