; Seeds for `dagsim fuzz --from`: single operations on types that no target has.
; RUN: llc < %s

define half @wide_to_half(i200 %a) {
  %r = uitofp i200 %a to half
  ret half %r
}

define float @wide_to_float(i256 %a) {
  %r = sitofp i256 %a to float
  ret float %r
}

define i129 @double_to_wide(double %a) {
  %r = fptosi double %a to i129
  ret i129 %r
}

define <2 x half> @lanes_to_half(<2 x i33> %a) {
  %r = sitofp <2 x i33> %a to <2 x half>
  ret <2 x half> %r
}

define <3 x i17> @half_to_lanes(<3 x half> %a) {
  %r = fptoui <3 x half> %a to <3 x i17>
  ret <3 x i17> %r
}

define <2 x half> @double_to_half(<2 x double> %a) {
  %r = fptrunc <2 x double> %a to <2 x half>
  ret <2 x half> %r
}

define <2 x i48> @saturating_conversion(<2 x half> %a) {
  %r = call <2 x i48> @llvm.fptosi.sat(<2 x half> %a)
  ret <2 x i48> %r
}

define i129 @wide_saturating_conversion(float %a) {
  %r = call i129 @llvm.fptoui.sat(float %a)
  ret i129 %r
}

define i100 @fixed_product(i100 %a, i100 %b) {
  %r = call i100 @llvm.umul.fix.sat(i100 %a, i100 %b, i32 70)
  ret i100 %r
}

define <2 x i24> @signed_fixed_product(<2 x i24> %a, <2 x i24> %b) {
  %r = call <2 x i24> @llvm.smul.fix.sat(<2 x i24> %a, <2 x i24> %b, i32 5)
  ret <2 x i24> %r
}

define i96 @rounded_product(i96 %a, i96 %b) {
  %r = call i96 @llvm.smul.fix(i96 %a, i96 %b, i32 64)
  ret i96 %r
}

define <2 x i33> @saturating_shift(<2 x i33> %a, <2 x i33> %b) {
  %r = call <2 x i33> @llvm.sshl.sat(<2 x i33> %a, <2 x i33> %b)
  ret <2 x i33> %r
}

define i96 @carryless(i96 %a, i96 %b) {
  %r = call i96 @llvm.clmul(i96 %a, i96 %b)
  ret i96 %r
}

define <4 x i16> @carryless_lanes(<4 x i16> %a, <4 x i16> %b) {
  %r = call <4 x i16> @llvm.clmul(<4 x i16> %a, <4 x i16> %b)
  ret <4 x i16> %r
}

define <2 x i24> @funnel(<2 x i24> %a, <2 x i24> %b, <2 x i24> %c) {
  %r = call <2 x i24> @llvm.fshl(<2 x i24> %a, <2 x i24> %b, <2 x i24> %c)
  ret <2 x i24> %r
}

define <2 x i2> @three_way(<2 x i65> %a, <2 x i65> %b) {
  %r = call <2 x i2> @llvm.scmp(<2 x i65> %a, <2 x i65> %b)
  ret <2 x i2> %r
}

define i65 @zeros(i65 %a) {
  %r = call i65 @llvm.ctlz(i65 %a, i1 false)
  ret i65 %r
}

define <3 x i7> @limit(<3 x i7> %a, <3 x i7> %b) {
  %r = call <3 x i7> @llvm.sadd.sat(<3 x i7> %a, <3 x i7> %b)
  ret <3 x i7> %r
}

define half @fused(half %a, half %b, half %c) {
  %r = call half @llvm.fma(half %a, half %b, half %c)
  ret half %r
}

define <2 x half> @scale(<2 x half> %a, <2 x i32> %b) {
  %r = call <2 x half> @llvm.ldexp(<2 x half> %a, <2 x i32> %b)
  ret <2 x half> %r
}

define float @scale_far(float %a, i64 %b) {
  %r = call float @llvm.ldexp(float %a, i64 %b)
  ret float %r
}

