; Code that is shorter than what the plain lowering of each operation would give.
; RUN: dagsim compile %s | filecheck %s --check-prefixes=SSE2
; RUN: dagsim compile %s --mattr=avx2 | filecheck %s --check-prefixes=AVX2
; RUN: dagsim compile %s --mattr=xop | filecheck %s --check-prefixes=XOP
; RUN: dagsim compile %s --mattr=neon | filecheck %s --check-prefixes=NEON

define <2 x i64> @times_two_powers(<2 x i64> %a) {
  %r = mul <2 x i64> %a, splat (i64 -24)
  ret <2 x i64> %r
}

; NEON-LABEL: times_twenty:
; NEON: shl
; NEON-NEXT: shl
; NEON-NEXT: add
; NEON-NEXT: ret
define <2 x i64> @times_twenty(<2 x i64> %a) {
  %r = mul <2 x i64> %a, splat (i64 20)
  ret <2 x i64> %r
}

; SSE2-LABEL: shifted_then_scaled:
; SSE2: pmullw
; SSE2-NEXT: ret
define <8 x i16> @shifted_then_scaled(<8 x i16> %a) {
  %s = shl <8 x i16> %a, splat (i16 3)
  %r = mul <8 x i16> %s, splat (i16 11)
  ret <8 x i16> %r
}

; SSE2-LABEL: negated_then_shifted:
; SSE2: pslld
; SSE2-NEXT: psubd
; SSE2-NEXT: ret
define <4 x i32> @negated_then_shifted(<4 x i32> %a, <4 x i32> %b) {
  %n = sub <4 x i32> zeroinitializer, %b
  %s = shl <4 x i32> %n, splat (i32 9)
  %r = add <4 x i32> %s, %a
  ret <4 x i32> %r
}

; SSE2-LABEL: biased_then_compared:
; SSE2: paddd
; SSE2-NEXT: pcmpgtd
; SSE2-NEXT: ret
define <4 x i32> @biased_then_compared(<4 x i32> %a) {
  %s = add <4 x i32> %a, splat (i32 -48)
  %c = icmp ugt <4 x i32> %s, splat (i32 9)
  %r = sext <4 x i1> %c to <4 x i32>
  ret <4 x i32> %r
}

; SSE2-LABEL: negated_sign:
; SSE2: psraw
; SSE2-NEXT: ret
define <8 x i16> @negated_sign(<8 x i16> %a) {
  %s = lshr <8 x i16> %a, splat (i16 15)
  %r = sub <8 x i16> zeroinitializer, %s
  ret <8 x i16> %r
}

; SSE2-LABEL: least_of_small:
; SSE2: psrlw
; SSE2-NEXT: psrlw
; SSE2-NEXT: pminsw
; SSE2-NEXT: ret
define <8 x i16> @least_of_small(<8 x i16> %a, <8 x i16> %b) {
  %x = lshr <8 x i16> %a, splat (i16 2)
  %y = lshr <8 x i16> %b, splat (i16 5)
  %r = call <8 x i16> @llvm.umin.v8i16(<8 x i16> %x, <8 x i16> %y)
  ret <8 x i16> %r
}

define i8 @greatest_byte(<4 x i8> %a) {
  %r = call i8 @llvm.vector.reduce.smax.v4i8(<4 x i8> %a)
  ret i8 %r
}

; NEON-LABEL: two_sums:
; NEON: add
; NEON-NEXT: addv
; NEON-NEXT: fmov
; NEON-NEXT: ret
define i32 @two_sums(<4 x i32> %a, <4 x i32> %b) {
  %x = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %a)
  %y = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %b)
  %r = add i32 %x, %y
  ret i32 %r
}

; AVX2-LABEL: sum_of_words:
; AVX2: vpmaddwd
; AVX2-NEXT: vpshufd
; AVX2-NEXT: vpaddd
; AVX2-NEXT: vpsrlq
; AVX2-NEXT: vpaddd
; AVX2-NEXT: vmovd
; AVX2-NEXT: ret
define i16 @sum_of_words(<8 x i16> %a) {
  %r = call i16 @llvm.vector.reduce.add.v8i16(<8 x i16> %a)
  ret i16 %r
}

