; RUN: dagsim compile %s --mattr=avx2 | filecheck %s

; CHECK-LABEL: logic:
; CHECK-NEXT:  vpor %xmm1, %xmm0, %xmm0
; CHECK-NEXT:  retq
define <4 x i32> @logic(<4 x i32> %x, <4 x i32> %y, <4 x i32> %z) {
  %not.x = xor <4 x i32> %x, splat (i32 -1)
  %not.y = xor <4 x i32> %y, splat (i32 -1)
  %neither = and <4 x i32> %not.x, %not.y
  %either = xor <4 x i32> %neither, splat (i32 -1)
  %more = or <4 x i32> %either, %z
  %r = and <4 x i32> %either, %more
  ret <4 x i32> %r
}

; CHECK-LABEL: constants_meet:
; CHECK-NEXT:  vmovdqa
; CHECK-NEXT:  vpsubw
; CHECK-NEXT:  vpsubw
; CHECK-NEXT:  retq
define <8 x i16> @constants_meet(<8 x i16> %x, <8 x i16> %y) {
  %a = sub <8 x i16> %x, splat (i16 3)
  %b = add <8 x i16> %y, splat (i16 10)
  %sum = add <8 x i16> %a, %b
  %r = xor <8 x i16> %sum, splat (i16 -1)
  ret <8 x i16> %r
}

; CHECK-LABEL: shifts_meet:
; CHECK-NEXT:  vpsrlvd
; CHECK-NEXT:  vpand
; CHECK-NEXT:  retq
define <4 x i32> @shifts_meet(<4 x i32> %x) {
  %a = lshr <4 x i32> %x, <i32 1, i32 20, i32 3, i32 4>
  %b = lshr <4 x i32> %a, <i32 1, i32 20, i32 1, i32 2>
  %up = shl <4 x i32> %b, splat (i32 5)
  %r = lshr <4 x i32> %up, splat (i32 5)
  ret <4 x i32> %r
}

; CHECK-LABEL: all_poison:
; CHECK-NEXT:  retq
define <2 x i64> @all_poison(<2 x i64> %x, <2 x i64> %y) {
  %bad = shl <2 x i64> %y, <i64 64, i64 99>
  %sum = add <2 x i64> %bad, %y
  %r = shufflevector <2 x i64> %x, <2 x i64> %sum, <2 x i32> <i32 0, i32 3>
  ret <2 x i64> %r
}

; CHECK-LABEL: involutions:
; CHECK-NEXT:  retq
define <4 x i32> @involutions(<4 x i32> %x) {
  %a = call <4 x i32> @llvm.bswap.v4i32(<4 x i32> %x)
  %b = call <4 x i32> @llvm.bswap.v4i32(<4 x i32> %a)
  %c = call <4 x i32> @llvm.fshl.v4i32(<4 x i32> %b, <4 x i32> %b, <4 x i32> splat (i32 9))
  %r = call <4 x i32> @llvm.fshl.v4i32(<4 x i32> %c, <4 x i32> %c, <4 x i32> splat (i32 23))
  ret <4 x i32> %r
}

; CHECK-LABEL: small_values:
; CHECK-NOT:   vpabs
; CHECK-NOT:   vpmin
; CHECK-NOT:   vpaddus
; CHECK:       retq
define <8 x i16> @small_values(<8 x i16> %x, <8 x i16> %y) {
  %a = lshr <8 x i16> %x, splat (i16 9)
  %b = lshr <8 x i16> %y, splat (i16 9)
  %size = call <8 x i16> @llvm.abs.v8i16(<8 x i16> %a, i1 false)
  %least = call <8 x i16> @llvm.smin.v8i16(<8 x i16> %size, <8 x i16> splat (i16 200))
  %sum = call <8 x i16> @llvm.uadd.sat.v8i16(<8 x i16> %least, <8 x i16> %b)
  %half = sdiv <8 x i16> %sum, splat (i16 2)
  %below = icmp ult <8 x i16> %half, %b
  %one = zext <8 x i1> %below to <8 x i16>
  %r = add <8 x i16> %half, %one
  ret <8 x i16> %r
}

