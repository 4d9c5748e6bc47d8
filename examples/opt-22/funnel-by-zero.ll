; Mismatch after opt-22 -passes=instcombine. To repeat it:
;   dagsim tv examples/opt-22/funnel-by-zero.ll '--opt=opt-22 -passes=instcombine' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/funnel-by-zero.ll '--opt=opt-22 -passes=instcombine' --function=f --arg '<2 x i64> <i64 0, i64 0>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x i64> @f(<2 x i64> %v8) {
entry:
  %v9 = call <2 x i64> @llvm.fshl.v2i64(<2 x i64> <i64 0, i64 0>, <2 x i64> %v8, <2 x i64> <i64 38, i64 0>)
  ret <2 x i64> %v9
}

declare <2 x i64> @llvm.fshl.v2i64(<2 x i64>, <2 x i64>, <2 x i64>)

; It becomes:
;
; define <2 x i64> @f(<2 x i64> %v8) {
; entry:
;   %v9 = lshr <2 x i64> %v8, <i64 26, i64 64>
;   ret <2 x i64> %v9
; }

; argument 1: <2 x i64> <i64 0, i64 0>
;
; lane  type                expected                     got
;    0   i64  0 (0x0000000000000000)  0 (0x0000000000000000)
;    1   i64  0 (0x0000000000000000)                  poison  <-- wrong
;
; Mismatch: lane 1 was 0 (0x0000000000000000), and is now poison.