; XOP-LABEL: sum_of_signed_words:
; XOP: vphaddwq
; XOP-NEXT: vmovq
; XOP-NEXT: ret
define i32 @sum_of_signed_words(<4 x i16> %a) {
  %x = sext <4 x i16> %a to <4 x i32>
  %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %x)
  ret i32 %r
}

; NEON-LABEL: parity_bytes:
; NEON: fmov
; NEON-NEXT: eor
; NEON-NEXT: eor
; NEON-NEXT: eor
; NEON-NEXT: ret
define i8 @parity_bytes(<8 x i8> %a) {
  %r = call i8 @llvm.vector.reduce.xor.v8i8(<8 x i8> %a)
  ret i8 %r
}

define i8 @any_of_four_bytes(<4 x i8> %a) {
  %r = call i8 @llvm.vector.reduce.or.v4i8(<4 x i8> %a)
  ret i8 %r
}

define <2 x double> @sign_of_negative(<2 x double> %a) {
  %r = call <2 x double> @llvm.copysign.v2f64(<2 x double> %a, <2 x double> <double -3.0, double -0.5>)
  ret <2 x double> %r
}

; XOP-LABEL: sign_passed_on:
; XOP: vpcmov
; XOP-NEXT: ret
define <2 x double> @sign_passed_on(<2 x double> %a, <2 x double> %b, <2 x double> %c) {
  %s = call <2 x double> @llvm.copysign.v2f64(<2 x double> %b, <2 x double> %c)
  %r = call <2 x double> @llvm.copysign.v2f64(<2 x double> %a, <2 x double> %s)
  ret <2 x double> %r
}

; SSE2-LABEL: add_where_less:
; SSE2: pcmpgtw
; SSE2-NEXT: pand
; SSE2-NEXT: paddw
; SSE2-NEXT: ret
define <8 x i16> @add_where_less(<8 x i16> %a, <8 x i16> %b, <8 x i16> %c) {
  %m = icmp sgt <8 x i16> %b, %a
  %s = add <8 x i16> %c, %a
  %r = select <8 x i1> %m, <8 x i16> %s, <8 x i16> %a
  ret <8 x i16> %r
}

define <8 x i16> @negate_unless_equal(<8 x i16> %a, <8 x i16> %b, <8 x i16> %c) {
  %m = icmp eq <8 x i16> %b, %c
  %n = sub <8 x i16> zeroinitializer, %a
  %r = select <8 x i1> %m, <8 x i16> %a, <8 x i16> %n
  ret <8 x i16> %r
}

; AVX2-LABEL: select_spelled_out:
; AVX2: vblendvps
; AVX2-NEXT: ret
define <4 x i32> @select_spelled_out(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %m = ashr <4 x i32> %c, splat (i32 31)
  %n = xor <4 x i32> %m, splat (i32 -1)
  %x = and <4 x i32> %m, %a
  %y = and <4 x i32> %b, %n
  %r = or <4 x i32> %y, %x
  ret <4 x i32> %r
}

define <8 x i16> @above_the_last_but_one(<8 x i16> %a) {
  %c = icmp sgt <8 x i16> %a, splat (i16 32766)
  %r = sext <8 x i1> %c to <8 x i16>
  ret <8 x i16> %r
}

; SSE2-LABEL: there_and_nearly_back:
; SSE2: psrld
; SSE2-NEXT: pand
; SSE2-NEXT: ret
define <4 x i32> @there_and_nearly_back(<4 x i32> %a) {
  %s = lshr <4 x i32> %a, <i32 9, i32 2, i32 17, i32 4>
  %r = shl <4 x i32> %s, <i32 8, i32 1, i32 16, i32 3>
  ret <4 x i32> %r
}