; CHECK-LABEL: float_identities:
; CHECK-NEXT:  vandps
; CHECK-NEXT:  vsubps
; CHECK-NEXT:  vmulps
; CHECK-NEXT:  retq
define <4 x float> @float_identities(<4 x float> %x, <4 x float> %y) {
  %wide = fpext <4 x float> %x to <4 x double>
  %same = fptrunc <4 x double> %wide to <4 x float>
  %negative = fneg <4 x float> %same
  %size = call <4 x float> @llvm.fabs.v4f32(<4 x float> %negative)
  %minus.y = fneg <4 x float> %y
  %difference = fadd <4 x float> %size, %minus.y
  %r = fdiv <4 x float> %difference, splat (float 8.0)
  ret <4 x float> %r
}

; CHECK-LABEL: same_condition:
; CHECK-NEXT:  vpcmpeqd %xmm1, %xmm0
; CHECK-NEXT:  vblendvps
; CHECK-NEXT:  retq
define <4 x i32> @same_condition(<4 x i32> %x, <4 x i32> %y, <4 x i32> %a, <4 x i32> %b) {
  %difference = sub <4 x i32> %x, %y
  %equal = icmp eq <4 x i32> %difference, zeroinitializer
  %differs = xor <4 x i1> %equal, splat (i1 true)
  %inner = select <4 x i1> %differs, <4 x i32> %a, <4 x i32> %x
  %r = select <4 x i1> %differs, <4 x i32> %inner, <4 x i32> %b
  ret <4 x i32> %r
}

; CHECK-LABEL: narrow_compare:
; CHECK-NEXT:  vpcmpgtw
; CHECK-NEXT:  retq
define <8 x i16> @narrow_compare(<8 x i16> %x, <8 x i16> %y) {
  %a = sext <8 x i16> %x to <8 x i32>
  %b = sext <8 x i16> %y to <8 x i32>
  %at.most = icmp sle <8 x i32> %a, %b
  %above = xor <8 x i1> %at.most, splat (i1 true)
  %r = sext <8 x i1> %above to <8 x i16>
  ret <8 x i16> %r
}

define i32 @scalar_booleans(i32 %x, i32 %y, i1 %flag) {
  %less = icmp ult i32 %x, %y
  %both = select i1 %flag, i1 %less, i1 false
  %wide = zext i1 %both to i8
  %again = icmp ne i8 %wide, 0
  %r = select i1 %again, i32 -1, i32 0
  ret i32 %r
}

define <4 x i32> @sign_select(<4 x i32> %x, <4 x i32> %a, <4 x i32> %b, <2 x i64> %wide) {
  %positive = icmp sgt <4 x i32> %x, splat (i32 -1)
  %chosen = select <4 x i1> %positive, <4 x i32> %a, <4 x i32> %b
  %negative = icmp slt <4 x i32> %a, zeroinitializer
  %r = select <4 x i1> %negative, <4 x i32> %chosen, <4 x i32> zeroinitializer
  ret <4 x i32> %r
}

; CHECK-LABEL: divisible:
; CHECK-NEXT:  vpmulld
; CHECK-NOT:   vpmul
; CHECK:       retq
define <4 x i1> @divisible(<4 x i32> %x) {
  %rest = srem <4 x i32> %x, <i32 10, i32 -16, i32 7, i32 1>
  %r = icmp eq <4 x i32> %rest, zeroinitializer
  ret <4 x i1> %r
}

define <16 x i1> @not_divisible(<16 x i8> %x) {
  %rest = urem <16 x i8> %x, splat (i8 12)
  %r = icmp ne <16 x i8> %rest, zeroinitializer
  ret <16 x i1> %r
}

; CHECK-LABEL: divide_by_shifted:
; CHECK-NOT:   divl
; CHECK:       retq
define <4 x i32> @divide_by_shifted(<4 x i32> %x, <4 x i32> %y) {
  %count = and <4 x i32> %y, splat (i32 15)
  %power = shl <4 x i32> splat (i32 4), %count
  %r = udiv <4 x i32> %x, %power
  ret <4 x i32> %r
}

