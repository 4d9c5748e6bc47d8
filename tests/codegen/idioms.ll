; RUN: dagsim compile %s --mattr=avx2 | filecheck %s

; CHECK-LABEL: clamp_and_pack:
; CHECK-NEXT:  vpackssdw %xmm1, %xmm0, %xmm0
; CHECK-NEXT:  retq
define <8 x i16> @clamp_and_pack(<4 x i32> %low, <4 x i32> %high) {
  %x = shufflevector <4 x i32> %low, <4 x i32> %high, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %fits = icmp slt <8 x i32> %x, splat (i32 32767)
  %capped = select <8 x i1> %fits, <8 x i32> %x, <8 x i32> splat (i32 32767)
  %clamped = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %capped, <8 x i32> splat (i32 -32768))
  %r = trunc <8 x i32> %clamped to <8 x i16>
  ret <8 x i16> %r
}

; CHECK-LABEL: distance:
; CHECK-NEXT:  vpabsd %xmm0, %xmm0
; CHECK-NEXT:  vpabsd %xmm1, %xmm1
define <4 x i32> @distance(<4 x i32> %x, <4 x i32> %y) {
  %negative = icmp slt <4 x i32> %x, zeroinitializer
  %opposite = sub <4 x i32> zeroinitializer, %x
  %a = select <4 x i1> %negative, <4 x i32> %opposite, <4 x i32> %x
  %sign = ashr <4 x i32> %y, splat (i32 31)
  %flipped = xor <4 x i32> %y, %sign
  %b = sub <4 x i32> %flipped, %sign
  %r = add <4 x i32> %a, %b
  ret <4 x i32> %r
}

; CHECK-LABEL: floored_difference:
; CHECK-NEXT:  vpsubusb %xmm1, %xmm0, %xmm0
; CHECK-NEXT:  vpsubusb %xmm2, %xmm0, %xmm0
; CHECK-NEXT:  retq
define <16 x i8> @floored_difference(<16 x i8> %x, <16 x i8> %y, <16 x i8> %z) {
  %above = icmp ugt <16 x i8> %x, %y
  %wrapped = sub <16 x i8> %x, %y
  %first = select <16 x i1> %above, <16 x i8> %wrapped, <16 x i8> zeroinitializer
  %larger = call <16 x i8> @llvm.umax.v16i8(<16 x i8> %first, <16 x i8> %z)
  %r = sub <16 x i8> %larger, %z
  ret <16 x i8> %r
}

; CHECK-LABEL: means:
; CHECK-NEXT:  vpavgw %xmm1, %xmm0, %xmm0
; CHECK-NEXT:  vpavgw %xmm2, %xmm0, %xmm0
; CHECK-NEXT:  retq
define <8 x i16> @means(<8 x i16> %x, <8 x i16> %y, <8 x i16> %z) {
  %a = zext <8 x i16> %x to <8 x i32>
  %b = zext <8 x i16> %y to <8 x i32>
  %a1 = add <8 x i32> %a, splat (i32 1)
  %sum = add <8 x i32> %a1, %b
  %half = lshr <8 x i32> %sum, splat (i32 1)
  %first = trunc <8 x i32> %half to <8 x i16>
  %either = or <8 x i16> %first, %z
  %differing = xor <8 x i16> %first, %z
  %excess = lshr <8 x i16> %differing, splat (i16 1)
  %r = sub <8 x i16> %either, %excess
  ret <8 x i16> %r
}

define <16 x i8> @signed_mean(<16 x i8> %x, <16 x i8> %y) {
  %a = sext <16 x i8> %x to <16 x i16>
  %b = sext <16 x i8> %y to <16 x i16>
  %sum = add <16 x i16> %a, %b
  %half = ashr <16 x i16> %sum, splat (i16 1)
  %r = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %r
}

; CHECK-LABEL: high_product:
; CHECK-NEXT:  vpmulhw %xmm1, %xmm0, %xmm0
; CHECK-NEXT:  retq
define <8 x i16> @high_product(<8 x i16> %x, <8 x i16> %y) {
  %a = sext <8 x i16> %x to <8 x i32>
  %b = sext <8 x i16> %y to <8 x i32>
  %product = mul <8 x i32> %a, %b
  %high = lshr <8 x i32> %product, splat (i32 16)
  %r = trunc <8 x i32> %high to <8 x i16>
  ret <8 x i16> %r
}