; SSE2-LABEL: one_where_equal:
; SSE2: pcmpeqw
; SSE2-NEXT: psrlw
; SSE2-NEXT: ret
; NEON-LABEL: one_where_equal:
; NEON: cmeq
; NEON-NEXT: ushr
; NEON-NEXT: ret
define <8 x i16> @one_where_equal(<8 x i16> %a, <8 x i16> %b) {
  %c = icmp eq <8 x i16> %a, %b
  %r = zext <8 x i1> %c to <8 x i16>
  ret <8 x i16> %r
}

; SSE2-LABEL: masked_bytes_shifted:
; SSE2: psrlw
; SSE2-NEXT: pand
; SSE2-NEXT: ret
define <16 x i8> @masked_bytes_shifted(<16 x i8> %a) {
  %x = and <16 x i8> %a, splat (i8 90)
  %r = lshr <16 x i8> %x, splat (i8 2)
  ret <16 x i8> %r
}

; NEON-LABEL: field_to_bottom:
; NEON: shl
; NEON-NEXT: ushr
; NEON-NEXT: ret
define <4 x i32> @field_to_bottom(<4 x i32> %a) {
  %x = and <4 x i32> %a, splat (i32 1048560)
  %r = lshr <4 x i32> %x, splat (i32 6)
  ret <4 x i32> %r
}

; SSE2-LABEL: field_from_top:
; SSE2: psraw
; SSE2-NEXT: psllw
; SSE2-NEXT: ret
define <8 x i16> @field_from_top(<8 x i16> %a) {
  %x = and <8 x i16> %a, splat (i16 -512)
  %r = ashr <8 x i16> %x, splat (i16 3)
  ret <8 x i16> %r
}

; SSE2-LABEL: field_to_top:
; SSE2: psrlw
; SSE2-NEXT: psllw
; SSE2-NEXT: ret
define <8 x i16> @field_to_top(<8 x i16> %a) {
  %x = and <8 x i16> %a, splat (i16 1016)
  %r = shl <8 x i16> %x, splat (i16 7)
  ret <8 x i16> %r
}

define <8 x i16> @middle_words(<8 x i32> %a) {
  %s = lshr <8 x i32> %a, splat (i32 5)
  %r = trunc <8 x i32> %s to <8 x i16>
  ret <8 x i16> %r
}

define i1 @low_bit_of_negation(i32 %a) {
  %n = sub i32 0, %a
  %r = trunc i32 %n to i1
  ret i1 %r
}

define <4 x float> @pairs_then_swapped(<4 x float> %a, <4 x float> %b) {
  %x = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 1, i32 0, i32 5, i32 4>
  %y = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 3, i32 3, i32 6, i32 6>
  %p = fmul <4 x float> %x, %y
  %r = shufflevector <4 x float> %p, <4 x float> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  ret <4 x float> %r
}

; NEON-LABEL: clear_third_lane:
; NEON: mov
; NEON-NEXT: ret
; XOP-LABEL: clear_third_lane:
; XOP: vinsertps
; XOP-NEXT: ret
define <4 x i32> @clear_third_lane(<4 x i32> %a) {
  %r = and <4 x i32> %a, <i32 -1, i32 -1, i32 0, i32 -1>
  ret <4 x i32> %r
}

; NEON-LABEL: short_vectors:
; NEON: add
; NEON-NEXT: shl
; NEON-NEXT: ret
define <2 x i16> @short_vectors(<2 x i16> %a, <2 x i16> %b) {
  %x = add <2 x i16> %a, %b
  %r = shl <2 x i16> %x, splat (i16 5)
  ret <2 x i16> %r
}

define <4 x i8> @short_vectors_shifted(<4 x i8> %a, <4 x i8> %b) {
  %x = ashr <4 x i8> %a, %b
  %r = lshr <4 x i8> %x, splat (i8 1)
  ret <4 x i8> %r
}

