; Mismatch after opt-22 -passes=vector-combine. To repeat it:
;   dagsim tv examples/opt-22/disjoint-before-trunc.ll --mcpu=skylake-avx512 '--opt=opt-22 -passes=vector-combine' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/disjoint-before-trunc.ll --mcpu=skylake-avx512 '--opt=opt-22 -passes=vector-combine' --function=f --arg '<1 x i8> <i8 -2>' --arg '<1 x i8> <i8 -1>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <1 x i1> @f(<1 x i8> %a0, <1 x i8> %a1) {
entry:
  %v1 = trunc <1 x i8> %a0 to <1 x i1>
  %v2 = trunc <1 x i8> %a1 to <1 x i1>
  %v3 = or disjoint <1 x i1> %v1, %v2
  ret <1 x i1> %v3
}

; It becomes:
;
; define <1 x i1> @f(<1 x i8> %a0, <1 x i8> %a1) "target-cpu"="skylake-avx512" {
; entry:
;   %v3.inner = or disjoint <1 x i8> %a0, %a1
;   %v3 = trunc <1 x i8> %v3.inner to <1 x i1>
;   ret <1 x i1> %v3
; }

; argument 1: <1 x i8> <i8 -2>
; argument 2: <1 x i8> <i8 -1>
;
; lane  type  expected     got
;    0    i1      true  poison  <-- wrong
;
; Mismatch: lane 0 was true, and is now poison.
