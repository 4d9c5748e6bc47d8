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

; The product is near the least normal number, so that scaling it back rounds a second time.
define double @fma_subnormal(i64 %x, i64 %y, i64 %z) {
  %x1 = and i64 %x, u0x801FFFFFFFFFFFFF
  %x2 = or i64 %x1, u0x2000000000000000
  %y1 = and i64 %y, u0x801FFFFFFFFFFFFF
  %y2 = or i64 %y1, u0x1FC0000000000000
  %z1 = and i64 %z, u0x800FFFFFFFFFFFFF
  %a = bitcast i64 %x2 to double
  %b = bitcast i64 %y2 to double
  %c = bitcast i64 %z1 to double
  %r = call double @llvm.fma.f64(double %a, double %b, double %c)
  ret double %r
}
