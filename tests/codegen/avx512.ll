; RUN: dagsim compile %s --mcpu=x86-64-v4 | filecheck %s
; RUN: dagsim compile %s --mcpu=icelake-server --function=dot_product --function=bytes_by_index | filecheck %s --check-prefix=ICELAKE

; CHECK-LABEL: masked_sum:
; CHECK:       kmovw %edi, %k1
; CHECK-NEXT:  vpcmpud $1, %zmm2, %zmm1, %k1 {%k1}
; CHECK-NEXT:  vpaddd (%rsi){1to16}, %zmm1, %zmm0 {%k1}
; CHECK-NEXT:  retq
define <16 x i32> @masked_sum(<16 x i32> %other, <16 x i32> %a, <16 x i32> %limit, i16 %bits, ptr %p) {
  %allowed = bitcast i16 %bits to <16 x i1>
  %below = icmp ult <16 x i32> %a, %limit
  %on = and <16 x i1> %allowed, %below
  %step = load i32, ptr %p
  %first = insertelement <16 x i32> poison, i32 %step, i32 0
  %steps = shufflevector <16 x i32> %first, <16 x i32> poison, <16 x i32> zeroinitializer
  %sum = add <16 x i32> %a, %steps
  %r = select <16 x i1> %on, <16 x i32> %sum, <16 x i32> %other
  ret <16 x i32> %r
}

; CHECK-LABEL: majority:
; CHECK:       vpternlogd $232,
; CHECK-NEXT:  retq
define <8 x i64> @majority(<8 x i64> %a, <8 x i64> %b, <8 x i64> %c) {
  %ab = and <8 x i64> %a, %b
  %either = or <8 x i64> %a, %b
  %rest = and <8 x i64> %either, %c
  %r = or <8 x i64> %ab, %rest
  ret <8 x i64> %r
}

; A constant and its complement are one input.
; CHECK-LABEL: with_sign_of:
; CHECK:       vpternlogd {{.*}}{1to4}
; CHECK-NEXT:  retq
define <4 x float> @with_sign_of(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.copysign.v4f32(<4 x float> %a, <4 x float> %b)
  ret <4 x float> %r
}

; CHECK-LABEL: add_where_less:
; CHECK:       vcmpps $1, %ymm2, %ymm1, %k1
; CHECK-NEXT:  vaddps %ymm1, %ymm0, %ymm0 {%k1}
; CHECK-NEXT:  retq
define <8 x float> @add_where_less(<8 x float> %sum, <8 x float> %a, <8 x float> %b) {
  %less = fcmp olt <8 x float> %a, %b
  %term = select <8 x i1> %less, <8 x float> %a, <8 x float> splat (float -0.0)
  %r = fadd <8 x float> %sum, %term
  ret <8 x float> %r
}

; A mask changes width, and two are joined, without leaving the mask registers.
; CHECK-LABEL: bytes_by_quadwords:
; CHECK:       kunpckbw
; CHECK-NEXT:  vpblendmb
define <16 x i8> @bytes_by_quadwords(<16 x i8> %x, <16 x i8> %y, <16 x i64> %a, <16 x i64> %b) {
  %less = icmp slt <16 x i64> %a, %b
  %r = select <16 x i1> %less, <16 x i8> %x, <16 x i8> %y
  ret <16 x i8> %r
}

; CHECK-LABEL: both_as_lanes:
; CHECK:       vpcmpud {{.*}} {%k1}
; CHECK-NEXT:  vpmovm2d
; CHECK-NEXT:  retq
define <4 x i32> @both_as_lanes(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %above = icmp ugt <4 x i32> %a, %b
  %below = icmp ult <4 x i32> %a, %c
  %both = and <4 x i1> %above, %below
  %r = sext <4 x i1> %both to <4 x i32>
  ret <4 x i32> %r
}

