; Mismatch on neon. To repeat it:
;   dagsim check examples/llc-22/global-one-lane-deinterleave.ll --mattr=neon '--llc=llc-22 -global-isel' --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/global-one-lane-deinterleave.ll --mattr=neon '--llc=llc-22 -global-isel' --function=f --arg '<2 x i64> <i64 -1, i64 0>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <1 x i64> @f(<2 x i64> %v1) {
entry:
  %v2 = call { <1 x i64>, <1 x i64> } @llvm.vector.deinterleave2.v1i64.v2i64(<2 x i64> %v1)
  %v4 = extractvalue { <1 x i64>, <1 x i64> } %v2, 1
  ret <1 x i64> %v4
}

declare { <1 x i64>, <1 x i64> } @llvm.vector.deinterleave2.v1i64.v2i64(<2 x i64>)

;         .text
;         .globl  f                               // -- Begin function f
;         .p2align        2
;         .type   f,@function
; f:                                      // @f
; // %bb.0:                               // %entry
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
;         fmov    d0, x0
;         mov     x19, x8
;         mov     v0.d[1], x1
;         bl      f
;         str     d0, [x19]
;         ldp     x30, x19, [sp], #16             // 16-byte Folded Reload
;         ret
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         // -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <2 x i64> <i64 -1, i64 0>
;
; lane  type                expected                      got
;    0   i64  0 (0x0000000000000000)  -1 (0xffffffffffffffff)  <-- wrong
;
; Mismatch: lane 0 is wrong.
