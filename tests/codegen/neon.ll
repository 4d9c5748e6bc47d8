; RUN: dagsim compile %s --mattr=neon | filecheck %s

; CHECK-LABEL: reverse_words:
; CHECK-NEXT:  rev64 v0.4h, v0.4h
; CHECK-NEXT:  ret
define <4 x i16> @reverse_words(<4 x i16> %a) {
  %r = shufflevector <4 x i16> %a, <4 x i16> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i16> %r
}

; The arguments lie side by side already, so the table needs no copy.
; CHECK-LABEL: scatter_bytes:
; CHECK-NEXT:  adrp x16, [[POOL:.LCPI[0-9_]+]]
; CHECK-NEXT:  ldr q2, [x16, :lo12:[[POOL]]]
; CHECK-NEXT:  tbl v0.16b, { v0.16b, v1.16b }, v2.16b
; CHECK-NEXT:  ret
define <8 x i8> @scatter_bytes(<16 x i8> %a, <16 x i8> %b) {
  %r = shufflevector <16 x i8> %a, <16 x i8> %b, <8 x i32> <i32 9, i32 30, i32 2, i32 2, i32 17, i32 5, i32 26, i32 12>
  ret <8 x i8> %r
}

; CHECK-LABEL: look_up:
; CHECK:       tbl
; CHECK-NOT:   sp
; CHECK:       ret
define <4 x i16> @look_up(<8 x i16> %table, <4 x i16> %at) {
  %i0 = extractelement <4 x i16> %at, i32 0
  %i1 = extractelement <4 x i16> %at, i32 1
  %i2 = extractelement <4 x i16> %at, i32 2
  %i3 = extractelement <4 x i16> %at, i32 3
  %x0 = extractelement <8 x i16> %table, i16 %i0
  %x1 = extractelement <8 x i16> %table, i16 %i1
  %x2 = extractelement <8 x i16> %table, i16 %i2
  %x3 = extractelement <8 x i16> %table, i16 %i3
  %v0 = insertelement <4 x i16> poison, i16 %x0, i32 0
  %v1 = insertelement <4 x i16> %v0, i16 %x1, i32 1
  %v2 = insertelement <4 x i16> %v1, i16 %x2, i32 2
  %v3 = insertelement <4 x i16> %v2, i16 %x3, i32 3
  ret <4 x i16> %v3
}

; CHECK-LABEL: constant_indices:
; CHECK-NEXT:  rev16 v0.8b, v0.8b
define <8 x i8> @constant_indices(<16 x i8> %a) {
  %r = call <8 x i8> @llvm.aarch64.neon.tbl1.v8i8(<16 x i8> %a, <8 x i8> <i8 1, i8 0, i8 3, i8 2, i8 5, i8 4, i8 7, i8 6>)
  ret <8 x i8> %r
}

define <8 x i8> @table_with_poison_that_is_not_picked() {
  %table = insertelement <16 x i8> poison, i8 7, i32 0
  %r = call <8 x i8> @llvm.aarch64.neon.tbl1.v8i8(<16 x i8> %table, <8 x i8> zeroinitializer)
  ret <8 x i8> %r
}

; CHECK-LABEL: swap_red_and_blue:
; CHECK:       ld3
; CHECK-NOT:   ld3
; CHECK:       st3
define void @swap_red_and_blue(ptr %p) {
  %all = load <12 x i16>, ptr %p, align 2
  %red = shufflevector <12 x i16> %all, <12 x i16> poison, <4 x i32> <i32 0, i32 3, i32 6, i32 9>
  %green = shufflevector <12 x i16> %all, <12 x i16> poison, <4 x i32> <i32 1, i32 4, i32 7, i32 10>
  %blue = shufflevector <12 x i16> %all, <12 x i16> poison, <4 x i32> <i32 2, i32 5, i32 8, i32 11>
  %x = add <4 x i16> %blue, %green
  %y = sub <4 x i16> %green, %red
  %z = mul <4 x i16> %red, %blue
  %xy = shufflevector <4 x i16> %x, <4 x i16> %y, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %zz = shufflevector <4 x i16> %z, <4 x i16> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 poison, i32 poison, i32 poison, i32 poison>
  %out = shufflevector <8 x i16> %xy, <8 x i16> %zz, <12 x i32> <i32 0, i32 4, i32 8, i32 1, i32 5, i32 9, i32 2, i32 6, i32 10, i32 3, i32 7, i32 11>
  store <12 x i16> %out, ptr %p, align 2
  ret void
}