; CHECK-LABEL: mask_round_a_loop:
; CHECK-NOT:   vpmovm2
; CHECK:       kxorb
; CHECK-NOT:   vpmovm2
; CHECK:       retq
define <8 x i32> @mask_round_a_loop(<8 x i32> %a, <8 x i32> %b, i8 %count) {
entry:
  br label %loop
loop:
  %odd = phi <8 x i1> [ splat (i1 true), %entry ], [ %flipped, %loop ]
  %x = phi <8 x i32> [ %a, %entry ], [ %next, %loop ]
  %left = phi i8 [ %count, %entry ], [ %fewer, %loop ]
  %less = icmp ult <8 x i32> %x, %b
  %flipped = xor <8 x i1> %odd, %less
  %next = add <8 x i32> %x, %b
  %fewer = lshr i8 %left, 1
  %done = icmp eq i8 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  %r = select <8 x i1> %flipped, <8 x i32> %next, <8 x i32> %a
  ret <8 x i32> %r
}

; CHECK-LABEL: any_differs:
; CHECK:       kortestq
define i32 @any_differs(<64 x i8> %a, <64 x i8> %b, i32 %x, i32 %y) {
  %differs = icmp ne <64 x i8> %a, %b
  %bits = bitcast <64 x i1> %differs to i64
  %any = icmp ne i64 %bits, 0
  %r = select i1 %any, i32 %x, i32 %y
  ret i32 %r
}

; CHECK-LABEL: set_one_lane:
; CHECK-NOT:   mm
; CHECK:       retq
define i16 @set_one_lane(i16 %bits, i32 %a) {
  %mask = bitcast i16 %bits to <16 x i1>
  %is_small = icmp ult i32 %a, 9
  %with = insertelement <16 x i1> %mask, i1 %is_small, i32 5
  %r = bitcast <16 x i1> %with to i16
  ret i16 %r
}

; CHECK-LABEL: float_by_integers:
; CHECK:       vblendmps
define float @float_by_integers(float %x, float %y, i32 %a) {
  %is_small = icmp ult i32 %a, 9
  %r = select i1 %is_small, float %x, float %y
  ret float %r
}

; CHECK-LABEL: rotate_lanes:
; CHECK:       valignq $3,
; CHECK-NEXT:  retq
define <8 x i64> @rotate_lanes(<8 x i64> %a, <8 x i64> %b) {
  %r = shufflevector <8 x i64> %a, <8 x i64> %b, <8 x i32> <i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10>
  ret <8 x i64> %r
}

; CHECK-LABEL: store_low_bytes:
; CHECK:       vpmovdb %zmm0, (%rdi)
define void @store_low_bytes(<16 x i32> %a, ptr %p) {
  %low = trunc <16 x i32> %a to <16 x i8>
  store <16 x i8> %low, ptr %p
  ret void
}

; The gather must read before the scatter writes, though their addresses look alike.
; CHECK-LABEL: swap_with_table:
; CHECK:       vpgatherdd
; CHECK:       vpscatterdd
define <4 x i32> @swap_with_table(ptr %table, <4 x i32> %indices, <4 x i32> %values, <4 x i1> %on) {
  %near = and <4 x i32> %indices, splat (i32 7)
  %places = getelementptr i32, ptr %table, <4 x i32> %near
  %old = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %places, <4 x i1> %on, <4 x i32> zeroinitializer)
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %values, <4 x ptr> %places, <4 x i1> %on)
  ret <4 x i32> %old
}

