; RUN: dagsim compile %s --mattr=xop | filecheck %s

; CHECK-LABEL: shuffle_with_ones:
; CHECK:       vpperm
; CHECK-NEXT:  retq
define <16 x i8> @shuffle_with_ones(<16 x i8> %a) {
  %r = shufflevector <16 x i8> %a, <16 x i8> splat (i8 -1), <16 x i32> <i32 9, i32 16, i32 2, i32 7, i32 16, i32 0, i32 0, i32 15, i32 3, i32 16, i32 16, i32 1, i32 8, i32 4, i32 12, i32 6>
  %n = xor <16 x i8> %r, <i8 -1, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 -1, i8 0, i8 0, i8 0, i8 0, i8 0, i8 -1>
  ret <16 x i8> %n
}

; CHECK-LABEL: reverse_all_bits:
; CHECK:       vpperm
; CHECK-NEXT:  retq
define <4 x i32> @reverse_all_bits(<4 x i32> %a) {
  %b = call <4 x i32> @llvm.bitreverse.v4i32(<4 x i32> %a)
  %r = shufflevector <4 x i32> %b, <4 x i32> zeroinitializer, <4 x i32> <i32 3, i32 2, i32 4, i32 0>
  ret <4 x i32> %r
}

; CHECK-LABEL: select_bits:
; CHECK:       vpcmov
; CHECK-NEXT:  retq
define <4 x i64> @select_bits(<4 x i64> %m, <4 x i64> %a, <4 x i64> %b) {
  %n = xor <4 x i64> %m, splat (i64 -1)
  %x = and <4 x i64> %a, %m
  %y = and <4 x i64> %n, %b
  %r = or <4 x i64> %x, %y
  ret <4 x i64> %r
}

; CHECK-LABEL: merge_bits:
; CHECK:       vpcmov
; CHECK-NEXT:  retq
define <8 x i16> @merge_bits(<8 x i16> %m, <8 x i16> %a, <8 x i16> %b) {
  %d = xor <8 x i16> %a, %b
  %x = and <8 x i16> %d, %m
  %r = xor <8 x i16> %b, %x
  ret <8 x i16> %r
}

; CHECK-LABEL: add_neighbours:
; CHECK:       vphadduwd
; CHECK-NEXT:  retq
define <4 x i32> @add_neighbours(<8 x i16> %a) {
  %w = zext <8 x i16> %a to <8 x i32>
  %even = shufflevector <8 x i32> %w, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %odd = shufflevector <8 x i32> %w, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %r = add <4 x i32> %odd, %even
  ret <4 x i32> %r
}

; CHECK-LABEL: subtract_neighbours:
; CHECK:       vphsubdq
; CHECK-NEXT:  retq
define <2 x i64> @subtract_neighbours(<4 x i32> %a) {
  %even = shufflevector <4 x i32> %a, <4 x i32> poison, <2 x i32> <i32 0, i32 2>
  %odd = shufflevector <4 x i32> %a, <4 x i32> poison, <2 x i32> <i32 1, i32 3>
  %x = sext <2 x i32> %even to <2 x i64>
  %y = sext <2 x i32> %odd to <2 x i64>
  %r = sub <2 x i64> %x, %y
  ret <2 x i64> %r
}

; CHECK-LABEL: sum_of_bytes:
; CHECK:       vphaddbq
define i32 @sum_of_bytes(<16 x i8> %a) {
  %w = sext <16 x i8> %a to <16 x i32>
  %r = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %w)
  ret i32 %r
}

; CHECK-LABEL: alternating_fma:
; CHECK:       vfmsubaddpd
; CHECK-NEXT:  retq
define <2 x double> @alternating_fma(<2 x double> %a, <2 x double> %b, <2 x double> %c) {
  %n = fneg <2 x double> %c
  %sum = call <2 x double> @llvm.fma.v2f64(<2 x double> %a, <2 x double> %b, <2 x double> %c)
  %difference = call <2 x double> @llvm.fma.v2f64(<2 x double> %b, <2 x double> %a, <2 x double> %n)
  %r = shufflevector <2 x double> %sum, <2 x double> %difference, <2 x i32> <i32 0, i32 3>
  ret <2 x double> %r
}

; The upper half of each count has to be cleared.
; CHECK-LABEL: shift_by_a_widened_count:
; CHECK-NOT:   xmm1[0,0,0,0]
; CHECK:       vpshaq
define <2 x i64> @shift_by_a_widened_count(<2 x i64> %a, i32 %count) {
  %one = insertelement <2 x i32> poison, i32 %count, i64 0
  %both = shufflevector <2 x i32> %one, <2 x i32> poison, <2 x i32> zeroinitializer
  %wide = zext <2 x i32> %both to <2 x i64>
  %r = ashr <2 x i64> %a, %wide
  ret <2 x i64> %r
}