define <3 x half> @least(<3 x half> %a, <3 x half> %b) {
  %r = call <3 x half> @llvm.minimumnum(<3 x half> %a, <3 x half> %b)
  ret <3 x half> %r
}

define <2 x double> @greatest(<2 x double> %a, <2 x double> %b) {
  %r = call <2 x double> @llvm.maximum(<2 x double> %a, <2 x double> %b)
  ret <2 x double> %r
}

define <2 x half> @nearest(<2 x half> %a) {
  %r = call <2 x half> @llvm.round(<2 x half> %a)
  ret <2 x half> %r
}

define <2 x i1> @classes(<2 x half> %a) {
  %r = call <2 x i1> @llvm.is.fpclass(<2 x half> %a, i32 99)
  ret <2 x i1> %r
}

define i7 @least_lane(<5 x i7> %a) {
  %r = call i7 @llvm.vector.reduce.smin(<5 x i7> %a)
  ret i7 %r
}

define half @greatest_lane(<3 x half> %a) {
  %r = call half @llvm.vector.reduce.fmaximum(<3 x half> %a)
  ret half %r
}

define <4 x i7> @packed(<4 x i7> %a, <4 x i1> %b, <4 x i7> %c) {
  %r = call <4 x i7> @llvm.experimental.vector.compress(<4 x i7> %a, <4 x i1> %b, <4 x i7> %c)
  ret <4 x i7> %r
}

define i8 @first_set(<5 x i1> %a) {
  %r = call i8 @llvm.experimental.cttz.elts(<5 x i1> %a, i1 false)
  ret i8 %r
}

define <5 x i1> @active(i7 %a, i7 %b) {
  %r = call <5 x i1> @llvm.get.active.lane.mask(i7 %a, i7 %b)
  ret <5 x i1> %r
}

define i128 @by_constant(i128 %a) {
  %r = udiv i128 %a, 7
  ret i128 %r
}

define <2 x i33> @remainder(<2 x i33> %a) {
  %r = srem <2 x i33> %a, <i33 6, i33 -4>
  ret <2 x i33> %r
}

define i200 @wide_shift(i200 %a, i200 %b) {
  %r = ashr i200 %a, %b
  ret i200 %r
}

define i129 @wide_quotient(i129 %a, i129 %b) {
  %r = sdiv i129 %a, %b
  ret i129 %r
}

define half @half_remainder(half %a, half %b) {
  %r = frem half %a, %b
  ret half %r
}

define <2 x i1> @overflow(<2 x i17> %a, <2 x i17> %b) {
  %both = call { <2 x i17>, <2 x i1> } @llvm.smul.with.overflow(<2 x i17> %a, <2 x i17> %b)
  %r = extractvalue { <2 x i17>, <2 x i1> } %both, 1
  ret <2 x i1> %r
}

define half @fraction(half %a) {
  %both = call { half, i32 } @llvm.frexp(half %a)
  %r = extractvalue { half, i32 } %both, 0
  ret half %r
}

define i4 @any_lane(<8 x i4> %a, i32 %b) {
  %r = extractelement <8 x i4> %a, i32 %b
  ret i4 %r
}

define <4 x i12> @into_any_lane(<4 x i12> %a, i12 %b, i32 %c) {
  %r = insertelement <4 x i12> %a, i12 %b, i32 %c
  ret <4 x i12> %r
}

define <4 x i12> @recut(<2 x i24> %a) {
  %b = add <2 x i24> %a, <i24 1, i24 2>
  %r = bitcast <2 x i24> %b to <4 x i12>
  ret <4 x i12> %r
}

define i12 @loaded_lane(ptr %p) {
  %a = load <4 x i12>, ptr %p, align 1
  %r = extractelement <4 x i12> %a, i32 2
  ret i12 %r
}

define <8 x i8> @loaded_bools(ptr %p) {
  %a = load <8 x i1>, ptr %p, align 1
  %r = sext <8 x i1> %a to <8 x i8>
  ret <8 x i8> %r
}
