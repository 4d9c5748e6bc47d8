; Functions that `dagsim fuzz` or `dagsim rules --prove` found to go wrong, reduced.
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

; A rule takes the undef lane for 1, and so must the constant that it makes from this one.
define <2 x i1> @undef_in_a_splat(<2 x i64> %a) {
  %r = icmp ult <2 x i64> %a, <i64 undef, i64 1>
  ret <2 x i1> %r
}

; What an earlier block knows about the index holds only unless it is poison. The mask must stay.
define <2 x double> @index_from_another_block(i8 range(i8 0, 2) %i, <2 x double> %a, i1 %c) {
entry:
  br i1 %c, label %insert, label %done
insert:
  %r = insertelement <2 x double> %a, double 0.0, i8 %i
  ret <2 x double> %r
done:
  ret <2 x double> %a
}

define i32 @frozen_in_another_block(float %a, i1 %c) {
entry:
  %narrow = fptoui float %a to i8
  %wide = zext i8 %narrow to i32
  br i1 %c, label %mask, label %done
mask:
  %frozen = freeze i32 %wide
  %r = and i32 %frozen, 255
  ret i32 %r
done:
  ret i32 0
}

; One lane becomes a scalar, which has no saturating truncation.
define <1 x i8> @clamp_of_one_lane(<1 x i16> %a) {
  %above = call <1 x i16> @llvm.smax.v1i16(<1 x i16> %a, <1 x i16> zeroinitializer)
  %within = call <1 x i16> @llvm.smin.v1i16(<1 x i16> %above, <1 x i16> <i16 255>)
  %r = trunc <1 x i16> %within to <1 x i8>
  ret <1 x i8> %r
}

; Narrowing the operation and hoisting it again undid each other.
define <1 x i16> @truncated_logic(<1 x i31> %a, <1 x i31> %b) {
  %both = and <1 x i31> %a, %b
  %r = trunc <1 x i31> %both to <1 x i16>
  ret <1 x i16> %r
}

; The mask that cleared the lanes beside the byte was dropped, since the byte "fits".
define <16 x i8> @converted_byte_into_zeros(float %x) {
  %byte = fptoui float %x to i8
  %r = insertelement <16 x i8> zeroinitializer, i8 %byte, i32 0
  ret <16 x i8> %r
}

; Joining the halves of a shuffle gave that shuffle back, whose source fits no register.
define <4 x i256> @insert_into_four_long_lanes(<4 x i256> %a, i64 %index) {
  %r = insertelement <4 x i256> %a, i256 0, i64 %index
  ret <4 x i256> %r
}

; A mask that goes to another block is narrowed before its signs are taken.
define <2 x i32> @mask_of_long_lanes_between_blocks(<2 x i128> %a, <2 x i128> %b, <2 x i32> %x, i1 %skips) {
entry:
  %differs = icmp ne <2 x i128> %a, %b
  br i1 %skips, label %exit, label %other
other:
  br label %exit
exit:
  %on = phi <2 x i1> [ %differs, %entry ], [ <i1 true, i1 false>, %other ]
  %r = select <2 x i1> %on, <2 x i32> %x, <2 x i32> zeroinitializer
  ret <2 x i32> %r
}

; An undef bound was read as zero, and then kept for a comparison that it could make true.
define <2 x i1> @nothing_is_above_undef(<2 x i64> %x) {
  %above = icmp ugt <2 x i64> %x, undef
  ret <2 x i1> %above
}

; The poison in the mask outlived the zero that was to replace its lane.
define <4 x i16> @clear_a_lane_that_is_masked_by_poison(<4 x i16> %x) {
  %masked = and <4 x i16> %x, <i16 -32768, i16 -32768, i16 -32768, i16 poison>
  %r = shufflevector <4 x i16> %masked, <4 x i16> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 7>
  ret <4 x i16> %r
}

; The count of the poison lane was given to the other, since only zeros are read from that.
define <2 x i8> @count_of_a_poison_lane(<2 x i64> %x) {
  %shifted = shl <2 x i64> %x, <i64 64, i64 0>
  %words = trunc <2 x i64> %shifted to <2 x i32>
  %cleared = shl <2 x i32> %words, <i32 0, i32 31>
  %r = trunc <2 x i32> %cleared to <2 x i8>
  ret <2 x i8> %r
}

; The extensions read only half of their operands, and were made again for all the lanes.
define i16 @one_lane_of_a_product_of_words(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %product = mul <8 x i32> %x, %y
  %negative = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %product, <8 x i32> zeroinitializer)
  %words = trunc <8 x i32> %negative to <8 x i16>
  %first = shufflevector <8 x i16> %words, <8 x i16> poison, <1 x i32> zeroinitializer
  %r = extractelement <1 x i16> %first, i32 0
  ret i16 %r
}

; The way that spares a copy took the zero from the second register.
define <32 x i32> @zero_among_two_registers(<32 x i32> %a) {
  %r = shufflevector <32 x i32> %a, <32 x i32> zeroinitializer, <32 x i32> <
      i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison,
      i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 15,
      i32 poison, i32 poison, i32 poison, i32 7, i32 poison, i32 poison, i32 poison, i32 31,
      i32 poison, i32 poison, i32 poison, i32 32, i32 poison, i32 poison, i32 poison, i32 23>
  ret <32 x i32> %r
}

; The comparison was narrowed after it had become a mask of 64 bits.
define <1 x i64> @mask_of_one_extended_lane(<1 x i16> %a) {
  %wide = zext <1 x i16> %a to <1 x i64>
  %zero = icmp eq <1 x i64> %wide, zeroinitializer
  %mask = sext <1 x i1> %zero to <1 x i64>
  %r = call <1 x i64> @llvm.fshl.v1i64(<1 x i64> %mask, <1 x i64> %wide, <1 x i64> zeroinitializer)
  ret <1 x i64> %r
}