define <3 x i16> @three_lanes(<3 x i16> %a, <3 x i16> %b) {
  %r = xor <3 x i16> %a, %b
  ret <3 x i16> %r
}

define i4 @second_nibble(i16 %a) {
  %v = bitcast i16 %a to <4 x i4>
  %r = extractelement <4 x i4> %v, i32 1
  ret i4 %r
}

; AVX2-LABEL: bytes_by_flag:
; AVX2: cmpl
; AVX2-NEXT: sbbl
; AVX2-NEXT: vmovd
; AVX2-NEXT: vpshufd
; AVX2-NEXT: vpblendvb
; AVX2-NEXT: ret
define <16 x i8> @bytes_by_flag(i32 %a, <16 x i8> %b, <16 x i8> %c) {
  %m = icmp eq i32 %a, 0
  %r = select i1 %m, <16 x i8> %b, <16 x i8> %c
  ret <16 x i8> %r
}

; AVX2-LABEL: words_by_floats:
; AVX2: vcmppd $1
; AVX2-NEXT: vpshufd
; AVX2-NEXT: vpblendvb
; AVX2-NEXT: ret
define <8 x i16> @words_by_floats(double %a, double %b, <8 x i16> %c, <8 x i16> %d) {
  %m = fcmp olt double %a, %b
  %r = select i1 %m, <8 x i16> %c, <8 x i16> %d
  ret <8 x i16> %r
}

define <2 x i64> @quadwords_by_floats(float %a, float %b, <2 x i64> %c, <2 x i64> %d) {
  %m = fcmp une float %a, %b
  %r = select i1 %m, <2 x i64> %c, <2 x i64> %d
  ret <2 x i64> %r
}

; SSE2-LABEL: mask_of_one_lane:
; SSE2: cmpq
; SSE2-NEXT: sbbq
; SSE2-NEXT: ret
define <1 x i64> @mask_of_one_lane(<1 x i64> %a, <1 x i64> %b) {
  %m = icmp ugt <1 x i64> %a, %b
  %r = sext <1 x i1> %m to <1 x i64>
  ret <1 x i64> %r
}

define float @unless_odd(i32 %a, float %b, float %c) {
  %x = and i32 %a, 1
  %m = icmp eq i32 %x, 0
  %r = select i1 %m, float %b, float %c
  ret float %r
}

; SSE2-LABEL: bytes_in_order:
; SSE2: cmpb
; SSE2-NEXT: setb
; SSE2-NEXT: ret
define i1 @bytes_in_order(i8 %a, i8 %b) {
  %r = icmp ult i8 %a, %b
  ret i1 %r
}

; SSE2-LABEL: word_below:
; SSE2: cmpw
; SSE2-NEXT: setb
; SSE2-NEXT: ret
define i1 @word_below(i16 %a) {
  %r = icmp ult i16 %a, 40000
  ret i1 %r
}

; SSE2-LABEL: byte_to_quadword:
; SSE2: movsbq
; SSE2-NEXT: ret
define i64 @byte_to_quadword(i8 %a) {
  %r = sext i8 %a to i64
  ret i64 %r
}

; SSE2-LABEL: all_differ:
; SSE2: pcmpeqd
; SSE2-NEXT: movmskps
; SSE2-NEXT: testl
; SSE2-NEXT: sete
; SSE2-NEXT: ret
define i1 @all_differ(<4 x i32> %a, <4 x i32> %b) {
  %m = icmp ne <4 x i32> %a, %b
  %r = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %m)
  ret i1 %r
}

; AVX2-LABEL: any_negative:
; AVX2: vtestps
; AVX2-NEXT: setne
; AVX2-NEXT: ret
define i1 @any_negative(<4 x i32> %a) {
  %m = icmp slt <4 x i32> %a, zeroinitializer
  %r = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %m)
  ret i1 %r
}

define <8 x i16> @flags_to_lanes(i8 %a) {
  %m = bitcast i8 %a to <8 x i1>
  %r = sext <8 x i1> %m to <8 x i16>
  ret <8 x i16> %r
}