define <16 x i8> @divide_by_each(<16 x i8> %x) {
  %r = sdiv <16 x i8> %x, <i8 1, i8 -2, i8 3, i8 -128, i8 127, i8 7, i8 -7, i8 64, i8 2, i8 5, i8 -3, i8 100, i8 14, i8 19, i8 -127, i8 4>
  ret <16 x i8> %r
}

; CHECK-LABEL: odd_logic:
; CHECK-NOT:   xmm
; CHECK:       retq
define i20 @odd_logic(i20 %x, i20 %y) {
  %a = bitcast i20 %x to <4 x i5>
  %b = bitcast i20 %y to <4 x i5>
  %both = and <4 x i5> %a, %b
  %r = bitcast <4 x i5> %both to i20
  ret i20 %r
}

define <4 x i16> @unpack(i16 %x, <4 x i8> %y) {
  %flags = bitcast i16 %x to <16 x i1>
  %some = shufflevector <16 x i1> %flags, <16 x i1> poison, <4 x i32> <i32 0, i32 7, i32 8, i32 15>
  %wide = zext <4 x i8> %y to <4 x i16>
  %up = shl <4 x i16> %wide, splat (i16 8)
  %signed = ashr <4 x i16> %up, splat (i16 8)
  %r = select <4 x i1> %some, <4 x i16> %signed, <4 x i16> splat (i16 9)
  ret <4 x i16> %r
}

define <4 x double> @small_to_double(<4 x i16> %x) {
  %wide = sext <4 x i16> %x to <4 x i64>
  %r = sitofp <4 x i64> %wide to <4 x double>
  ret <4 x double> %r
}

; CHECK-LABEL: one_lane_matters:
; CHECK-NOT:   ymm
; CHECK:       retq
define i32 @one_lane_matters(ptr %p, <8 x i32> %y) {
  %x = load <8 x i32>, ptr %p
  %shifted = shl <8 x i32> %x, <i32 1, i32 3, i32 5, i32 1, i32 1, i32 2, i32 1, i32 1>
  %high = shl <8 x i32> %y, splat (i32 16)
  %sum = add <8 x i32> %shifted, %high
  %lane = extractelement <8 x i32> %sum, i32 1
  %r = and i32 %lane, 4095
  ret i32 %r
}

define float @index_found_late(<4 x i32> %x, i32 %i) {
  %zero = and i32 %i, 0
  %index = or i32 %zero, 2
  %lane = extractelement <4 x i32> %x, i32 %index
  %r = bitcast i32 %lane to float
  ret float %r
}

; CHECK-LABEL: shuffle_once:
; CHECK-NEXT:  vpsubd
; CHECK-NEXT:  vpshufd $27
; CHECK-NEXT:  retq
define <4 x i32> @shuffle_once(<4 x i32> %x, <4 x i32> %y) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %b = shufflevector <4 x i32> %y, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = sub <4 x i32> %a, %b
  ret <4 x i32> %r
}

define <8 x i16> @splat_used_twice(<8 x i16> %x, <8 x i16> %y, ptr %p) {
  %all = shufflevector <8 x i16> %x, <8 x i16> poison, <8 x i32> splat (i32 5)
  store <8 x i16> %all, ptr %p
  %r = shufflevector <8 x i16> %all, <8 x i16> %y, <8 x i32> <i32 7, i32 9, i32 0, i32 11, i32 12, i32 1, i32 14, i32 2>
  ret <8 x i16> %r
}

; CHECK-LABEL: neighbours:
; CHECK-NEXT:  vmovups (%rdi), %xmm0
; CHECK-NEXT:  retq
define <4 x float> @neighbours(ptr %p) {
  %q = getelementptr float, ptr %p, i64 1
  %s = getelementptr float, ptr %p, i64 2
  %a = load float, ptr %p
  %b = load float, ptr %q
  %high = load <2 x float>, ptr %s, align 4
  %first = insertelement <2 x float> poison, float %a, i32 0
  %low = insertelement <2 x float> %first, float %b, i32 1
  %r = shufflevector <2 x float> %low, <2 x float> %high, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x float> %r
}

