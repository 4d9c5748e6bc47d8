; Mismatch after opt-22 -passes=gvn. To repeat it:
;   dagsim tv examples/opt-22/forwarded-poison.ll '--opt=opt-22 -passes=gvn' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/forwarded-poison.ll '--opt=opt-22 -passes=gvn' --function=f --arg 'ptr @a0+52' --arg '<2 x i8> <i8 46, i8 poison>' --buffer a0=eff3d23bf0a82f82e32edbc06d8324d03a50a6d1333c127657686537c961153f29d196f7b2c1689bf14b68bc767650103d2848ee07b8967773ce1e14adf63b56 --seed 0
; Reduced from a function of `dagsim fuzz`.

define i8 @f(ptr %a0, <2 x i8> %a1) {
entry:
  store <2 x i8> %a1, ptr %a0, align 1
  %v13 = load i8, ptr %a0, align 1
  ret i8 %v13
}

; It becomes:
;
; define i8 @f(ptr %a0, <2 x i8> %a1) {
; entry:
;   store <2 x i8> %a1, ptr %a0, align 1
;   %0 = bitcast <2 x i8> %a1 to i16
;   %1 = trunc i16 %0 to i8
;   ret i8 %1
; }

; argument 1: ptr @a0+52
; argument 2: <2 x i8> <i8 46, i8 poison>
;
; lane  type   expected     got
;    0    i8  46 (0x2e)  poison  <-- wrong
;
; @a0, 64 bytes (?? is not wholly defined)
;     +48 expected  3d 28 48 ee 2e ?? 96 77 73 ce 1e 14 ad f6 3b 56
;              got  3d 28 48 ee 2e ?? 96 77 73 ce 1e 14 ad f6 3b 56
;
; Mismatch: lane 0 was 46 (0x2e), and is now poison.