define <8 x i64> @sums_of_bytes(<8 x i8> %a, <8 x i8> %b) {
  %x = zext <8 x i8> %a to <8 x i64>
  %y = sext <8 x i8> %b to <8 x i64>
  %r = sub <8 x i64> %x, %y
  ret <8 x i64> %r
}

define <8 x i32> @long_products(<8 x i16> %a, <8 x i16> %b) {
  %x = zext <8 x i16> %a to <8 x i32>
  %y = zext <8 x i16> %b to <8 x i32>
  %r = mul <8 x i32> %x, %y
  ret <8 x i32> %r
}

define <4 x i64> @bytes_to_quadwords(<4 x i8> %a) {
  %r = zext <4 x i8> %a to <4 x i64>
  ret <4 x i64> %r
}

define <2 x i64> @one_lane_extended(<2 x i16> %a) {
  %x = shufflevector <2 x i16> %a, <2 x i16> poison, <2 x i32> <i32 0, i32 poison>
  %r = zext <2 x i16> %x to <2 x i64>
  ret <2 x i64> %r
}

; AVX2-LABEL: low_half_extended:
; AVX2: vpmovsxwq
; AVX2-NEXT: ret
define <2 x i64> @low_half_extended(<4 x i16> %a) {
  %x = sext <4 x i16> %a to <4 x i64>
  %y = freeze <4 x i64> %x
  %r = shufflevector <4 x i64> %y, <4 x i64> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i64> %r
}

; SSE2-LABEL: packed_as_they_are:
; SSE2: psrad
; SSE2-NEXT: psrad
; SSE2-NEXT: packssdw
; SSE2-NEXT: ret
define <8 x i16> @packed_as_they_are(<4 x i32> %a, <4 x i32> %b) {
  %x = ashr <4 x i32> %a, splat (i32 20)
  %y = ashr <4 x i32> %b, splat (i32 18)
  %p = bitcast <4 x i32> %x to <8 x i16>
  %q = bitcast <4 x i32> %y to <8 x i16>
  %r = shufflevector <8 x i16> %p, <8 x i16> %q, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14>
  ret <8 x i16> %r
}

; AVX2-LABEL: second_lane_as_double:
; AVX2: vpsrlq
; AVX2-NEXT: vcvtdq2pd
; AVX2-NEXT: ret
define double @second_lane_as_double(<4 x i32> %a) {
  %x = extractelement <4 x i32> %a, i32 1
  %r = sitofp i32 %x to double
  ret double %r
}

; SSE2-LABEL: float_bits_inserted:
; SSE2: movss
; SSE2-NEXT: ret
define <4 x i32> @float_bits_inserted(<4 x i32> %a, float %b) {
  %x = bitcast float %b to i32
  %r = insertelement <4 x i32> %a, i32 %x, i32 0
  ret <4 x i32> %r
}

; AVX2-LABEL: shift_or_clear:
; AVX2: vpsrlvd
; AVX2-NEXT: ret
define <4 x i32> @shift_or_clear(<4 x i32> %a, <4 x i32> %b) {
  %m = icmp ugt <4 x i32> %b, splat (i32 31)
  %s = lshr <4 x i32> %a, %b
  %r = select <4 x i1> %m, <4 x i32> zeroinitializer, <4 x i32> %s
  ret <4 x i32> %r
}

; AVX2-LABEL: shift_at_most_to_sign:
; AVX2: vpsravd
; AVX2-NEXT: ret
define <4 x i32> @shift_at_most_to_sign(<4 x i32> %a, <4 x i32> %b) {
  %n = call <4 x i32> @llvm.umin.v4i32(<4 x i32> %b, <4 x i32> splat (i32 31))
  %r = ashr <4 x i32> %a, %n
  ret <4 x i32> %r
}

