; Mismatch on neon. To repeat it:
;   dagsim check examples/llc-22/global-one-lane-insert.ll --mattr=neon '--llc=llc-22 -O0' --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/global-one-lane-insert.ll --mattr=neon '--llc=llc-22 -O0' --function=f --arg '<1 x float> <float 0.000000e+00>' --arg '<1 x float> <float 0xFFFFFFFFE0000000>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <1 x float> @f(<1 x float> %v3, <1 x float> %v2) {
entry:
  %v4 = call <1 x float> @llvm.vector.insert.v1f32.v1f32(<1 x float> %v2, <1 x float> %v3, i64 0)
  ret <1 x float> %v4
}

declare <1 x float> @llvm.vector.insert.v1f32.v1f32(<1 x float>, <1 x float>, i64)

;         .text
;         .globl  f                               // -- Begin function f
;         .p2align        2
;         .type   f,@function
; f:                                      // @f
; // %bb.0:                               // %entry
;         fmov    d0, d1
;         ret
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         // -- End function
;         .globl  call.f                          // -- Begin function call.f
;         .p2align        2
;         .type   call.f,@function
; call.f:                                 // @call.f
; // %bb.0:
;         sub     sp, sp, #32
;         str     x30, [sp, #16]                  // 8-byte Spill
;         str     x8, [sp]                        // 8-byte Spill
;                                         // implicit-def: $x8
;         mov     w9, w0
;         mov     w8, w1
;                                         // implicit-def: $d0
;         fmov    s0, w9
;                                         // implicit-def: $d1
;         fmov    s1, w8
;         bl      f
;         ldr     x9, [sp]                        // 8-byte Reload
;         ldr     x8, [sp, #8]                    // 8-byte Reload
;         fmov    d1, d0
;                                         // implicit-def: $q0
;         fmov    d0, d1
;         mov     w10, v0.s[0]
;         str     x10, [x9]
;         str     x8, [x9, #8]
;         str     x8, [x9, #16]
;         str     x8, [x9, #24]
;         str     x8, [x9, #32]
;         str     x8, [x9, #40]
;         str     x8, [x9, #48]
;         str     x8, [x9, #56]
;         str     x8, [x9, #64]
;         ldr     x30, [sp, #16]                  // 8-byte Reload
;         add     sp, sp, #32
;         ret
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         // -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <1 x float> <float 0.000000e+00>
; argument 2: <1 x float> <float 0xFFFFFFFFE0000000>
;
; lane   type          expected               got
;    0  float  0.0 (0x00000000)  nan (0xffffffff)  <-- wrong
;
; Mismatch: lane 0 is wrong.