; CHECK-LABEL: upper_half:
; CHECK-NEXT:  16(%rdi), %xmm0
; CHECK-NEXT:  retq
define <4 x i32> @upper_half(ptr %p) {
  %all = load <8 x i32>, ptr %p
  %r = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  ret <4 x i32> %r
}

define <4 x i32> @part_of_load(ptr %p, <4 x i32> %x) {
  %all = load <16 x i32>, ptr %p
  %part = shufflevector <16 x i32> %all, <16 x i32> poison, <4 x i32> <i32 13, i32 12, i32 15, i32 14>
  %r = add <4 x i32> %part, %x
  ret <4 x i32> %r
}

define i16 @through_memory(ptr %p, ptr %q, <4 x float> %x) {
  %old = load <2 x i64>, ptr %q
  store <2 x i64> %old, ptr %q
  %words = bitcast <2 x i64> %old to <8 x i16>
  %word = extractelement <8 x i16> %words, i32 3
  %raw = bitcast <4 x float> %x to <16 x i8>
  store <16 x i8> %raw, ptr %p
  %back = load <8 x i16>, ptr %p
  %other = extractelement <8 x i16> %back, i32 6
  %r = xor i16 %word, %other
  ret i16 %r
}

; The load reads what was there before the store, even though it is used after it.
define <4 x i32> @load_stays_ahead(ptr %p, ptr %q, <4 x i32> %x) {
  %before = load <4 x i32>, ptr %p
  store <4 x i32> %x, ptr %q
  %after = load <4 x i32>, ptr %p
  %r = sub <4 x i32> %after, %before
  ret <4 x i32> %r
}

; Lanes of 24 bits are packed in memory.
define void @packed_lanes(ptr %p, <4 x i32> %x) {
  %narrow = trunc <4 x i32> %x to <4 x i24>
  %old = load <4 x i24>, ptr %p
  %sum = add <4 x i24> %narrow, %old
  store <4 x i24> %sum, ptr %p
  ret void
}

define void @one_lane(ptr %p, <1 x i16> %x) {
  %old = load <1 x i16>, ptr %p
  %product = mul <1 x i16> %old, %x
  store <1 x i16> %product, ptr %p
  ret void
}

define <3 x double> @three_results(<3 x double> %x) {
  %r = fmul <3 x double> %x, %x
  ret <3 x double> %r
}

define i128 @long_division(i72 %x, i72 %y) {
  %small = lshr i72 %x, 64
  %quotient = udiv i72 %small, %y
  %r = zext i72 %quotient to i128
  ret i128 %r
}

; More values than registers.
define <128 x i32> @spills(<128 x i32> %x, <128 x i32> %y) {
  %sum = add <128 x i32> %x, %y
  %total = call i32 @llvm.vector.reduce.xor.v128i32(<128 x i32> %sum)
  %one = insertelement <128 x i32> poison, i32 %total, i32 0
  %all = shufflevector <128 x i32> %one, <128 x i32> poison, <128 x i32> zeroinitializer
  %r = sub <128 x i32> %sum, %all
  ret <128 x i32> %r
}

define <4 x i32> @extensions(<4 x i8> %x, <4 x i16> %y, <4 x i32> %z) {
  %words = zext <4 x i8> %x to <4 x i16>
  %a = sext <4 x i16> %words to <4 x i32>
  %signed = sext <4 x i16> %y to <4 x i32>
  %b = and <4 x i32> %signed, splat (i32 65535)
  %high = shl <4 x i32> %z, splat (i32 20)
  %sum = add <4 x i32> %b, %high
  %low = and <4 x i32> %sum, splat (i32 4095)
  %r = mul <4 x i32> %a, %low
  ret <4 x i32> %r
}

