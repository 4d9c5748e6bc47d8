; Mismatch on neon. To repeat it:
;   dagsim check examples/llc-22/carryless-lanes.ll --mattr=neon --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/carryless-lanes.ll --mattr=neon --llc=llc-22 --function=f --arg '<2 x i64> <i64 -1, i64 0>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x i64> @f(<2 x i64> %v1) {
entry:
  %v2 = call <2 x i64> @llvm.clmul.v2i64(<2 x i64> %v1, <2 x i64> %v1)
  ret <2 x i64> %v2
}

declare <2 x i64> @llvm.clmul.v2i64(<2 x i64>, <2 x i64>)

;         .text
;         .globl  f                               // -- Begin function f
;         .p2align        2
;         .type   f,@function
; f:                                      // @f
; // %bb.0:                               // %entry
;         movi    v0.2d, #0000000000000000
;         ret
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         // -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <2 x i64> <i64 -1, i64 0>
;
; lane  type                                  expected                     got
;    0   i64  6148914691236517205 (0x5555555555555555)  0 (0x0000000000000000)  <-- wrong
;    1   i64                    0 (0x0000000000000000)  0 (0x0000000000000000)
;
; Mismatch: lane 0 is wrong.