; SSE2-LABEL: bytes_shifted_in_pairs:
; SSE2: pmullw
; SSE2-NEXT: pand
; SSE2-NEXT: ret
define <8 x i8> @bytes_shifted_in_pairs(<8 x i8> %a) {
  %r = shl <8 x i8> %a, <i8 2, i8 2, i8 5, i8 5, i8 0, i8 0, i8 1, i8 1>
  ret <8 x i8> %r
}

; SSE2-LABEL: bytes_halved:
; SSE2: pavgb
; SSE2-NEXT: pxor
; SSE2-NEXT: ret
define <16 x i8> @bytes_halved(<16 x i8> %a) {
  %r = ashr <16 x i8> %a, splat (i8 1)
  ret <16 x i8> %r
}

define <4 x i32> @dwords_shifted_apart(<4 x i32> %a) {
  %r = lshr <4 x i32> %a, <i32 0, i32 11, i32 3, i32 30>
  ret <4 x i32> %r
}

define <16 x i8> @bytes_rotated_apart(<16 x i8> %a, <16 x i8> %b) {
  %r = call <16 x i8> @llvm.fshr.v16i8(<16 x i8> %a, <16 x i8> %b, <16 x i8> <i8 0, i8 3, i8 9, i8 7, i8 2, i8 6, i8 1, i8 4, i8 5, i8 8, i8 3, i8 1, i8 0, i8 2, i8 7, i8 6>)
  ret <16 x i8> %r
}

define <8 x i16> @words_rotated_apart(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.fshr.v8i16(<8 x i16> %a, <8 x i16> %b, <8 x i16> <i16 0, i16 3, i16 19, i16 15, i16 8, i16 1, i16 16, i16 5>)
  ret <8 x i16> %r
}

define <4 x i32> @dwords_rotated_alike(<4 x i32> %a, <4 x i32> %b) {
  %n = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> zeroinitializer
  %r = call <4 x i32> @llvm.fshl.v4i32(<4 x i32> %a, <4 x i32> %a, <4 x i32> %n)
  ret <4 x i32> %r
}

; XOP-LABEL: ones_shifted:
; XOP: vpshld
; XOP-NEXT: ret
define <4 x i32> @ones_shifted(<4 x i32> %a) {
  %r = shl <4 x i32> splat (i32 3), %a
  ret <4 x i32> %r
}

define <2 x i64> @quadwords_below_positive(<2 x i64> %a) {
  %c = icmp slt <2 x i64> %a, splat (i64 5000000000)
  %r = sext <2 x i1> %c to <2 x i64>
  ret <2 x i64> %r
}

define <2 x i64> @quadwords_below_negative(<2 x i64> %a) {
  %c = icmp slt <2 x i64> %a, splat (i64 -5000000000)
  %r = sext <2 x i1> %c to <2 x i64>
  ret <2 x i64> %r
}

define <2 x i64> @quadwords_above_positive(<2 x i64> %a) {
  %c = icmp sgt <2 x i64> %a, splat (i64 5000000000)
  %r = sext <2 x i1> %c to <2 x i64>
  ret <2 x i64> %r
}

define <2 x i64> @quadwords_above_negative(<2 x i64> %a) {
  %c = icmp sgt <2 x i64> %a, splat (i64 -5000000000)
  %r = sext <2 x i1> %c to <2 x i64>
  ret <2 x i64> %r
}

define <2 x i64> @quadwords_under_small(<2 x i64> %a) {
  %c = icmp ult <2 x i64> %a, splat (i64 77)
  %r = sext <2 x i1> %c to <2 x i64>
  ret <2 x i64> %r
}

define <2 x i64> @quadwords_under_large(<2 x i64> %a) {
  %c = icmp ult <2 x i64> %a, splat (i64 -77)
  %r = sext <2 x i1> %c to <2 x i64>
  ret <2 x i64> %r
}

define <2 x i64> @quadwords_over_small(<2 x i64> %a) {
  %c = icmp ugt <2 x i64> %a, splat (i64 77)
  %r = sext <2 x i1> %c to <2 x i64>
  ret <2 x i64> %r
}