define <4 x i32> @masks_meet(<4 x i32> %x, <4 x i32> %y) {
  %a = or <4 x i32> %x, splat (i32 3)
  %b = or <4 x i32> %y, splat (i32 48)
  %r = or <4 x i32> %a, %b
  ret <4 x i32> %r
}

define <2 x i16> @overwrite_every_lane(<2 x i16> %x, i16 %a, i16 %b) {
  %first = insertelement <2 x i16> %x, i16 %a, i32 0
  %r = insertelement <2 x i16> %first, i16 %b, i32 1
  ret <2 x i16> %r
}

define i64 @halves_of_a_register(i64 %x, i64 %y) {
  %low = and i64 %x, 4294967295
  %up = shl i64 %y, 32
  %signed = ashr i64 %up, 32
  %r = mul i64 %low, %signed
  ret i64 %r
}

define <4 x float> @loaded_as_integers(ptr %p, <4 x i1> %mask, <4 x float> %x) {
  %raw = load <2 x i64>, ptr %p
  %floats = bitcast <2 x i64> %raw to <4 x float>
  %opposite = xor <4 x i1> %mask, splat (i1 true)
  %r = select <4 x i1> %opposite, <4 x float> %floats, <4 x float> %x
  ret <4 x float> %r
}

define <2 x float> @product_with_poison(<2 x float> %x, <2 x float> %y) {
  %bad = fmul <2 x float> %y, poison
  %r = shufflevector <2 x float> %x, <2 x float> %bad, <2 x i32> <i32 1, i32 2>
  ret <2 x float> %r
}

define <8 x float> @splat_kept(<8 x float> %x, <8 x float> %y, ptr %p) {
  %all = shufflevector <8 x float> %x, <8 x float> poison, <8 x i32> splat (i32 5)
  store <8 x float> %all, ptr %p
  %r = shufflevector <8 x float> %all, <8 x float> %y, <8 x i32> <i32 7, i32 9, i32 0, i32 11, i32 12, i32 1, i32 14, i32 2>
  ret <8 x float> %r
}

; CHECK-LABEL: store_upper_half:
; CHECK-NEXT:  vextractf128 $1, %ymm0, (%rdi)
define void @store_upper_half(<4 x double> %x, ptr %p) {
  %upper = shufflevector <4 x double> %x, <4 x double> poison, <2 x i32> <i32 2, i32 3>
  store <2 x double> %upper, ptr %p
  ret void
}

; CHECK-LABEL: unlike_halves:
; CHECK-NEXT:  vshufpd
define <4 x double> @unlike_halves(<4 x double> %x, <4 x double> %y) {
  %r = shufflevector <4 x double> %x, <4 x double> %y, <4 x i32> <i32 1, i32 4, i32 2, i32 7>
  ret <4 x double> %r
}

define <4 x float> @splat_also_stored_four(ptr %p, ptr %q) {
  %all = load <4 x float>, ptr %p, align 4
  %first = load float, ptr %p, align 4
  store float %first, ptr %q
  %r = shufflevector <4 x float> %all, <4 x float> poison, <4 x i32> zeroinitializer
  ret <4 x float> %r
}

define <8 x float> @splat_also_stored_eight(ptr %p, ptr %q) {
  %all = load <8 x float>, ptr %p, align 4
  %first = load float, ptr %p, align 4
  store float %first, ptr %q
  %r = shufflevector <8 x float> %all, <8 x float> poison, <8 x i32> zeroinitializer
  ret <8 x float> %r
}

define <4 x double> @splat_also_stored_doubles(ptr %p, ptr %q) {
  %all = load <4 x double>, ptr %p, align 4
  %first = load double, ptr %p, align 4
  store double %first, ptr %q
  %r = shufflevector <4 x double> %all, <4 x double> poison, <4 x i32> zeroinitializer
  ret <4 x double> %r
}

define <4 x i32> @at_most_a_constant(<4 x i32> %x) {
  %r = call <4 x i32> @llvm.umin.v4i32(<4 x i32> %x, <4 x i32> <i32 429496728, i32 -16, i32 7, i32 -1>)
  ret <4 x i32> %r
}
