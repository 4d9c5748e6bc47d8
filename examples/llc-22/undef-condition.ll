; Mismatch on neon. To repeat it:
;   dagsim check examples/llc-22/undef-condition.ll --mattr=neon --llc=llc-22 --function=f --inputs=1024 --seed=2212
;   dagsim run examples/llc-22/undef-condition.ll --mattr=neon --llc=llc-22 --function=f --arg '<11 x i16> <i16 -1, i16 0, i16 0, i16 0, i16 -1, i16 0, i16 -1, i16 -1, i16 0, i16 -1, i16 0>' --arg '<11 x i16> <i16 -1, i16 0, i16 0, i16 0, i16 -1, i16 0, i16 -1, i16 -1, i16 0, i16 -1, i16 0>' --seed 2212
; Reduced from function 2924 of `dagsim fuzz --seed=2212`.

define <11 x i16> @f(<11 x i16> %v17, <11 x i16> %v14) {
entry:
  %v18 = select <11 x i1> <i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 undef, i1 true>, <11 x i16> %v14, <11 x i16> %v17
  ret <11 x i16> %v18
}

;         .section        .rodata.cst16,"aM",@progbits,16
;         .p2align        4, 0x0                          // -- Begin function f
; .LCPI0_0:
;         .hword  65535                           // 0xffff
;         .hword  0                               // 0x0
;         .hword  0                               // 0x0
;         .hword  0                               // 0x0
;         .hword  0                               // 0x0
;         .hword  0                               // 0x0
;         .hword  0                               // 0x0
;         .hword  0                               // 0x0
;         .text
;         .globl  f
;         .p2align        2
;         .type   f,@function
; f:                                      // @f
; // %bb.0:                               // %entry
;         fmov    s0, w0
;         ldr     h1, [sp, #88]
;         add     x9, sp, #96
;         ldr     h2, [sp]
;         ldrh    w10, [sp, #104]
;         movi    v3.2d, #0x00ffff00000000
;         ld1     { v1.h }[1], [x9]
;         add     x9, sp, #8
;         mov     v0.h[1], w1
;         ld1     { v2.h }[1], [x9]
;         add     x9, sp, #16
;         strh    w10, [x8, #20]
;         mov     v1.h[2], w10
;         ld1     { v2.h }[2], [x9]
;         adrp    x9, .LCPI0_0
;         mov     v0.h[2], w2
;         ldr     q4, [x9, :lo12:.LCPI0_0]
;         and     v2.16b, v2.16b, v4.16b
;         and     v1.16b, v1.16b, v3.16b
;         mov     v0.h[3], w3
;         orr     v1.16b, v1.16b, v2.16b
;         mov     v0.h[4], w4
;         str     s1, [x8, #16]
;         mov     v0.h[5], w5
;         mov     v0.h[6], w6
;         mov     v0.h[7], w7
;         str     q0, [x8]
;         ret
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         // -- End function
;         .globl  call.f                          // -- Begin function call.f
;         .p2align        2
;         .type   call.f,@function
; call.f:                                 // @call.f
; // %bb.0:
;         stp     x29, x30, [sp, #-32]!           // 16-byte Folded Spill
;         sub     x9, sp, #160
;         stp     x28, x19, [sp, #16]             // 16-byte Folded Spill
;         mov     x29, sp
;         and     sp, x9, #0xffffffffffffffe0
;         ldrh    w9, [x29, #128]
;         mov     x19, x8
;         ldrh    w8, [x29, #136]
;         ldrh    w10, [x29, #40]
;         str     w9, [sp, #96]
;         ldrh    w9, [x29, #112]
;         str     w8, [sp, #104]
;         ldrh    w8, [x29, #120]
;         str     w9, [sp, #80]
;         ldrh    w9, [x29, #96]
;         str     w8, [sp, #88]
;         ldrh    w8, [x29, #104]
;         str     w9, [sp, #64]
;         ldrh    w9, [x29, #80]
;         str     w8, [sp, #72]
;         ldrh    w8, [x29, #88]
;         str     w9, [sp, #48]
;         ldrh    w9, [x29, #64]
;         str     w8, [sp, #56]
;         ldrh    w8, [x29, #72]
;         str     w9, [sp, #32]
;         ldrh    w9, [x29, #48]
;         str     w8, [sp, #40]
;         ldrh    w8, [x29, #56]
;         str     w9, [sp, #16]
;         ldrh    w9, [x29, #32]
;         str     w8, [sp, #24]
;         add     x8, sp, #128
;         str     w10, [sp, #8]
;         str     w9, [sp]
;         bl      f
;         ldrh    w8, [sp, #128]
;         ldrh    w9, [sp, #130]
;         ldrh    w10, [sp, #132]
;         ldrh    w11, [sp, #134]
;         ldrh    w12, [sp, #136]
;         ldrh    w13, [sp, #148]
;         ldrh    w14, [sp, #138]
;         ldrh    w15, [sp, #140]
;         ldrh    w16, [sp, #146]
;         ldrh    w17, [sp, #142]
;         ldrh    w18, [sp, #144]
;         stp     x11, x12, [x19, #24]
;         stp     x16, x13, [x19, #72]
;         stp     x17, x18, [x19, #56]
;         stp     x14, x15, [x19, #40]
;         stp     x9, x10, [x19, #8]
;         str     x8, [x19]
;         mov     sp, x29
;         ldp     x28, x19, [sp, #16]             // 16-byte Folded Reload
;         ldp     x29, x30, [sp], #32             // 16-byte Folded Reload
;         ret
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         // -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <11 x i16> <i16 -1, i16 0, i16 0, i16 0, i16 -1, i16 0, i16 -1, i16 -1, i16 0, i16 -1, i16 0>
; argument 2: <11 x i16> <i16 -1, i16 0, i16 0, i16 0, i16 -1, i16 0, i16 -1, i16 -1, i16 0, i16 -1, i16 0>
;
; lane  type     expected          got
;    0   i16  -1 (0xffff)  -1 (0xffff)
;    1   i16   0 (0x0000)   0 (0x0000)
;    2   i16   0 (0x0000)   0 (0x0000)
;    3   i16   0 (0x0000)   0 (0x0000)
;    4   i16  -1 (0xffff)  -1 (0xffff)
;    5   i16   0 (0x0000)   0 (0x0000)
;    6   i16  -1 (0xffff)  -1 (0xffff)
;    7   i16  -1 (0xffff)  -1 (0xffff)
;    8   i16   0 (0x0000)   0 (0x0000)
;    9   i16  -1 (0xffff)   0 (0x0000)  <-- wrong
;   10   i16   0 (0x0000)   0 (0x0000)
;
; Mismatch: lane 9 is wrong.
