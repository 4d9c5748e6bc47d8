; Mismatch on neon. To repeat it:
;   dagsim check examples/llc-22/global-wide-saturation.ll --mattr=neon '--llc=llc-22 -O0' --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/global-wide-saturation.ll --mattr=neon '--llc=llc-22 -O0' --function=f --arg 'half 0xHF000' --seed 0
; Reduced from a function of `dagsim fuzz`.

define i128 @f(half %a) {
  %r = call i128 @llvm.fptosi.sat.i128.f16(half %a)
  ret i128 %r
}

declare i128 @llvm.fptosi.sat.i128.f16(half)

;         .text
;         .globl  f                               // -- Begin function f
;         .p2align        2
;         .type   f,@function
; f:                                      // @f
; // %bb.0:
;         fcvt    s0, h0
;         fcvtzs  x0, s0
;         mov     x1, xzr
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
;         mov     w8, w0
;         fmov    s0, w8
;         bl      f
;         ldr     x9, [sp]                        // 8-byte Reload
;         ldr     x8, [sp, #8]                    // 8-byte Reload
;         str     x0, [x9]
;         str     x1, [x9, #8]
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

; argument 1: half 0xHF000
;
; lane  type                                    expected                                                        got
;    0  i128  -8192 (0xffffffffffffffffffffffffffffe000)  18446744073709543424 (0x0000000000000000ffffffffffffe000)  <-- wrong
;
; Mismatch: lane 0 is wrong.
