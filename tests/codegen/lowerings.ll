; Plain operations that some target has no instruction for. The generated functions have them at many
; more types. With these, `dagsim rules --prove` finds a case for every rule in this folder's files.

define <16 x i8> @shift_bytes(<16 x i8> %a, <16 x i8> %b) {
  %r = shl <16 x i8> %a, %b
  ret <16 x i8> %r
}

define <8 x i16> @shift_words(<8 x i16> %a, <8 x i16> %b) {
  %r = shl <8 x i16> %a, %b
  ret <8 x i16> %r
}

define i8 @count_scalar(i8 %a) {
  %r = call i8 @llvm.ctpop.i8(i8 %a)
  ret i8 %r
}

define <8 x i16> @count_words(<8 x i16> %a) {
  %r = call <8 x i16> @llvm.ctpop.v8i16(<8 x i16> %a)
  ret <8 x i16> %r
}

define <16 x i8> @leading_zeros_of_bytes(<16 x i8> %a) {
  %r = call <16 x i8> @llvm.ctlz.v16i8(<16 x i8> %a, i1 false)
  ret <16 x i8> %r
}

define <2 x i64> @leading_zeros_of_quads(<2 x i64> %a) {
  %r = call <2 x i64> @llvm.ctlz.v2i64(<2 x i64> %a, i1 false)
  ret <2 x i64> %r
}

define <4 x i32> @trailing_zeros(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.cttz.v4i32(<4 x i32> %a, i1 false)
  ret <4 x i32> %r
}

define i32 @absolute(i32 %a) {
  %r = call i32 @llvm.abs.i32(i32 %a, i1 false)
  ret i32 %r
}

define i32 @saturated_sum(i32 %a, i32 %b) {
  %r = call i32 @llvm.sadd.sat.i32(i32 %a, i32 %b)
  ret i32 %r
}

define i16 @least_word(<8 x i16> %a) {
  %r = call i16 @llvm.vector.reduce.smin.v8i16(<8 x i16> %a)
  ret i16 %r
}

define i1 @parity_of_lanes(<5 x i1> %a) {
  %r = call i1 @llvm.vector.reduce.add.v5i1(<5 x i1> %a)
  ret i1 %r
}

define float @round_down(float %a) {
  %r = call float @llvm.floor.f32(float %a)
  ret float %r
}

define float @least_number(float %a, float %b) {
  %r = call float @llvm.minnum.f32(float %a, float %b)
  ret float %r
}

define float @least_or_nan(float %a, float %b) {
  %r = call float @llvm.minimum.f32(float %a, float %b)
  ret float %r
}

define half @int_to_half(i32 %a) {
  %r = sitofp i32 %a to half
  ret half %r
}

define half @wide_to_half(i128 %a) {
  %r = sitofp i128 %a to half
  ret half %r
}

define <2 x double> @bytes_to_doubles(<2 x i8> %a) {
  %r = sitofp <2 x i8> %a to <2 x double>
  ret <2 x double> %r
}

define i32 @half_to_unsigned(half %a) {
  %r = fptoui half %a to i32
  ret i32 %r
}

define i128 @half_to_wide(half %a) {
  %r = fptosi half %a to i128
  ret i128 %r
}

define half @double_to_half(double %a) {
  %r = fptrunc double %a to half
  ret half %r
}

define <2 x half> @doubles_to_halves(<2 x double> %a) {
  %r = fptrunc <2 x double> %a to <2 x half>
  ret <2 x half> %r
}

define i8 @saturate_to_byte(float %a) {
  %r = call i8 @llvm.fptosi.sat.i8.f32(float %a)
  ret i8 %r
}

define <2 x i64> @saturate_to_quads(<2 x float> %a) {
  %r = call <2 x i64> @llvm.fptosi.sat.v2i64.v2f32(<2 x float> %a)
  ret <2 x i64> %r
}
