; Mismatch on neon. To repeat it:
;   dagsim check examples/llc-22/copysign-quiets-half.ll --mattr=neon --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/copysign-quiets-half.ll --mattr=neon --llc=llc-22 --function=f --arg 'half 0xH7C01' --arg 'half 0xH0000' --seed 0
; Reduced from a function of `dagsim fuzz`.

define half @f(half %a, half %b) {
  %r = call half @llvm.copysign.f16(half %a, half %b)
  ret half %r
}

declare half @llvm.copysign.f16(half, half)

;         .text
;         .globl  f                               // -- Begin function f
;         .p2align        2
;         .type   f,@function
; f:                                      // @f
; // %bb.0:
;         fcvt    s1, h1
;         fcvt    s0, h0
;         mvni    v2.4s, #128, lsl #24
;         bif     v0.16b, v1.16b, v2.16b
;         fcvt    h0, s0
;         ret
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         // -- End function
;         .globl  call.f                          // -- Begin function call.f
;         .p2align        2
;         .type   call.f,@function
; call.f:                                 // @call.f
; // %bb.0:
;         stp     x30, x19, [sp, #-16]!           // 16-byte Folded Spill
;         fmov    s0, w0
;         fmov    s1, w1
;         mov     x19, x8
;         bl      f
;         fmov    w8, s0
;         and     x8, x8, #0xffff
;         str     x8, [x19]
;         ldp     x30, x19, [sp], #16             // 16-byte Folded Reload
;         ret
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         // -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: half 0xH7C01
; argument 2: half 0xH0000
;
; lane  type      expected           got
;    0  half  nan (0x7c01)  nan (0x7e01)  <-- wrong
;
; Mismatch: lane 0 is wrong.