; CHECK-LABEL: paired_products:
; CHECK-NEXT:  vpmaddwd %xmm1, %xmm0, %xmm0
; CHECK-NEXT:  retq
define <4 x i32> @paired_products(<8 x i16> %x, <8 x i16> %y) {
  %a = sext <8 x i16> %x to <8 x i32>
  %b = sext <8 x i16> %y to <8 x i32>
  %products = mul <8 x i32> %a, %b
  %even = shufflevector <8 x i32> %products, <8 x i32> poison, <4 x i32> <i32 0, i32 3, i32 4, i32 6>
  %odd = shufflevector <8 x i32> %products, <8 x i32> poison, <4 x i32> <i32 1, i32 2, i32 5, i32 7>
  %r = add <4 x i32> %even, %odd
  ret <4 x i32> %r
}

; CHECK-LABEL: dot_product:
; CHECK-NEXT:  vpmaddwd
define i32 @dot_product(<8 x i16> %x, <8 x i16> %y) {
  %a = sext <8 x i16> %x to <8 x i32>
  %b = sext <8 x i16> %y to <8 x i32>
  %products = mul <8 x i32> %a, %b
  %r = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %products)
  ret i32 %r
}

; CHECK-LABEL: sum_of_distances:
; CHECK:       vpsadbw
define i32 @sum_of_distances(<4 x i8> %x, <4 x i8> %y) {
  %a = zext <4 x i8> %x to <4 x i32>
  %b = zext <4 x i8> %y to <4 x i32>
  %difference = sub <4 x i32> %a, %b
  %size = call <4 x i32> @llvm.abs.v4i32(<4 x i32> %difference, i1 false)
  %upper = shufflevector <4 x i32> %size, <4 x i32> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
  %pairs = add <4 x i32> %size, %upper
  %second = shufflevector <4 x i32> %pairs, <4 x i32> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
  %total = add <4 x i32> %pairs, %second
  %r = extractelement <4 x i32> %total, i32 0
  ret i32 %r
}

define <2 x i64> @wide_distance(<2 x i64> %x, <2 x i64> %y) {
  %high = call <2 x i64> @llvm.smax.v2i64(<2 x i64> %x, <2 x i64> %y)
  %low = call <2 x i64> @llvm.smin.v2i64(<2 x i64> %x, <2 x i64> %y)
  %r = sub <2 x i64> %high, %low
  ret <2 x i64> %r
}

; CHECK-LABEL: rotate:
; CHECK:       roll $7
define i32 @rotate(i32 %x) {
  %up = shl i32 %x, 7
  %down = lshr i32 %x, 25
  %r = or i32 %up, %down
  ret i32 %r
}

define <8 x i16> @rotate_each(<8 x i16> %x) {
  %r = call <8 x i16> @llvm.fshl.v8i16(<8 x i16> %x, <8 x i16> %x, <8 x i16> <i16 0, i16 1, i16 15, i16 16, i16 4, i16 9, i16 2, i16 3>)
  ret <8 x i16> %r
}

; CHECK-LABEL: shift_all:
; CHECK-NOT:   vpblendvb
; CHECK:       retq
define <16 x i8> @shift_all(<16 x i8> %x, i8 %count) {
  %one = insertelement <16 x i8> poison, i8 %count, i32 0
  %all = shufflevector <16 x i8> %one, <16 x i8> poison, <16 x i32> zeroinitializer
  %small = and <16 x i8> %all, splat (i8 7)
  %r = ashr <16 x i8> %x, %small
  ret <16 x i8> %r
}

; CHECK-LABEL: pairwise:
; CHECK-NEXT:  vhsubpd %xmm1, %xmm0, %xmm0
; CHECK-NEXT:  retq
define <2 x double> @pairwise(<2 x double> %x, <2 x double> %y) {
  %x0 = extractelement <2 x double> %x, i32 0
  %x1 = extractelement <2 x double> %x, i32 1
  %y0 = extractelement <2 x double> %y, i32 0
  %y1 = extractelement <2 x double> %y, i32 1
  %first = fsub double %x0, %x1
  %second = fsub double %y0, %y1
  %low = insertelement <2 x double> poison, double %first, i32 0
  %r = insertelement <2 x double> %low, double %second, i32 1
  ret <2 x double> %r
}

