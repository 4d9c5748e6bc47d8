; Mismatch after opt-22 -passes=instcombine. To repeat it:
;   dagsim tv examples/opt-22/undef-lane-of-splat.ll '--opt=opt-22 -passes=instcombine' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/undef-lane-of-splat.ll '--opt=opt-22 -passes=instcombine' --function=f --arg '<2 x i1> <i1 true, i1 poison>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x i1> @f(<2 x i1> %v4) {
entry:
  %v5 = shufflevector <2 x i1> %v4, <2 x i1> zeroinitializer, <2 x i32> <i32 1, i32 1>
  %v7 = shufflevector <2 x i1> %v5, <2 x i1> undef, <2 x i32> <i32 3, i32 0>
  ret <2 x i1> %v7
}

; It becomes:
;
; define <2 x i1> @f(<2 x i1> %v4) {
; entry:
;   %v5 = shufflevector <2 x i1> %v4, <2 x i1> poison, <2 x i32> <i32 1, i32 1>
;   ret <2 x i1> %v5
; }

; argument 1: <2 x i1> <i1 true, i1 poison>
;
; lane  type  expected     got
;    0    i1     undef  poison  <-- wrong
;    1    i1    poison  poison
;
; Mismatch: lane 0 was undef, and is now poison.