define <2 x i64> @quadwords_over_large(<2 x i64> %a) {
  %c = icmp ugt <2 x i64> %a, splat (i64 -77)
  %r = sext <2 x i1> %c to <2 x i64>
  ret <2 x i64> %r
}

; XOP-LABEL: multiple_of_twelve:
; XOP: vpmulld
; XOP-NEXT: vprotd
; XOP-NEXT: vpcomud
; XOP-NEXT: ret
define <4 x i32> @multiple_of_twelve(<4 x i32> %a) {
  %x = urem <4 x i32> %a, splat (i32 12)
  %c = icmp eq <4 x i32> %x, zeroinitializer
  %r = sext <4 x i1> %c to <4 x i32>
  ret <4 x i32> %r
}

define <8 x i32> @extended_then_added(<8 x i16> %a, <8 x i32> %b) {
  %x = zext <8 x i16> %a to <8 x i32>
  %r = add <8 x i32> %x, %b
  ret <8 x i32> %r
}

define <8 x i32> @logic_between_sums(<8 x i32> %a, <8 x i32> %b) {
  %x = add <8 x i32> %a, %b
  %y = xor <8 x i32> %x, %a
  %r = sub <8 x i32> %y, %b
  ret <8 x i32> %r
}

define <8 x i32> @logic_of_two_sums(<8 x i32> %a, <8 x i32> %b) {
  %x = add <8 x i32> %a, %b
  %y = sub <8 x i32> %a, %b
  %r = or <8 x i32> %x, %y
  ret <8 x i32> %r
}

; NEON-LABEL: two_constants:
; NEON: adrp
; NEON-NEXT: add
; NEON-NEXT: ldp
; NEON-NEXT: mul
; NEON-NEXT: eor
; NEON-NEXT: ret
define <4 x i32> @two_constants(<4 x i32> %a) {
  %x = mul <4 x i32> %a, <i32 3, i32 5, i32 7, i32 11>
  %r = xor <4 x i32> %x, <i32 1000, i32 2000, i32 3000, i32 4000>
  ret <4 x i32> %r
}