; CHECK-LABEL: alternating:
; CHECK-NEXT:  vaddsubps %xmm1, %xmm0, %xmm0
; CHECK-NEXT:  retq
define <4 x float> @alternating(<4 x float> %x, <4 x float> %y) {
  %sum = fadd <4 x float> %y, %x
  %difference = fsub <4 x float> %x, %y
  %r = shufflevector <4 x float> %sum, <4 x float> %difference, <4 x i32> <i32 4, i32 1, i32 6, i32 3>
  ret <4 x float> %r
}

; CHECK-LABEL: first_lane:
; CHECK-NEXT:  vaddss
; CHECK-NEXT:  vsubss
; CHECK-NEXT:  vmulss
; CHECK-NEXT:  vdivss
; CHECK-NEXT:  retq
define <4 x float> @first_lane(<4 x float> %x, <4 x float> %y) {
  %sum = fadd <4 x float> %x, %y
  %a = shufflevector <4 x float> %sum, <4 x float> %x, <4 x i32> <i32 0, i32 5, i32 6, i32 7>
  %difference = fsub <4 x float> %a, %y
  %b = shufflevector <4 x float> %difference, <4 x float> %a, <4 x i32> <i32 0, i32 5, i32 6, i32 7>
  %product = fmul <4 x float> %y, %b
  %c = shufflevector <4 x float> %product, <4 x float> %b, <4 x i32> <i32 0, i32 5, i32 6, i32 7>
  %quotient = fdiv <4 x float> %c, %y
  %r = shufflevector <4 x float> %quotient, <4 x float> %c, <4 x i32> <i32 0, i32 5, i32 6, i32 7>
  ret <4 x float> %r
}

define <2 x double> @first_double(<2 x double> %x, double %y) {
  %x0 = extractelement <2 x double> %x, i32 0
  %sum = fadd double %x0, %y
  %a = insertelement <2 x double> %x, double %sum, i32 0
  %difference = fsub <2 x double> %a, %x
  %b = shufflevector <2 x double> %difference, <2 x double> %a, <2 x i32> <i32 0, i32 3>
  %product = fmul <2 x double> %b, %x
  %c = shufflevector <2 x double> %product, <2 x double> %b, <2 x i32> <i32 0, i32 3>
  %quotient = fdiv <2 x double> %c, %x
  %r = shufflevector <2 x double> %quotient, <2 x double> %c, <2 x i32> <i32 0, i32 3>
  ret <2 x double> %r
}

; CHECK-LABEL: lesser:
; CHECK-NEXT:  vminps %xmm1, %xmm0, %xmm0
; CHECK-NEXT:  retq
define <4 x float> @lesser(<4 x float> %x, <4 x float> %y) {
  %less = fcmp olt <4 x float> %x, %y
  %r = select <4 x i1> %less, <4 x float> %x, <4 x float> %y
  ret <4 x float> %r
}

; CHECK-LABEL: lookup:
; CHECK:       vpshufb
; CHECK-NOT:   rsp
; CHECK:       retq
define <4 x i32> @lookup(<4 x i32> %table, <4 x i32> %raw) {
  %indices = and <4 x i32> %raw, splat (i32 3)
  %i0 = extractelement <4 x i32> %indices, i32 0
  %i1 = extractelement <4 x i32> %indices, i32 1
  %i2 = extractelement <4 x i32> %indices, i32 2
  %i3 = extractelement <4 x i32> %indices, i32 3
  %e0 = extractelement <4 x i32> %table, i32 %i0
  %e1 = extractelement <4 x i32> %table, i32 %i1
  %e2 = extractelement <4 x i32> %table, i32 %i2
  %e3 = extractelement <4 x i32> %table, i32 %i3
  %v0 = insertelement <4 x i32> poison, i32 %e0, i32 0
  %v1 = insertelement <4 x i32> %v0, i32 %e1, i32 1
  %v2 = insertelement <4 x i32> %v1, i32 %e2, i32 2
  %r = insertelement <4 x i32> %v2, i32 %e3, i32 3
  ret <4 x i32> %r
}

