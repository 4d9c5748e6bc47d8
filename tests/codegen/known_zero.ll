; RUN: dagsim compile %s --mattr=avx | filecheck %s
; RUN: dagsim compile %s --mattr=sse2 | filecheck %s --check-prefix=SSE2

; The extension is poison wherever the conversion is, so known bits may remove it.
; CHECK-LABEL: extended:
; CHECK-NEXT:  vcvttps2dq %xmm0, %xmm0
; CHECK-NEXT:  retq
define <4 x i32> @extended(<4 x float> %x) {
  %narrow = fptoui <4 x float> %x to <4 x i16>
  %r = zext <4 x i16> %narrow to <4 x i32>
  ret <4 x i32> %r
}

; The zeros of a shuffle are defined even beside poison. A pack must not supply them either.
; SSE2-LABEL: spread:
; SSE2-NEXT:  cvttps2dq
; SSE2-NEXT:  pand
; SSE2-NEXT:  retq
define <16 x i8> @spread(<4 x float> %x) {
  %bytes = fptoui <4 x float> %x to <4 x i8>
  %r = shufflevector <4 x i8> %bytes, <4 x i8> zeroinitializer, <16 x i32> <i32 0, i32 4, i32 4, i32 4, i32 1, i32 4, i32 4, i32 4, i32 2, i32 4, i32 4, i32 4, i32 3, i32 4, i32 4, i32 4>
  ret <16 x i8> %r
}

; CHECK-LABEL: never_poison:
; CHECK-NEXT:  vpsrlq $40, %xmm0, %xmm0
; CHECK-NEXT:  vpaddq
; CHECK-NEXT:  retq
define <4 x i32> @never_poison(<2 x i64> %x) {
  %top = lshr <2 x i64> %x, splat (i64 40)
  %sum = add <2 x i64> %top, splat (i64 5)
  %halves = bitcast <2 x i64> %sum to <4 x i32>
  %r = shufflevector <4 x i32> %halves, <4 x i32> zeroinitializer, <4 x i32> <i32 0, i32 4, i32 2, i32 4>
  ret <4 x i32> %r
}

; A count that is too large makes poison, about which known bits say nothing.
; CHECK-LABEL: after_variable_shift:
; CHECK:       vpand
define <8 x i16> @after_variable_shift(<4 x i32> %x, <4 x i32> %count) {
  %low = and <4 x i32> %x, splat (i32 255)
  %shifted = lshr <4 x i32> %low, %count
  %halves = bitcast <4 x i32> %shifted to <8 x i16>
  %r = shufflevector <8 x i16> %halves, <8 x i16> zeroinitializer, <8 x i32> <i32 0, i32 8, i32 2, i32 8, i32 4, i32 8, i32 6, i32 8>
  ret <8 x i16> %r
}

; CHECK-LABEL: zero_low_half:
; CHECK-NEXT:  vpand
; CHECK-NEXT:  vpsrad $3, %xmm0, %xmm0
; CHECK-NEXT:  retq
define <2 x i64> @zero_low_half(<2 x i64> %x) {
  %high = and <2 x i64> %x, splat (i64 -1099511627776)
  %r = ashr <2 x i64> %high, splat (i64 3)
  ret <2 x i64> %r
}

; CHECK-LABEL: zero_upper_lane:
; CHECK-NEXT:  vmovq %xmm0, %xmm0 # xmm0 = xmm0[0],zero
define <2 x i64> @zero_upper_lane(<2 x i64> %x) {
  %r = insertelement <2 x i64> %x, i64 0, i32 1
  ret <2 x i64> %r
}

; CHECK-LABEL: move_and_zero:
; CHECK-NEXT:  vinsertps {{.*}} # xmm0 = xmm0[0],xmm1[3],zero,xmm0[3]
define <4 x float> @move_and_zero(<4 x float> %x, <4 x float> %y) {
  %moved = shufflevector <4 x float> %x, <4 x float> %y, <4 x i32> <i32 0, i32 7, i32 2, i32 3>
  %r = insertelement <4 x float> %moved, float 0.0, i32 2
  ret <4 x float> %r
}

; CHECK-LABEL: zero_by_shifting:
; CHECK-NEXT:  vpsllq $32, %xmm0, %xmm0
define <4 x i32> @zero_by_shifting(<4 x i32> %x) {
  %r = shufflevector <4 x i32> %x, <4 x i32> zeroinitializer, <4 x i32> <i32 4, i32 0, i32 4, i32 2>
  ret <4 x i32> %r
}

; A mask, a byte shift and a shuffle are one mask with zeros.
; CHECK-LABEL: chain:
; CHECK-NEXT:  vpshufb
; CHECK-NEXT:  retq
define <4 x i32> @chain(<4 x i32> %x) {
  %masked = and <4 x i32> %x, splat (i32 16711935)
  %shifted = shl <4 x i32> %masked, splat (i32 8)
  %r = shufflevector <4 x i32> %shifted, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; The arm that is not chosen may be poison.
define <4 x i32> @poison_arm(<4 x float> %x, <4 x i32> %y) {
  %narrow = fptoui <4 x float> %x to <4 x i8>
  %wide = zext <4 x i8> %narrow to <4 x i32>
  %keep = icmp sgt <4 x i32> %y, zeroinitializer
  %chosen = select <4 x i1> %keep, <4 x i32> %wide, <4 x i32> zeroinitializer
  %r = and <4 x i32> %chosen, splat (i32 255)
  ret <4 x i32> %r
}

; An undef lane may hold anything, but a mask still clears it.
define <4 x i32> @masked_undef(<4 x float> %x) {
  %narrow = fptoui <4 x float> %x to <4 x i8>
  %wide = zext <4 x i8> %narrow to <4 x i32>
  %holed = shufflevector <4 x i32> %wide, <4 x i32> undef, <4 x i32> <i32 0, i32 5, i32 2, i32 3>
  %r = and <4 x i32> %holed, splat (i32 255)
  ret <4 x i32> %r
}

; Freezing pins one value for all users, and ends what was known.
define <4 x i32> @frozen(<4 x float> %x) {
  %narrow = fptosi <4 x float> %x to <4 x i8>
  %wide = sext <4 x i8> %narrow to <4 x i32>
  %pinned = freeze <4 x i32> %wide
  %r = sub <4 x i32> %pinned, %pinned
  ret <4 x i32> %r
}
