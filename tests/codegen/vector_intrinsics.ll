; RUN: dagsim compile %s --mattr=ssse3 | filecheck %s

; CHECK-LABEL: splice:
; CHECK:       palignr $10
define <8 x i16> @splice(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.vector.splice.v8i16(<8 x i16> %a, <8 x i16> %b, i32 -3)
  ret <8 x i16> %r
}

define <12 x i8> @swap_red_and_blue(<12 x i8> %pixels) {
  %planes = call { <4 x i8>, <4 x i8>, <4 x i8> } @llvm.vector.deinterleave3.v12i8(<12 x i8> %pixels)
  %red = extractvalue { <4 x i8>, <4 x i8>, <4 x i8> } %planes, 0
  %green = extractvalue { <4 x i8>, <4 x i8>, <4 x i8> } %planes, 1
  %blue = extractvalue { <4 x i8>, <4 x i8>, <4 x i8> } %planes, 2
  %r = call <12 x i8> @llvm.vector.interleave3.v12i8(<4 x i8> %blue, <4 x i8> %green, <4 x i8> %red)
  ret <12 x i8> %r
}

define <4 x float> @canonical(<4 x float> %a) {
  %r = call <4 x float> @llvm.canonicalize.v4f32(<4 x float> %a)
  ret <4 x float> %r
}

define ptr @align_down(ptr %p) {
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -16)
  ret ptr %r
}

; Its lanes arrive partly in registers and partly on the stack.
define half @last_of_eleven(<11 x half> %a) {
  %r = extractelement <11 x half> %a, i32 10
  ret half %r
}
