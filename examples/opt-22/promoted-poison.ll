; Mismatch after opt-22 -passes=sroa. To repeat it:
;   dagsim tv examples/opt-22/promoted-poison.ll '--opt=opt-22 -passes=sroa' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/promoted-poison.ll '--opt=opt-22 -passes=sroa' --function=f --arg '<8 x i8> <i8 -1, i8 0, i8 1, i8 1, i8 0, i8 1, i8 poison, i8 2>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <8 x i8> @f(<8 x i8> %a0) {
entry:
  %v1 = alloca <32 x i8>, align 16
  store <8 x i8> %a0, ptr %v1, align 16
  store i32 0, ptr %v1, align 1
  %v3 = load <8 x i8>, ptr %v1, align 1
  ret <8 x i8> %v3
}

; It becomes:
;
; define <8 x i8> @f(<8 x i8> %a0) {
; entry:
;   %0 = bitcast <8 x i8> %a0 to <2 x i32>
;   %v1.sroa.0.0.vec.insert = insertelement <2 x i32> %0, i32 0, i32 0
;   %1 = bitcast <2 x i32> %v1.sroa.0.0.vec.insert to <8 x i8>
;   ret <8 x i8> %1
; }

; argument 1: <8 x i8> <i8 -1, i8 0, i8 1, i8 1, i8 0, i8 1, i8 poison, i8 2>
;
; lane  type  expected       got
;    0    i8  0 (0x00)  0 (0x00)
;    1    i8  0 (0x00)  0 (0x00)
;    2    i8  0 (0x00)  0 (0x00)
;    3    i8  0 (0x00)  0 (0x00)
;    4    i8  0 (0x00)    poison  <-- wrong
;    5    i8  1 (0x01)    poison  <-- wrong
;    6    i8    poison    poison
;    7    i8  2 (0x02)    poison  <-- wrong
;
; Mismatch: lane 4 was 0 (0x00), and is now poison.
