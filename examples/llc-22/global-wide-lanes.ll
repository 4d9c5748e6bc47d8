; Mismatch on neon. To repeat it:
;   dagsim check examples/llc-22/global-wide-lanes.ll --mattr=neon '--llc=llc-22 -O0' --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/global-wide-lanes.ll --mattr=neon '--llc=llc-22 -O0' --function=f --arg '<2 x i129> <i129 0, i129 7>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x i129> @f(<2 x i129> %v1) {
entry:
  ret <2 x i129> %v1
}

;         .text
;         .globl  f                               // -- Begin function f
;         .p2align        2
;         .type   f,@function
; f:                                      // @f
; // %bb.0:                               // %entry
;         sub     sp, sp, #16
;         str     x3, [sp]                        // 8-byte Spill
;         mov     x3, x4
;         ldr     x4, [sp]                        // 8-byte Reload
;         str     x3, [sp, #8]                    // 8-byte Spill
;         mov     x6, x5
;         ldr     x5, [sp, #8]                    // 8-byte Reload
;                                         // implicit-def: $x7
;         mov     x3, x7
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
;         sub     sp, sp, #48
;         str     x30, [sp, #32]                  // 8-byte Spill
;         str     x8, [sp, #16]                   // 8-byte Spill
;         mov     x12, x3
;         mov     x11, x5
;                                         // implicit-def: $x8
;         mov     x9, xzr
;         str     x9, [sp, #8]                    // 8-byte Spill
;         orr     x10, x9, x9
;         orr     x8, x9, x9
;         orr     x14, x0, x9
;         orr     x13, x9, x1
;         orr     x10, x9, x10
;         orr     x8, x9, x8
;         orr     x0, x14, x9
;         orr     x1, x13, x9
;         orr     x2, x10, x2
;         orr     x3, x8, x9
;         orr     x10, x9, x9
;         orr     x8, x9, x9
;         orr     x13, x12, x9
;         orr     x12, x9, x4
;         orr     x10, x9, x10
;         orr     x8, x9, x8
;         orr     x4, x13, x9
;         orr     x5, x12, x9
;         orr     x6, x10, x11
;         orr     x7, x8, x9
;         bl      f
;         ldr     x11, [sp, #8]                   // 8-byte Reload
;         ldr     x9, [sp, #16]                   // 8-byte Reload
;         ldr     x8, [sp, #24]                   // 8-byte Reload
;         mov     x10, #-1                        // =0xffffffffffffffff
;         and     x12, x1, x10
;         orr     x13, x12, x11
;         and     x12, x2, #0x1
;         and     x10, x4, x10
;         orr     x11, x10, x11
;         and     x10, x5, #0x1
;         str     x0, [x9]
;         str     x13, [x9, #8]
;         str     x12, [x9, #16]
;         str     x3, [x9, #24]
;         str     x11, [x9, #32]
;         str     x10, [x9, #40]
;         str     x8, [x9, #48]
;         str     x8, [x9, #56]
;         str     x8, [x9, #64]
;         ldr     x30, [sp, #32]                  // 8-byte Reload
;         add     sp, sp, #48
;         ret
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         // -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <2 x i129> <i129 0, i129 7>
;
; lane  type                                 expected                                                                             got
;    0  i129  0 (0x000000000000000000000000000000000)                                         0 (0x000000000000000000000000000000000)
;    1  i129  7 (0x000000000000000000000000000000007)  -340282366920938463463374607431768211456 (0x100000000000000000000000000000000)  <-- wrong
;
; Mismatch: lane 1 is wrong.
