; Mismatch after opt-22 -passes=slp-vectorizer. To repeat it:
;   dagsim tv examples/opt-22/slp-keeps-nuw.ll --mcpu=x86-64-v4 '--opt=opt-22 -passes=slp-vectorizer' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/slp-keeps-nuw.ll --mcpu=x86-64-v4 '--opt=opt-22 -passes=slp-vectorizer' --function=f --arg 'i32 0' --arg 'i32 0' --arg 'i32 0' --arg 'i32 0' --arg 'i32 -2147483648' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <6 x i32> @f(i32 %a1, i32 %a2, i32 %v14, i32 %v13, i32 %v11) {
entry:
  %v19 = sub i32 %v11, 1
  %v20 = add i32 %v19, %v19
  %v21 = add nuw i32 %a1, 0
  %v22 = add i32 %v21, %v21
  %v23 = add nuw i32 %v13, %a2
  %v24 = add i32 %v23, %v23
  %v25 = xor i32 %v14, 1
  %v26 = add i32 %v25, %v25
  %v30 = insertelement <6 x i32> zeroinitializer, i32 %v20, i32 0
  %v33 = insertelement <6 x i32> %v30, i32 %v22, i32 1
  %v34 = insertelement <6 x i32> %v33, i32 %v24, i32 4
  %v35 = insertelement <6 x i32> %v34, i32 %v26, i32 5
  ret <6 x i32> %v35
}

; It becomes:
;
; define <6 x i32> @f(i32 %a1, i32 %a2, i32 %v14, i32 %v13, i32 %v11) "target-cpu"="x86-64-v4" {
; entry:
;   %0 = insertelement <4 x i32> poison, i32 %v11, i32 0
;   %1 = insertelement <4 x i32> %0, i32 %a1, i32 1
;   %2 = insertelement <4 x i32> %1, i32 %v13, i32 2
;   %3 = insertelement <4 x i32> %2, i32 %v14, i32 3
;   %4 = insertelement <4 x i32> <i32 -1, i32 0, i32 poison, i32 1>, i32 %a2, i32 2
;   %5 = add nuw <4 x i32> %3, %4
;   %6 = xor <4 x i32> %3, %4
;   %7 = shufflevector <4 x i32> %5, <4 x i32> %6, <4 x i32> <i32 0, i32 1, i32 2, i32 7>
;   %8 = add <4 x i32> %7, %7
;   %9 = shufflevector <4 x i32> %8, <4 x i32> poison, <6 x i32> <i32 0, i32 1, i32 poison, i32 poison, i32 2, i32 3>
;   %v351 = shufflevector <6 x i32> zeroinitializer, <6 x i32> %9, <6 x i32> <i32 6, i32 7, i32 2, i32 3, i32 10, i32 11>
;   ret <6 x i32> %v351
; }

; argument 1: i32 0
; argument 2: i32 0
; argument 3: i32 0
; argument 4: i32 0
; argument 5: i32 -2147483648
;
; lane  type         expected             got
;    0   i32  -2 (0xfffffffe)          poison  <-- wrong
;    1   i32   0 (0x00000000)  0 (0x00000000)
;    2   i32   0 (0x00000000)  0 (0x00000000)
;    3   i32   0 (0x00000000)  0 (0x00000000)
;    4   i32   0 (0x00000000)  0 (0x00000000)
;    5   i32   2 (0x00000002)  2 (0x00000002)
;
; Mismatch: lane 0 was -2 (0xfffffffe), and is now poison.
