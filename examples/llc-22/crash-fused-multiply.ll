; Error on neon. To repeat it:
;   dagsim check examples/llc-22/crash-fused-multiply.ll --mattr=neon --llc=llc-22 --function=f --inputs=1024 --seed=2212
; Reduced from function 1615 of `dagsim fuzz --seed=2212`.

define <3 x float> @f(<5 x float> %a0, <5 x float> %a1, <3 x float> %v5) {
entry:
  %v1 = fmul <5 x float> %a0, %a1
  %v4 = shufflevector <5 x float> %v1, <5 x float> zeroinitializer, <3 x i32> <i32 poison, i32 poison, i32 4>
  %v6 = fsub <3 x float> %v4, %v5
  ret <3 x float> %v6
}

; llc-22 crashes (Segmentation fault): PLEASE submit a bug report to https://github.com/llvm/llvm-project/issues/ and include the crash backtrace and instructions to reproduce the bug.