; CHECK-LABEL: quadwords_by_index:
; CHECK:       vpermq %ymm0, %ymm1, %ymm0
define <4 x i64> @quadwords_by_index(<4 x i64> %table, <4 x i64> %indices) {
  %i0 = extractelement <4 x i64> %indices, i32 0
  %i1 = extractelement <4 x i64> %indices, i32 1
  %i2 = extractelement <4 x i64> %indices, i32 2
  %i3 = extractelement <4 x i64> %indices, i32 3
  %x0 = extractelement <4 x i64> %table, i64 %i0
  %x1 = extractelement <4 x i64> %table, i64 %i1
  %x2 = extractelement <4 x i64> %table, i64 %i2
  %x3 = extractelement <4 x i64> %table, i64 %i3
  %r0 = insertelement <4 x i64> poison, i64 %x0, i32 0
  %r1 = insertelement <4 x i64> %r0, i64 %x1, i32 1
  %r2 = insertelement <4 x i64> %r1, i64 %x2, i32 2
  %r3 = insertelement <4 x i64> %r2, i64 %x3, i32 3
  ret <4 x i64> %r3
}

; ICELAKE-LABEL: dot_product:
; ICELAKE:       vpdpwssd
; ICELAKE-NEXT:  retq
define <4 x i32> @dot_product(<4 x i32> %sum, <8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %products = mul <8 x i32> %x, %y
  %even = shufflevector <8 x i32> %products, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %odd = shufflevector <8 x i32> %products, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %pairs = add <4 x i32> %even, %odd
  %r = add <4 x i32> %sum, %pairs
  ret <4 x i32> %r
}

; ICELAKE-LABEL: bytes_by_index:
; ICELAKE:       vpermt2b
; ICELAKE-NEXT:  retq
define <16 x i8> @bytes_by_index(<16 x i8> %a, <16 x i8> %b) {
  %r = shufflevector <16 x i8> %a, <16 x i8> %b, <16 x i32> <i32 9, i32 31, i32 2, i32 16, i32 18, i32 7, i32 0, i32 25, i32 3, i32 30, i32 14, i32 15, i32 1, i32 22, i32 4, i32 19>
  ret <16 x i8> %r
}

; Without VL its mask has no instruction of its own, though its pointers fill 512 bits.
; CHECK-LABEL: gather_by_pointers:
; CHECK:       vpgatherqd
define <8 x i32> @gather_by_pointers(ptr %table, <8 x i32> %a, <8 x i64> %steps) {
  %on = icmp sgt <8 x i32> %a, zeroinitializer
  %near = srem <8 x i64> %steps, splat (i64 4)
  %far = getelementptr i32, ptr %table, <8 x i64> %near
  %places = freeze <8 x ptr> %far
  %r = call <8 x i32> @llvm.masked.gather.v8i32.v8p0(<8 x ptr> %places, <8 x i1> %on, <8 x i32> %a)
  ret <8 x i32> %r
}

; CHECK-LABEL: set_a_high_word:
; CHECK:       vpbroadcastw %edi, %zmm0 {%k1}
; CHECK-NEXT:  retq
define <32 x i16> @set_a_high_word(<32 x i16> %a, i16 %x) {
  %r = insertelement <32 x i16> %a, i16 %x, i32 21
  ret <32 x i16> %r
}

; CHECK-LABEL: leading_zeros_of_words:
; CHECK-COUNT-2: vplzcntd
define <8 x i16> @leading_zeros_of_words(<8 x i16> %a) {
  %r = call <8 x i16> @llvm.ctlz.v8i16(<8 x i16> %a, i1 false)
  ret <8 x i16> %r
}

; CHECK-LABEL: bits_of_two_registers:
; CHECK:       kunpckbw
; CHECK-NEXT:  kmovw
define i16 @bits_of_two_registers(<16 x i64> %a, <16 x i64> %b) {
  %less = icmp slt <16 x i64> %a, %b
  %r = bitcast <16 x i1> %less to i16
  ret i16 %r
}

; Without BW, this takes two halves.
; CHECK-LABEL: sum_of_bytes:
; CHECK:       vpaddb %zmm1, %zmm0, %zmm0
define <64 x i8> @sum_of_bytes(<64 x i8> %a, <64 x i8> %b) {
  %r = add <64 x i8> %a, %b
  ret <64 x i8> %r
}
