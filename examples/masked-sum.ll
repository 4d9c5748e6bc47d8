; One step of a tail-folded sum, as a vectoriser writes it. Its select folds away:
;   dagsim opt examples/masked-sum.ll --passes=instcombine --verify
define <4 x float> @sum_step(ptr %next, <4 x i1> %active, <4 x float> %sum) {
  %values = call <4 x float> @llvm.masked.load.v4f32.p0(ptr align 4 %next, <4 x i1> %active, <4 x float> poison)
  %added = fadd fast <4 x float> %values, %sum
  %kept = select fast <4 x i1> %active, <4 x float> %added, <4 x float> %sum
  ret <4 x float> %kept
}

; Here the select has no nsz, so the -0.0 that it stores must stay -0.0, whatever the attribute says:
;   dagsim opt examples/masked-sum.ll --passes=instcombine --verify --unsound select-negative-zero-attribute
define void @pad(ptr %from, ptr %to, <4 x i1> %active) "no-signed-zeros-fp-math"="true" {
  %values = call <4 x float> @llvm.masked.load.v4f32.p0(ptr align 4 %from, <4 x i1> %active, <4 x float> poison)
  %padded = select <4 x i1> %active, <4 x float> %values, <4 x float> splat (float -0.0)
  store <4 x float> %padded, ptr %to, align 4
  ret void
}
