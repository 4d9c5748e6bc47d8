; Mismatch on sse2. To repeat it:
;   dagsim check examples/llc-22/ldexp-wide-exponent.ll --mattr=sse2 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/ldexp-wide-exponent.ll --mattr=sse2 --llc=llc-22 --function=f --arg 'i64 9223372036854775807' --arg 'float 0x380FFFFFC0000000' --seed 0
; Reduced from a function of `dagsim fuzz`.

define float @f(i64 %b.3, float %v1) {
  %r = call float @llvm.ldexp.f32.i64(float %v1, i64 %b.3)
  ret float %r
}

declare float @llvm.ldexp.f32.i64(float, i64)

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:
;         jmp     ldexpf@PLT                      # TAILCALL
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: i64 9223372036854775807
; argument 2: float 0x380FFFFFC0000000
;
; lane   type          expected                        got
;    0  float  inf (0x7f800000)  5.877472e-39 (0x00400000)  <-- wrong
;
; Mismatch: lane 0 is wrong.
; This processor gives a wrong result too.