; CHECK-LABEL: any_set:
; CHECK-NEXT:  vpor
; CHECK-NEXT:  vptest
; CHECK-NEXT:  setne %al
define i1 @any_set(<16 x i32> %x) {
  %all = call i32 @llvm.vector.reduce.or.v16i32(<16 x i32> %x)
  %r = icmp ne i32 %all, 0
  ret i1 %r
}

; CHECK-LABEL: odd_count:
; CHECK:       setnp
define i1 @odd_count(<16 x i8> %x, <16 x i8> %y) {
  %differs = icmp ne <16 x i8> %x, %y
  %r = call i1 @llvm.vector.reduce.xor.v16i1(<16 x i1> %differs)
  ret i1 %r
}

; CHECK-LABEL: all_less:
; CHECK:       vtestps
define i32 @all_less(<4 x float> %x, <4 x float> %y) {
  %less = fcmp olt <4 x float> %x, %y
  %mask = sext <4 x i1> %less to <4 x i32>
  %r = call i32 @llvm.vector.reduce.and.v4i32(<4 x i32> %mask)
  ret i32 %r
}

define <8 x i64> @widen_mask(<8 x i16> %x, <8 x i16> %y) {
  %less = icmp slt <8 x i16> %x, %y
  %r = sext <8 x i1> %less to <8 x i64>
  ret <8 x i64> %r
}

define <16 x i8> @two_packs(<8 x i16> %x, <8 x i16> %y) {
  %a = lshr <8 x i16> %x, splat (i16 9)
  %b = lshr <8 x i16> %y, splat (i16 10)
  %low = trunc <8 x i16> %a to <8 x i8>
  %high = trunc <8 x i16> %b to <8 x i8>
  %r = shufflevector <8 x i8> %low, <8 x i8> %high, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  ret <16 x i8> %r
}

; CHECK-LABEL: power_of_two:
; CHECK-NOT:   vpshufb
; CHECK:       retq
define <8 x i1> @power_of_two(<8 x i16> %x) {
  %count = call <8 x i16> @llvm.ctpop.v8i16(<8 x i16> %x)
  %r = icmp eq <8 x i16> %count, splat (i16 1)
  ret <8 x i1> %r
}

define <32 x i8> @funnel_all(<32 x i8> %x, <32 x i8> %y, <32 x i8> %counts) {
  %all = shufflevector <32 x i8> %counts, <32 x i8> poison, <32 x i32> splat (i32 2)
  %left = call <32 x i8> @llvm.fshl.v32i8(<32 x i8> %x, <32 x i8> %y, <32 x i8> %all)
  %r = call <32 x i8> @llvm.fshr.v32i8(<32 x i8> %y, <32 x i8> %left, <32 x i8> %all)
  ret <32 x i8> %r
}

; CHECK-LABEL: promised_to_fit:
; CHECK:       vpackuswb
; CHECK-NOT:   vpand
define <16 x i8> @promised_to_fit(<16 x i16> %x) {
  %r = trunc nuw <16 x i16> %x to <16 x i8>
  ret <16 x i8> %r
}

define <8 x i16> @less_a_wider_number(<8 x i16> %a, <8 x i32> %b) {
  %wide = zext <8 x i16> %a to <8 x i32>
  %less = call <8 x i32> @llvm.usub.sat(<8 x i32> %wide, <8 x i32> %b)
  %r = trunc <8 x i32> %less to <8 x i16>
  ret <8 x i16> %r
}

define <16 x i8> @above_the_middle(<16 x i8> %a) {
  %high = icmp slt <16 x i8> %a, zeroinitializer
  %rest = xor <16 x i8> %a, splat (i8 -128)
  %r = select <16 x i1> %high, <16 x i8> %rest, <16 x i8> zeroinitializer
  ret <16 x i8> %r
}

define <2 x double> @known_signs(<2 x double> %a, <2 x double> %b) {
  %negative = call <2 x double> @llvm.copysign(<2 x double> %a, <2 x double> splat (double -3.0))
  %size = call <2 x double> @llvm.fabs(<2 x double> %a)
  %positive = call <2 x double> @llvm.copysign(<2 x double> %b, <2 x double> %size)
  %r = shufflevector <2 x double> %negative, <2 x double> %positive, <2 x i32> <i32 0, i32 3>
  ret <2 x double> %r
}
