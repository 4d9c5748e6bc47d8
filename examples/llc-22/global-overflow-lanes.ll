; Mismatch on neon. To repeat it:
;   dagsim check examples/llc-22/global-overflow-lanes.ll --mattr=neon '--llc=llc-22 -O0' --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/global-overflow-lanes.ll --mattr=neon '--llc=llc-22 -O0' --function=f --arg '<5 x i32> <i32 0, i32 -1, i32 -1, i32 0, i32 0>' --arg '<5 x i32> <i32 1, i32 1, i32 0, i32 1, i32 0>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <5 x i1> @f(<5 x i32> %a2, <5 x i32> %v32) {
entry:
  %v33 = call { <5 x i32>, <5 x i1> } @llvm.smul.with.overflow.v5i32(<5 x i32> %v32, <5 x i32> %a2)
  %v35 = extractvalue { <5 x i32>, <5 x i1> } %v33, 1
  ret <5 x i1> %v35
}

declare { <5 x i32>, <5 x i1> } @llvm.smul.with.overflow.v5i32(<5 x i32>, <5 x i32>)

;         .text
;         .globl  f                               // -- Begin function f
;         .p2align        2
;         .type   f,@function
; f:                                      // @f
; // %bb.0:                               // %entry
;         ldr     s6, [sp]
;         ldr     w8, [sp, #8]
;                                         // implicit-def: $x9
;         mov     w9, w5
;         sxtw    x12, w9
;                                         // implicit-def: $x9
;         mov     w9, w6
;         sxtw    x11, w9
;                                         // implicit-def: $x9
;         mov     w9, w7
;         sxtw    x10, w9
;         fmov    w13, s6
;                                         // implicit-def: $x9
;         mov     w9, w13
;         sxtw    x9, w9
;                                         // implicit-def: $q3
;         fmov    d3, x12
;         mov     v3.d[1], x11
;                                         // implicit-def: $q2
;         fmov    d2, x10
;         mov     v2.d[1], x9
;                                         // implicit-def: $x9
;         mov     w9, w0
;         sxtw    x12, w9
;                                         // implicit-def: $x9
;         mov     w9, w1
;         sxtw    x11, w9
;                                         // implicit-def: $x9
;         mov     w9, w2
;         sxtw    x10, w9
;                                         // implicit-def: $x9
;         mov     w9, w3
;         sxtw    x9, w9
;                                         // implicit-def: $q1
;         fmov    d1, x12
;         mov     v1.d[1], x11
;                                         // implicit-def: $q0
;         fmov    d0, x10
;         mov     v0.d[1], x9
;         fmov    d5, d3
;         mov     d3, v3.d[1]
;         fmov    d4, d1
;         mov     d1, v1.d[1]
;         fmov    x9, d5
;         fmov    x10, d4
;         mul     x10, x9, x10
;         fmov    x9, d3
;         fmov    x11, d1
;         mul     x9, x9, x11
;                                         // implicit-def: $q1
;         fmov    d1, x10
;         mov     v1.d[1], x9
;         fmov    d4, d2
;         mov     d2, v2.d[1]
;         fmov    d3, d0
;         mov     d0, v0.d[1]
;         fmov    x9, d4
;         fmov    x10, d3
;         mul     x10, x9, x10
;         fmov    x9, d2
;         fmov    x11, d0
;         mul     x9, x9, x11
;                                         // implicit-def: $q0
;         fmov    d0, x10
;         mov     v0.d[1], x9
;         smull   x9, w8, w4
;         sshr    v1.2d, v1.2d, #32
;         sshr    v0.2d, v0.2d, #32
;         asr     x9, x9, #32
;         fmov    d4, d1
;         mov     d2, v1.d[1]
;         fmov    d1, d0
;         mov     d0, v0.d[1]
;                                         // implicit-def: $q3
;         fmov    s3, w5
;         mov     v3.s[1], w6
;         mov     v3.s[2], w7
;                                         // implicit-def: $q5
;         fmov    s5, s6
;         mov     v3.s[3], v5.s[0]
;                                         // implicit-def: $q5
;         fmov    s5, w0
;         mov     v5.s[1], w1
;         mov     v5.s[2], w2
;         mov     v5.s[3], w3
;         mul     v3.4s, v3.4s, v5.4s
;         mul     w8, w8, w4
;         mov     w10, #159                       // =0x9f
;         movi    v5.4s, #159
;         neg     v5.4s, v5.4s
;         sshl    v3.4s, v3.4s, v5.4s
;         asr     w8, w8, w10
;         fmov    x10, d4
;         mov     w13, w10
;         fmov    x10, d2
;         mov     w12, w10
;         fmov    x10, d1
;         mov     w11, w10
;         fmov    x10, d0
;                                         // implicit-def: $q1
;         fmov    s1, w13
;         mov     v1.s[1], w12
;         mov     v1.s[2], w11
;         mov     v1.s[3], w10
;                                         // implicit-def: $q0
;         fmov    s0, w9
;                                         // implicit-def: $q2
;         fmov    s2, w8
;         cmeq    v1.4s, v1.4s, v3.4s
;         mvn     v1.16b, v1.16b
;         cmeq    v0.4s, v0.4s, v2.4s
;         mvn     v0.16b, v0.16b
;         fmov    s4, s1
;         mov     s3, v1.s[1]
;         mov     s2, v1.s[2]
;         mov     s1, v1.s[3]
;         fmov    w0, s4
;         fmov    w1, s3
;         fmov    w2, s2
;         fmov    w3, s1
;         fmov    w4, s0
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
;         ldr     x10, [sp, #48]
;         ldr     x8, [sp, #56]
;                                         // implicit-def: $w9
;                                         // implicit-def: $x11
;         mov     w11, w0
;         dup     v1.4s, w9
;         mov     v1.s[0], w11
;         mov     w11, w1
;         mov     v1.s[1], w11
;         mov     w11, w2
;         mov     v1.s[2], w11
;         mov     w11, w3
;         mov     v1.s[3], w11
;         mov     w11, w4
;         dup     v0.4s, w9
;         mov     v0.s[0], w11
;         fmov    s7, s1
;         mov     s6, v1.s[1]
;         mov     s5, v1.s[2]
;         mov     s4, v1.s[3]
;         fmov    s3, s0
;         mov     w11, w5
;         dup     v17.4s, w9
;         mov     v17.s[0], w11
;         mov     w11, w6
;         mov     v17.s[1], w11
;         mov     w11, w7
;         mov     v17.s[2], w11
;         mov     v17.s[3], w10
;         dup     v16.4s, w9
;         mov     v16.s[0], w8
;         fmov    s2, s17
;         mov     s1, v17.s[1]
;         mov     s0, v17.s[2]
;         mov     x8, sp
;         add     x9, x8, #0
;         st1     { v17.s }[3], [x9]
;         str     s16, [x8, #8]
;         fmov    w0, s7
;         fmov    w1, s6
;         fmov    w2, s5
;         fmov    w3, s4
;         fmov    w4, s3
;         fmov    w5, s2
;         fmov    w6, s1
;         fmov    w7, s0
;         bl      f
;         ldr     x9, [sp, #16]                   // 8-byte Reload
;         ldr     x8, [sp, #24]                   // 8-byte Reload
;         mov     w5, w0
;         fmov    s0, w5
;         mov     v0.h[1], w1
;         mov     v0.h[2], w2
;         mov     v0.h[3], w3
;         mov     v0.h[4], w4
;         umov    w10, v0.h[0]
;         and     x14, x10, #0x1
;         mov     w5, w0
;         fmov    s0, w5
;         mov     v0.h[1], w1
;         mov     v0.h[2], w2
;         mov     v0.h[3], w3
;         mov     v0.h[4], w4
;         umov    w10, v0.h[1]
;         and     x13, x10, #0x1
;         mov     w5, w0
;         fmov    s0, w5
;         mov     v0.h[1], w1
;         mov     v0.h[2], w2
;         mov     v0.h[3], w3
;         mov     v0.h[4], w4
;         umov    w10, v0.h[2]
;         and     x12, x10, #0x1
;         mov     w5, w0
;         fmov    s0, w5
;         mov     v0.h[1], w1
;         mov     v0.h[2], w2
;         mov     v0.h[3], w3
;         mov     v0.h[4], w4
;         umov    w10, v0.h[3]
;         and     x11, x10, #0x1
;         fmov    s0, w0
;         mov     v0.h[1], w1
;         mov     v0.h[2], w2
;         mov     v0.h[3], w3
;         mov     v0.h[4], w4
;         umov    w10, v0.h[4]
;         and     x10, x10, #0x1
;         str     x14, [x9]
;         str     x13, [x9, #8]
;         str     x12, [x9, #16]
;         str     x11, [x9, #24]
;         str     x10, [x9, #32]
;         str     x8, [x9, #40]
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

; argument 1: <5 x i32> <i32 0, i32 -1, i32 -1, i32 0, i32 0>
; argument 2: <5 x i32> <i32 1, i32 1, i32 0, i32 1, i32 0>
;
; lane  type  expected    got
;    0    i1     false  false
;    1    i1     false   true  <-- wrong
;    2    i1     false  false
;    3    i1     false  false
;    4    i1     false  false
;
; Mismatch: lane 1 is wrong.
