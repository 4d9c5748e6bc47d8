; Shapes that tempt a back end into a wrong rewrite. Running them is the test.

; Two lanes are counted twice, and the other two not at all.
define i16 @sum_of_one_half(<4 x i16> %x) {
  %twice = shufflevector <4 x i16> %x, <4 x i16> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %pairs = add <4 x i16> %x, %twice
  %second = shufflevector <4 x i16> %pairs, <4 x i16> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
  %total = add <4 x i16> %pairs, %second
  %r = extractelement <4 x i16> %total, i32 0
  ret i16 %r
}

define <4 x i32> @masks_of_two_widths(<2 x i64> %wide, <4 x i32> %narrow) {
  %a = icmp slt <2 x i64> %wide, splat (i64 5)
  %b = icmp slt <4 x i32> %narrow, splat (i32 5)
  %wide.mask = sext <2 x i1> %a to <2 x i64>
  %mask = sext <4 x i1> %b to <4 x i32>
  %halves = bitcast <2 x i64> %wide.mask to <4 x i32>
  %r = shufflevector <4 x i32> %halves, <4 x i32> %mask, <4 x i32> <i32 0, i32 5, i32 6, i32 3>
  ret <4 x i32> %r
}

; The clamp is to fewer bits than the conversion saturates at.
define <8 x i8> @scaled_and_clamped(<8 x float> %x) {
  %scaled = fmul <8 x float> %x, splat (float 16.0)
  %whole = call <8 x i32> @llvm.fptosi.sat.v8i32.v8f32(<8 x float> %scaled)
  %floored = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %whole, <8 x i32> zeroinitializer)
  %clamped = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %floored, <8 x i32> splat (i32 255))
  %r = trunc <8 x i32> %clamped to <8 x i8>
  ret <8 x i8> %r
}

; Each lane is one more than a tie between floats, which a double would round to the tie.
define <4 x float> @rounded_once(<4 x i64> %x) {
  %top = shl <4 x i64> %x, splat (i64 40)
  %near.tie = or <4 x i64> %top, splat (i64 4611686293305294849)
  %r = uitofp <4 x i64> %near.tie to <4 x float>
  ret <4 x float> %r
}

define i32 @sum_of_one_variable_lane(i32 %x) {
  %lanes = insertelement <4 x i32> undef, i32 %x, i32 2
  %kept = and <4 x i32> %lanes, <i32 0, i32 0, i32 -1, i32 0>
  %raised = or <4 x i32> %kept, splat (i32 16)
  %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %raised)
  ret i32 %r
}

; A NaN on one side must not hide the other side's answer.
define <2 x i1> @either_above(<2 x double> %x, <2 x double> %y, <2 x double> %limit) {
  %a = fcmp ogt <2 x double> %x, %limit
  %b = fcmp ogt <2 x double> %y, %limit
  %r = or <2 x i1> %a, %b
  ret <2 x i1> %r
}

; Only the lowest bit of each lane counts.
define i1 @all_odd(<8 x i8> %x) {
  %odd = trunc <8 x i8> %x to <8 x i1>
  %r = call i1 @llvm.vector.reduce.umin.v8i1(<8 x i1> %odd)
  ret i1 %r
}

define <2 x i10> @rotations_of_odd_width(<2 x i10> %x) {
  %left = call <2 x i10> @llvm.fshl.v2i10(<2 x i10> %x, <2 x i10> %x, <2 x i10> splat (i10 3))
  %r = call <2 x i10> @llvm.fshr.v2i10(<2 x i10> %left, <2 x i10> %left, <2 x i10> splat (i10 18))
  ret <2 x i10> %r
}

; The arms differ by one wherever both are defined.
define <4 x i16> @arms_with_holes(<4 x i16> %x) {
  %small = icmp ult <4 x i16> %x, splat (i16 30000)
  %r = select <4 x i1> %small, <4 x i16> <i16 4, i16 70, i16 8, i16 50>, <4 x i16> <i16 5, i16 poison, i16 9, i16 undef>
  ret <4 x i16> %r
}

; The least integer is a multiple of every power of two.
define <4 x i1> @multiples(<4 x i8> %x) {
  %top = and <4 x i8> %x, splat (i8 -31)
  %rest = srem <4 x i8> %top, <i8 -128, i8 3, i8 32, i8 6>
  %r = icmp ne <4 x i8> %rest, zeroinitializer
  ret <4 x i1> %r
}

define <8 x i16> @cleared_padding(<3 x i16> %x) {
  %padded = shufflevector <3 x i16> %x, <3 x i16> undef, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 3, i32 3>
  %r = and <8 x i16> %padded, <i16 7, i16 7, i16 7, i16 0, i16 0, i16 0, i16 0, i16 0>
  ret <8 x i16> %r
}

define <8 x i16> @zeros_over_poison(<8 x i16> %x) {
  %shifted = lshr <8 x i16> %x, <i16 1, i16 poison, i16 1, i16 1, i16 16, i16 1, i16 1, i16 1>
  %first = insertelement <8 x i16> %shifted, i16 0, i32 1
  %r = insertelement <8 x i16> %first, i16 0, i32 4
  ret <8 x i16> %r
}

; The second lane always overflows.
define <2 x i64> @zero_over_overflow(<2 x i64> %x) {
  %large = or <2 x i64> %x, <i64 0, i64 -2>
  %doubled = shl nuw <2 x i64> %large, splat (i64 1)
  %r = insertelement <2 x i64> %doubled, i64 0, i32 1
  ret <2 x i64> %r
}

; One defined lane fits many strides.
define <4 x i16> @lone_lane_extended(<16 x i8> %x) {
  %picked = shufflevector <16 x i8> %x, <16 x i8> poison, <4 x i32> <i32 poison, i32 11, i32 poison, i32 poison>
  %r = zext <4 x i8> %picked to <4 x i16>
  ret <4 x i16> %r
}
