; Mismatch after opt-22 -passes=vector-combine. To repeat it:
;   dagsim tv examples/opt-22/undef-lane-of-cast.ll --mattr=sse2 '--opt=opt-22 -passes=vector-combine' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/undef-lane-of-cast.ll --mattr=sse2 '--opt=opt-22 -passes=vector-combine' --function=f --arg '<1 x i8> <i8 0>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <1 x i1> @f(<1 x i8> %a0) {
entry:
  %v1 = trunc <1 x i8> %a0 to <1 x i1>
  %v2 = shufflevector <1 x i1> %v1, <1 x i1> undef, <1 x i32> <i32 1>
  ret <1 x i1> %v2
}

; It becomes:
;
; define <1 x i1> @f(<1 x i8> %a0) "target-features"="+sse2" {
; entry:
;   ret <1 x i1> poison
; }

; argument 1: <1 x i8> <i8 0>
;
; lane  type  expected     got
;    0    i1     undef  poison  <-- wrong
;
; Mismatch: lane 0 was undef, and is now poison.
