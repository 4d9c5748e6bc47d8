; Operations for which other compilers call the runtime library are expanded in place.
; RUN: dagsim compile %s --mattr=sse2 | filecheck %s

; CHECK-LABEL: fma_float:
; CHECK:       mulsd
; CHECK-NOT:   call
; CHECK:       cvtsd2ss
define float @fma_float(float %a, float %b, float %c) {
  %r = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %r
}

; CHECK-LABEL: fma_double:
; CHECK-NOT:   call
define double @fma_double(double %a, double %b, double %c) {
  %r = call double @llvm.fma.f64(double %a, double %b, double %c)
  ret double %r
}

; CHECK-LABEL: frem_double:
; CHECK-NOT:   call
; CHECK:       retq
define double @frem_double(double %a, double %b) {
  %r = frem double %a, %b
  ret double %r
}

define <2 x float> @ldexp_float(<2 x float> %a, <2 x i32> %n) {
  %r = call <2 x float> @llvm.ldexp.v2f32.v2i32(<2 x float> %a, <2 x i32> %n)
  ret <2 x float> %r
}

; Signalling NaN, negative normal, both zeros and positive infinity.
define i1 @classes(double %a) {
  %r = call i1 @llvm.is.fpclass.f64(double %a, i32 617)
  ret i1 %r
}