; The difference fits in 16 bits, so it is taken there. Each result is made in its own register.
; CHECK-LABEL: widen_difference:
; CHECK-NEXT:  usubl
; CHECK-NEXT:  sshll v0.4s
; CHECK-NEXT:  sshll2 v1.4s
; CHECK-NEXT:  ret
define <8 x i32> @widen_difference(<8 x i8> %a, <8 x i8> %b) {
  %x = zext <8 x i8> %a to <8 x i32>
  %y = zext <8 x i8> %b to <8 x i32>
  %r = sub <8 x i32> %x, %y
  ret <8 x i32> %r
}

; CHECK-LABEL: sum_of_bytes:
; CHECK-NEXT:  uaddlp
; CHECK-NEXT:  uadalp
; CHECK-NEXT:  uaddlv
define i32 @sum_of_bytes(<32 x i8> %a) {
  %x = zext <32 x i8> %a to <32 x i32>
  %r = call i32 @llvm.vector.reduce.add.v32i32(<32 x i32> %x)
  ret i32 %r
}

; CHECK-LABEL: add_neighbours:
; CHECK-NEXT:  faddp v0.4s, v0.4s, v1.4s
; CHECK-NEXT:  ret
define <4 x float> @add_neighbours(<4 x float> %a, <4 x float> %b) {
  %even = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %odd = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %r = fadd <4 x float> %even, %odd
  ret <4 x float> %r
}

; CHECK-LABEL: any_greater:
; CHECK:       umaxv
define i1 @any_greater(<8 x i16> %a, <8 x i16> %b) {
  %m = icmp sgt <8 x i16> %a, %b
  %r = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %m)
  ret i1 %r
}

; CHECK-LABEL: odd_number_greater:
; CHECK:       addv
define i1 @odd_number_greater(<8 x i16> %a, <8 x i16> %b) {
  %m = icmp sgt <8 x i16> %a, %b
  %r = call i1 @llvm.vector.reduce.xor.v8i1(<8 x i1> %m)
  ret i1 %r
}

; CHECK-LABEL: merge_bits:
; CHECK-NEXT:  bif v0.16b, v1.16b, v2.16b
; CHECK-NEXT:  ret
define <2 x i64> @merge_bits(<2 x i64> %a, <2 x i64> %b, <2 x i64> %m) {
  %n = xor <2 x i64> %m, splat (i64 -1)
  %x = and <2 x i64> %a, %m
  %y = and <2 x i64> %b, %n
  %r = or <2 x i64> %x, %y
  ret <2 x i64> %r
}

; CHECK-LABEL: choose_unless_equal:
; CHECK-NEXT:  cmeq
; CHECK-NEXT:  bsl
define <4 x i32> @choose_unless_equal(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %m = icmp ne <4 x i32> %a, %b
  %r = select <4 x i1> %m, <4 x i32> %b, <4 x i32> %c
  ret <4 x i32> %r
}

; CHECK-LABEL: one_lane_mask:
; CHECK-NEXT:  fcmgt
; CHECK-NEXT:  ret
define <1 x i64> @one_lane_mask(<1 x double> %a, <1 x double> %b) {
  %m = fcmp ogt <1 x double> %a, %b
  %r = sext <1 x i1> %m to <1 x i64>
  ret <1 x i64> %r
}

; CHECK-LABEL: insert_float_bits:
; CHECK-NEXT:  mov v0.s[2], v1.s[0]
; CHECK-NEXT:  ret
define <4 x i32> @insert_float_bits(<4 x i32> %a, float %b) {
  %x = bitcast float %b to i32
  %r = insertelement <4 x i32> %a, i32 %x, i32 2
  ret <4 x i32> %r
}

; CHECK-LABEL: shift_all_right:
; CHECK-NEXT:  neg w8, w0
; CHECK-NEXT:  dup v1.2s, w8
; CHECK-NEXT:  sshl v0.2s, v0.2s, v1.2s
define <2 x i32> @shift_all_right(<2 x i32> %a, i32 %n) {
  %v = insertelement <2 x i32> poison, i32 %n, i32 0
  %s = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> zeroinitializer
  %r = ashr <2 x i32> %a, %s
  ret <2 x i32> %r
}

; CHECK-LABEL: add_wide_lanes:
; CHECK-NOT:   .2d
; CHECK:       ret
define <2 x i128> @add_wide_lanes(<2 x i128> %a, <2 x i128> %b) {
  %r = add <2 x i128> %a, %b
  ret <2 x i128> %r
}

; CHECK-LABEL: scale_bytes:
; CHECK-NEXT:  movi
; CHECK-NEXT:  umull2
; CHECK-NEXT:  umull v0
; CHECK-NEXT:  ret
define <16 x i16> @scale_bytes(<16 x i8> %a) {
  %x = zext <16 x i8> %a to <16 x i16>
  %r = mul <16 x i16> %x, splat (i16 77)
  ret <16 x i16> %r
}