; SSE2-LABEL: no_needless_copy:
; SSE2: movaps
; SSE2-NEXT: pcmpgtd
; SSE2-NEXT: pand
; SSE2-NEXT: pandn
; SSE2-NEXT: por
; SSE2-NEXT: ret
define <4 x i32> @no_needless_copy(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.smin.v4i32(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

; AVX2-LABEL: some_lane_is_set:
; AVX2: setne
; AVX2-NOT: xor
; AVX2: ret
define i1 @some_lane_is_set(<4 x i32> %x) {
  %zero = icmp eq <4 x i32> %x, zeroinitializer
  %all = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %zero)
  %r = xor i1 %all, true
  ret i1 %r
}

; AVX2-LABEL: magnitude_of_quadwords:
; AVX2: vpsubq
; AVX2-NEXT: vblendvpd
define <4 x i64> @magnitude_of_quadwords(<4 x i64> %a) {
  %r = call <4 x i64> @llvm.abs.v4i64(<4 x i64> %a, i1 false)
  ret <4 x i64> %r
}

; SSE2-LABEL: bytes_to_dwords:
; SSE2-COUNT-2: punpck{{[lh]}}bw
; SSE2-NOT: punpck{{[lh]}}bw
; SSE2: ret
define <16 x i32> @bytes_to_dwords(<16 x i8> %a) {
  %r = zext <16 x i8> %a to <16 x i32>
  ret <16 x i32> %r
}

; The 128 bits that are broadcast have other lanes than the result.
define <8 x i1> @half_of_broadcast(<16 x float> %a, <8 x i64> %b, float %c) {
  %one = insertelement <16 x float> zeroinitializer, float %c, i32 0
  %both = shufflevector <16 x float> %one, <16 x float> poison, <16 x i32> <i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 0, i32 poison, i32 poison, i32 0, i32 poison, i32 poison>
  %mixed = shufflevector <16 x float> %a, <16 x float> %both, <16 x i32> <i32 poison, i32 poison, i32 poison, i32 poison, i32 10, i32 26, i32 poison, i32 poison, i32 poison, i32 poison, i32 13, i32 29, i32 poison, i32 poison, i32 poison, i32 poison>
  %wide = bitcast <16 x float> %mixed to <8 x i64>
  %r = icmp eq <8 x i64> %wide, %b
  ret <8 x i1> %r
}

define <8 x i32> @extended_with_gaps(<16 x i8> %a) {
  %some = shufflevector <16 x i8> %a, <16 x i8> poison, <8 x i32> <i32 3, i32 poison, i32 5, i32 poison, i32 poison, i32 poison, i32 poison, i32 6>
  %r = zext <8 x i8> %some to <8 x i32>
  ret <8 x i32> %r
}

define <4 x i1> @mask_shifted(<4 x i32> %a, <4 x i32> %b, <4 x i1> %count) {
  %differs = icmp ne <4 x i32> %a, %b
  %r = ashr <4 x i1> %differs, %count
  ret <4 x i1> %r
}

; XOP-LABEL: rotated_and_masked:
; XOP: vprotd
; XOP-NEXT: vpand
; XOP-NEXT: ret
define <4 x i32> @rotated_and_masked(<4 x i32> %a) {
  %up = shl <4 x i32> %a, splat (i32 9)
  %down = lshr <4 x i32> %a, splat (i32 23)
  %high = and <4 x i32> %up, splat (i32 61567)
  %low = and <4 x i32> %down, <i32 5, i32 -6, i32 1023, i32 0>
  %r = or <4 x i32> %high, %low
  ret <4 x i32> %r
}

; XOP-LABEL: rotated_as_in_c:
; XOP: vprotw
define <8 x i16> @rotated_as_in_c(<8 x i16> %a, <8 x i16> %n) {
  %back = sub <8 x i16> zeroinitializer, %n
  %left = and <8 x i16> %n, splat (i16 15)
  %right = and <8 x i16> %back, splat (i16 15)
  %up = shl <8 x i16> %a, %left
  %down = lshr <8 x i16> %a, %right
  %r = or <8 x i16> %up, %down
  ret <8 x i16> %r
}

; NEON-LABEL: clamped_in_two_tests:
; NEON: smax
; NEON: smin
define <8 x i16> @clamped_in_two_tests(<8 x i16> %a) {
  %raised = call <8 x i16> @llvm.smax.v8i16(<8 x i16> %a, <8 x i16> splat (i16 -20))
  %over = icmp sgt <8 x i16> %a, splat (i16 99)
  %r = select <8 x i1> %over, <8 x i16> splat (i16 99), <8 x i16> %raised
  ret <8 x i16> %r
}

; NEON-LABEL: clamped_at_sign:
; NEON: umin
define <16 x i8> @clamped_at_sign(<16 x i8> %a) {
  %negative = icmp slt <16 x i8> %a, zeroinitializer
  %r = select <16 x i1> %negative, <16 x i8> splat (i8 127), <16 x i8> %a
  ret <16 x i8> %r
}

; NEON-LABEL: implies:
; NEON-NOT: csel
; NEON: ret
define i1 @implies(i1 %a, i1 %b, i1 %c) {
  %either = select i1 %a, i1 %b, i1 true
  %r = select i1 %c, i1 false, i1 %either
  ret i1 %r
}

; NEON-LABEL: greatest_again:
; NEON: umax
; NEON-NOT: umax
; NEON: ret
define <8 x i16> @greatest_again(<8 x i16> %a, <8 x i16> %b) {
  %once = call <8 x i16> @llvm.umax.v8i16(<8 x i16> %a, <8 x i16> %b)
  %r = call <8 x i16> @llvm.umax.v8i16(<8 x i16> %a, <8 x i16> %once)
  ret <8 x i16> %r
}
