; Mismatch on neon. To repeat it:
;   dagsim check examples/llc-22/global-half-fma.ll --mattr=neon '--llc=llc-22 -O0' --function=f --inputs=65536 --seed=0
;   dagsim run examples/llc-22/global-half-fma.ll --mattr=neon '--llc=llc-22 -O0' --function=f --arg 'half 0xH5626' --arg 'half 0xH4600' --arg 'half 0xH0001' --seed 2
; Reduced from a function of `dagsim fuzz`.

define half @f(half %a, half %b, half %c) {
  %r = call half @llvm.fma.f16(half %a, half %b, half %c)
  ret half %r
}

declare half @llvm.fma.f16(half, half, half)

;         .text
;         .globl  f                               // -- Begin function f
;         .p2align        2
;         .type   f,@function
; f:                                      // @f
; // %bb.0:
;         fcvt    s0, h0
;         fcvt    s1, h1
;         fcvt    s2, h2
;         fmadd   s0, s0, s1, s2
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
;         sub     sp, sp, #32
;         str     x30, [sp, #16]                  // 8-byte Spill
;         str     x8, [sp]                        // 8-byte Spill
;                                         // implicit-def: $x8
;         mov     w10, w0
;         mov     w9, w1
;         mov     w8, w2
;         fmov    s0, w10
;         fmov    s1, w9
;         fmov    s2, w8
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

; argument 1: half 0xH5626
; argument 2: half 0xH4600
; argument 3: half 0xH0001
;
; lane  type        expected             got
;    0  half  590.5 (0x609d)  590.0 (0x609c)  <-- wrong
;
; Mismatch: lane 0 is wrong.
