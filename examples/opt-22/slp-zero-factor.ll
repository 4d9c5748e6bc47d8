; Mismatch after opt-22 -passes=slp-vectorizer. To repeat it:
;   dagsim tv examples/opt-22/slp-zero-factor.ll --mattr=ssse3 '--opt=opt-22 -passes=slp-vectorizer' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/slp-zero-factor.ll --mattr=ssse3 '--opt=opt-22 -passes=slp-vectorizer' --function=f --arg 'i16 0' --arg 'i16 1' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x i32> @f(i16 %v4, i16 %v3) {
entry:
  %v13 = ashr i16 %v3, 0
  %v14 = shl i16 %v13, 0
  %v15 = shl i16 %v14, 0
  %v16 = sext i16 %v15 to i32
  %v17 = mul i16 %v4, 0
  %v18 = shl i16 %v17, 0
  %v19 = shl i16 %v18, 0
  %v20 = sext i16 %v19 to i32
  %v21 = insertelement <2 x i32> zeroinitializer, i32 %v20, i32 0
  %v24 = insertelement <2 x i32> %v21, i32 %v16, i32 1
  ret <2 x i32> %v24
}

; It becomes:
;
; define <2 x i32> @f(i16 %v4, i16 %v3) "target-features"="+ssse3" {
; entry:
;   %0 = insertelement <2 x i16> poison, i16 %v4, i32 0
;   %1 = insertelement <2 x i16> %0, i16 %v3, i32 1
;   %2 = mul <2 x i16> %1, zeroinitializer
;   %3 = shl <2 x i16> %2, zeroinitializer
;   %4 = shl <2 x i16> %3, zeroinitializer
;   %5 = sext <2 x i16> %4 to <2 x i32>
;   ret <2 x i32> %5
; }

; argument 1: i16 0
; argument 2: i16 1
;
; lane  type        expected             got
;    0   i32  0 (0x00000000)  0 (0x00000000)
;    1   i32  1 (0x00000001)  0 (0x00000000)  <-- wrong
;
; Mismatch: lane 1 was 1 (0x00000001), and is now 0 (0x00000000).
