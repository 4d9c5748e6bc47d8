; Error on sse4.1. To repeat it:
;   dagsim check examples/llc-22/crash-one-wide-lane.ll --mattr=sse4.1 --llc=llc-22 --function=f --inputs=1024 --seed=2212
; Reduced from function 3797 of `dagsim fuzz --seed=2212`.

define <1 x i128> @f(<1 x i128> %v12) {
entry:
  %v15 = add <1 x i128> %v12, %v12
  ret <1 x i128> %v15
}

; llc-22 crashes (Aborted): LLVM ERROR: Do not know how to scalarize the result of this operator!
