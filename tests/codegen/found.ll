; Functions that `dagsim fuzz` found to go wrong, reduced.
; RUN: dagsim compile %s --mattr=avx | filecheck %s

; A lowering for 128 bits must leave a wider node to be halved.
; CHECK-LABEL: wide_sign_extension:
; CHECK: vpmovsxdq
define <3 x i64> @wide_sign_extension(<3 x i32> %a) {
  %r = sext <3 x i32> %a to <3 x i64>
  ret <3 x i64> %r
}

; Zeros went back and forth between a constant operand and the mask.
define <2 x i32> @constant_with_zero_bytes(i128 %a) {
  %wide = insertelement <2 x i128> <i128 0, i128 1>, i128 %a, i32 0
  %narrow = trunc <2 x i128> %wide to <2 x i16>
  %r = zext <2 x i16> %narrow to <2 x i32>
  ret <2 x i32> %r
}

; Both halves need the whole count.
define <8 x i32> @wide_shift_by_splat(<8 x i32> %a, <8 x i32> %b) {
  %low = and <8 x i32> %b, splat (i32 31)
  %count = shufflevector <8 x i32> %low, <8 x i32> poison, <8 x i32> zeroinitializer
  %r = lshr <8 x i32> %a, %count
  ret <8 x i32> %r
}

; The constant lane is extended with undef bits, and its own bit still counts.
define <2 x i1> @partly_undef_constant(i1 %a) {
  %r = insertelement <2 x i1> zeroinitializer, i1 %a, i32 1
  ret <2 x i1> %r
}

; Only known zeros are read of lane 1, but another float there could make them poison.
define <4 x i8> @unread_lane_stays_defined(<2 x float> %a) {
  %splat = shufflevector <2 x float> %a, <2 x float> poison, <2 x i32> zeroinitializer
  %narrow = fptoui <2 x float> %splat to <2 x i8>
  %wide = zext <2 x i8> %narrow to <2 x i16>
  %bytes = bitcast <2 x i16> %wide to <4 x i8>
  %r = shufflevector <4 x i8> %bytes, <4 x i8> splat (i8 1), <4 x i32> <i32 4, i32 4, i32 3, i32 0>
  ret <4 x i8> %r
}
