; Mismatch after opt-22 -passes=slp-vectorizer. To repeat it:
;   dagsim tv examples/opt-22/slp-spreads-nsz.ll --mattr=sse4.1 '--opt=opt-22 -passes=slp-vectorizer' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/slp-spreads-nsz.ll --mattr=sse4.1 '--opt=opt-22 -passes=slp-vectorizer' --function=f --arg 'double 0.000000e+00' --arg 'double 1.000000e+00' --arg 'double 1.000000e+00' --arg 'double 1.000000e+00' --arg 'double -1.000000e+00' --arg 'double 0.000000e+00' --arg 'double -1.000000e+00' --arg 'double 0.000000e+00' --arg 'double 0.000000e+00' --arg 'double 0.000000e+00' --arg 'double 1.000000e+00' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <4 x float> @f(double %v24, double %v20, double %v16, double %v12, double %v10, double %v9, double %v8, double %v4, double %v3, double %v1, double %v2) {
entry:
  %v13 = fmul nsz double %v1, %v8
  %v14 = call double @llvm.maxnum.f64(double %v12, double %v13)
  %v15 = fptrunc double %v14 to float
  %v17 = fmul nsz double %v2, %v9
  %v18 = call double @llvm.maxnum.f64(double %v16, double %v17)
  %v19 = fptrunc double %v18 to float
  %v21 = fmul nsz double %v3, %v10
  %v22 = call double @llvm.maxnum.f64(double %v20, double %v21)
  %v23 = fptrunc double %v22 to float
  %v25 = call double @llvm.maxnum.f64(double %v24, double %v4)
  %v26 = fptrunc double %v25 to float
  %v27 = insertelement <4 x float> zeroinitializer, float %v15, i32 0
  %v28 = insertelement <4 x float> %v27, float %v19, i32 1
  %v29 = insertelement <4 x float> %v28, float %v23, i32 2
  %v30 = insertelement <4 x float> %v29, float %v26, i32 3
  ret <4 x float> %v30
}

declare double @llvm.maxnum.f64(double, double)

; It becomes:
;
; define <4 x float> @f(double %v24, double %v20, double %v16, double %v12, double %v10, double %v9, double %v8, double %v4, double %v3, double %v1, double %v2) "target-features"="+sse4.1" {
; entry:
;   %0 = insertelement <4 x double> poison, double %v1, i32 0
;   %1 = insertelement <4 x double> %0, double %v2, i32 1
;   %2 = insertelement <4 x double> %1, double %v3, i32 2
;   %3 = insertelement <4 x double> %2, double %v4, i32 3
;   %4 = insertelement <4 x double> <double poison, double poison, double poison, double 1.000000e+00>, double %v8, i32 0
;   %5 = insertelement <4 x double> %4, double %v9, i32 1
;   %6 = insertelement <4 x double> %5, double %v10, i32 2
;   %7 = fmul nsz <4 x double> %3, %6
;   %8 = insertelement <4 x double> poison, double %v12, i32 0
;   %9 = insertelement <4 x double> %8, double %v16, i32 1
;   %10 = insertelement <4 x double> %9, double %v20, i32 2
;   %11 = insertelement <4 x double> %10, double %v24, i32 3
;   %12 = call <4 x double> @llvm.maxnum.v4f64(<4 x double> %11, <4 x double> %7)
;   %13 = fptrunc <4 x double> %12 to <4 x float>
;   ret <4 x float> %13
; }

; argument 1: double 0.000000e+00
; argument 2: double 1.000000e+00
; argument 3: double 1.000000e+00
; argument 4: double 1.000000e+00
; argument 5: double -1.000000e+00
; argument 6: double 0.000000e+00
; argument 7: double -1.000000e+00
; argument 8: double 0.000000e+00
; argument 9: double 0.000000e+00
; argument 10: double 0.000000e+00
; argument 11: double 1.000000e+00
;
; lane   type          expected                got
;    0  float  1.0 (0x3f800000)   1.0 (0x3f800000)
;    1  float  1.0 (0x3f800000)   1.0 (0x3f800000)
;    2  float  1.0 (0x3f800000)   1.0 (0x3f800000)
;    3  float  0.0 (0x00000000)  -0.0 (0x80000000)  <-- wrong
;
; Mismatch: lane 3 was 0.0 (0x00000000), and is now -0.0 (0x80000000).
