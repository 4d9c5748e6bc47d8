; Mismatch after opt-22 -passes=slp-vectorizer. To repeat it:
;   dagsim tv examples/opt-22/slp-constant-on-left.ll --mcpu=bdver2 '--opt=opt-22 -passes=slp-vectorizer' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/slp-constant-on-left.ll --mcpu=bdver2 '--opt=opt-22 -passes=slp-vectorizer' --function=f --arg '<7 x i32> <i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0>' --arg 'i32 1' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <7 x i32> @f(<7 x i32> %v56, i32 %v32) {
entry:
  %v34 = mul i32 1, %v32
  %v40 = shl i32 0, 0
  %v57 = insertelement <7 x i32> %v56, i32 %v40, i32 1
  %v58 = insertelement <7 x i32> %v57, i32 %v34, i32 0
  ret <7 x i32> %v58
}

; It becomes:
;
; define <7 x i32> @f(<7 x i32> %v56, i32 %v32) "target-cpu"="bdver2" {
; entry:
;   %0 = insertelement <2 x i32> <i32 poison, i32 0>, i32 %v32, i32 0
;   %1 = shl <2 x i32> zeroinitializer, %0
;   %2 = shufflevector <2 x i32> %1, <2 x i32> poison, <7 x i32> <i32 0, i32 1, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
;   %v571 = shufflevector <7 x i32> %v56, <7 x i32> %2, <7 x i32> <i32 7, i32 8, i32 2, i32 3, i32 4, i32 5, i32 6>
;   ret <7 x i32> %v571
; }

; argument 1: <7 x i32> <i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0>
; argument 2: i32 1
;
; lane  type        expected             got
;    0   i32  1 (0x00000001)  0 (0x00000000)  <-- wrong
;    1   i32  0 (0x00000000)  0 (0x00000000)
;    2   i32  0 (0x00000000)  0 (0x00000000)
;    3   i32  0 (0x00000000)  0 (0x00000000)
;    4   i32  0 (0x00000000)  0 (0x00000000)
;    5   i32  0 (0x00000000)  0 (0x00000000)
;    6   i32  0 (0x00000000)  0 (0x00000000)
;
; Mismatch: lane 0 was 1 (0x00000001), and is now 0 (0x00000000).
