; The combines see through target intrinsics.
; RUN: dagsim compile %s --mattr=avx2 | filecheck %s

; CHECK-LABEL: reversed_twice:
; CHECK-NOT:   vp
; CHECK:       retq
define <4 x float> @reversed_twice(<4 x float> %a) {
  %b = call <4 x float> @llvm.x86.avx.vpermilvar.ps(<4 x float> %a, <4 x i32> <i32 3, i32 2, i32 1, i32 0>)
  %r = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x float> %r
}

; CHECK-LABEL: shifted_out:
; CHECK:       vpxor
; CHECK-NEXT:  retq
define <4 x i32> @shifted_out(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.x86.sse2.psrli.d(<4 x i32> %a, i32 32)
  ret <4 x i32> %r
}

; CHECK-LABEL: choose_by_test:
; CHECK-NOT:   xor
; CHECK:       vptest
; CHECK-NOT:   set
; CHECK:       cmov
define i32 @choose_by_test(<2 x i64> %a, <2 x i64> %b, i32 %x, i32 %y) {
  %n = xor <2 x i64> %b, splat (i64 -1)
  %t = call i32 @llvm.x86.sse41.ptestz(<2 x i64> %a, <2 x i64> %n)
  %c = icmp eq i32 %t, 0
  %r = select i1 %c, i32 %x, i32 %y
  ret i32 %r
}

; Only the lanes that are picked matter, though the others are poison.
define <4 x float> @picks_around_poison(<4 x float> %a, <4 x i32> %control) {
  %low = shufflevector <4 x float> %a, <4 x float> poison, <4 x i32> <i32 1, i32 0, i32 poison, i32 poison>
  %within = and <4 x i32> %control, splat (i32 1)
  %r = call <4 x float> @llvm.x86.avx.vpermilvar.ps(<4 x float> %low, <4 x i32> %within)
  ret <4 x float> %r
}

; The control is constant, but only once known bits have shown it.
; CHECK-LABEL: control_found_late:
; CHECK-NOT:   vpshufb
; CHECK:       retq
define <16 x i8> @control_found_late(<16 x i8> %a, <16 x i8> %b) {
  %high = shl <16 x i8> %b, splat (i8 4)
  %control = and <16 x i8> %high, splat (i8 15)
  %r = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %a, <16 x i8> %control)
  ret <16 x i8> %r
}
