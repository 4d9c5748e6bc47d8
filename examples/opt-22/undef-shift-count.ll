; Mismatch after opt-22 -passes=instcombine. To repeat it:
;   dagsim tv examples/opt-22/undef-shift-count.ll --mcpu=x86-64-v4 '--opt=opt-22 -passes=instcombine' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/undef-shift-count.ll --mcpu=x86-64-v4 '--opt=opt-22 -passes=instcombine' --function=f --arg '<8 x i16> <i16 0, i16 0, i16 0, i16 0, i16 0, i16 0, i16 0, i16 0>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <8 x i16> @f(<8 x i16> %v4) {
entry:
  %v5 = call <8 x i16> @llvm.x86.avx512.psrav.w.128(<8 x i16> %v4, <8 x i16> <i16 0, i16 0, i16 0, i16 0, i16 0, i16 undef, i16 0, i16 0>)
  ret <8 x i16> %v5
}

declare <8 x i16> @llvm.x86.avx512.psrav.w.128(<8 x i16>, <8 x i16>)

; It becomes:
;
; define <8 x i16> @f(<8 x i16> %v4) "target-cpu"="x86-64-v4" {
; entry:
;   %v5 = ashr <8 x i16> %v4, <i16 0, i16 0, i16 0, i16 0, i16 0, i16 undef, i16 0, i16 0>
;   ret <8 x i16> %v5
; }

; argument 1: <8 x i16> <i16 0, i16 0, i16 0, i16 0, i16 0, i16 0, i16 0, i16 0>
;
; lane  type    expected         got
;    0   i16  0 (0x0000)  0 (0x0000)
;    1   i16  0 (0x0000)  0 (0x0000)
;    2   i16  0 (0x0000)  0 (0x0000)
;    3   i16  0 (0x0000)  0 (0x0000)
;    4   i16  0 (0x0000)  0 (0x0000)
;    5   i16       undef      poison  <-- wrong
;    6   i16  0 (0x0000)  0 (0x0000)
;    7   i16  0 (0x0000)  0 (0x0000)
;
; Mismatch: lane 5 was undef, and is now poison.
