; Mismatch on neon. To repeat it:
;   dagsim check examples/llc-22/global-one-lane-compress.ll --mattr=neon '--llc=llc-22 -O0' --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/global-one-lane-compress.ll --mattr=neon '--llc=llc-22 -O0' --function=f --arg '<1 x i1> <i1 true>' --arg '<1 x half> <half 0xH0001>' --arg '<1 x half> <half 0xH0000>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <1 x half> @f(<1 x i1> %v15, <1 x half> %v14, <1 x half> %v12) {
entry:
  %v16 = call <1 x half> @llvm.experimental.vector.compress.v1f16(<1 x half> %v12, <1 x i1> %v15, <1 x half> %v14)
  ret <1 x half> %v16
}

declare <1 x half> @llvm.experimental.vector.compress.v1f16(<1 x half>, <1 x i1>, <1 x half>)

;         .text
;         .globl  f                               // -- Begin function f
;         .p2align        2
;         .type   f,@function
; f:                                      // @f
; // %bb.0:                               // %entry
;         sub     sp, sp, #16
;         str     h0, [sp, #14]
;         ldr     h0, [sp, #14]
;         add     sp, sp, #16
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
;         mov     w9, w1
;         mov     w8, w2
;         fmov    s0, w9
;         fmov    s1, w8
;         bl      f
;         ldr     x9, [sp]                        // 8-byte Reload
;         ldr     x8, [sp, #8]                    // 8-byte Reload
;         fmov    w10, s0
;         ubfx    x10, x10, #0, #16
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

; argument 1: <1 x i1> <i1 true>
; argument 2: <1 x half> <half 0xH0001>
; argument 3: <1 x half> <half 0xH0000>
;
; lane  type      expected             got
;    0  half  0.0 (0x0000)  6e-08 (0x0001)  <-- wrong
;
; Mismatch: lane 0 is wrong.
