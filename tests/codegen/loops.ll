; RUN: dagsim compile %s --mattr=avx2 | filecheck %s
; What a loop vectoriser writes: sums, wide arithmetic, interleaved lanes, and addresses.

; CHECK-LABEL: dot_product:
; CHECK:       .p2align 5
; CHECK:       vpmaddwd
; CHECK-NOT:   vpmulld
define i32 @dot_product(ptr %a, ptr %b, i8 %count) {
entry:
  %n = zext i8 %count to i64
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <8 x i32> [ zeroinitializer, %entry ], [ %added, %loop ]
  %a.at = getelementptr i16, ptr %a, i64 %i
  %a.i = load <8 x i16>, ptr %a.at, align 1
  %b.at = getelementptr i16, ptr %b, i64 %i
  %b.i = load <8 x i16>, ptr %b.at, align 1
  %x = sext <8 x i16> %a.i to <8 x i32>
  %y = sext <8 x i16> %b.i to <8 x i32>
  %term = mul <8 x i32> %x, %y
  %added = add <8 x i32> %sum, %term
  %next = add i64 %i, 8
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  %r = call i32 @llvm.vector.reduce.add(<8 x i32> %added)
  ret i32 %r
}

; One lane is read by itself, so the lanes must not mix.
; CHECK-LABEL: dot_product_by_lane:
; CHECK:       vpmaddwd %ymm
define i32 @dot_product_by_lane(ptr %a, ptr %b, i8 %count) {
entry:
  %n = zext i8 %count to i64
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <8 x i32> [ zeroinitializer, %entry ], [ %added, %loop ]
  %a.at = getelementptr i16, ptr %a, i64 %i
  %a.i = load <8 x i16>, ptr %a.at, align 1
  %b.at = getelementptr i16, ptr %b, i64 %i
  %b.i = load <8 x i16>, ptr %b.at, align 1
  %x = sext <8 x i16> %a.i to <8 x i32>
  %y = sext <8 x i16> %b.i to <8 x i32>
  %term = mul <8 x i32> %x, %y
  %added = add <8 x i32> %sum, %term
  %next = add i64 %i, 8
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  %r = call i32 @llvm.vector.reduce.add(<8 x i32> %added)
  %lane = extractelement <8 x i32> %sum, i32 1
  %both = xor i32 %r, %lane
  ret i32 %both
}

; CHECK-LABEL: absolute_differences:
; CHECK:       vpsadbw
define i32 @absolute_differences(ptr %a, ptr %b, i8 %count) {
entry:
  %n = zext i8 %count to i64
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <8 x i32> [ zeroinitializer, %entry ], [ %added, %loop ]
  %a.at = getelementptr i8, ptr %a, i64 %i
  %a.i = load <8 x i8>, ptr %a.at, align 1
  %b.at = getelementptr i8, ptr %b, i64 %i
  %b.i = load <8 x i8>, ptr %b.at, align 1
  %x = zext <8 x i8> %a.i to <8 x i32>
  %y = zext <8 x i8> %b.i to <8 x i32>
  %d = sub <8 x i32> %x, %y
  %term = call <8 x i32> @llvm.abs(<8 x i32> %d, i1 true)
  %added = add <8 x i32> %sum, %term
  %next = add i64 %i, 8
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  %r = call i32 @llvm.vector.reduce.add(<8 x i32> %added)
  ret i32 %r
}

; CHECK-LABEL: squared_differences:
; CHECK:       vpsubw
; CHECK-NEXT:  vpmaddwd
define i32 @squared_differences(ptr %a, ptr %b, i8 %count) {
entry:
  %n = zext i8 %count to i64
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <8 x i32> [ zeroinitializer, %entry ], [ %added, %loop ]
  %a.at = getelementptr i8, ptr %a, i64 %i
  %a.i = load <8 x i8>, ptr %a.at, align 1
  %b.at = getelementptr i8, ptr %b, i64 %i
  %b.i = load <8 x i8>, ptr %b.at, align 1
  %x = zext <8 x i8> %a.i to <8 x i32>
  %y = zext <8 x i8> %b.i to <8 x i32>
  %d = sub <8 x i32> %x, %y
  %term = mul <8 x i32> %d, %d
  %added = add <8 x i32> %sum, %term
  %next = add i64 %i, 8
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  %r = call i32 @llvm.vector.reduce.add(<8 x i32> %added)
  ret i32 %r
}

; CHECK-LABEL: count_either:
; CHECK:       vpmovsxwd
; CHECK-NEXT:  vpsubd
define i32 @count_either(ptr %a, ptr %b, i8 %count) {
entry:
  %n = zext i8 %count to i64
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <8 x i32> [ zeroinitializer, %entry ], [ %added, %loop ]
  %a.at = getelementptr i16, ptr %a, i64 %i
  %a.i = load <8 x i16>, ptr %a.at, align 1
  %b.at = getelementptr i16, ptr %b, i64 %i
  %b.i = load <8 x i16>, ptr %b.at, align 1
  %c = icmp slt <8 x i16> %a.i, %b.i
  %e = icmp eq <8 x i16> %a.i, splat (i16 7)
  %m = or <8 x i1> %c, %e
  %term = zext <8 x i1> %m to <8 x i32>
  %added = add <8 x i32> %sum, %term
  %next = add i64 %i, 8
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  %r = call i32 @llvm.vector.reduce.add(<8 x i32> %added)
  ret i32 %r
}

; CHECK-LABEL: sums_of_bytes_and_words:
; CHECK-DAG:   vpsadbw
; CHECK-DAG:   vpmaddwd
define i32 @sums_of_bytes_and_words(<16 x i8> %a, <16 x i16> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = sext <16 x i16> %b to <16 x i32>
  %d = sub <16 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add(<16 x i32> %d)
  ret i32 %r
}

; Constants are loaded before the loop, and `nneg` allows the signed conversion.
; CHECK-LABEL: constant_and_counter:
; CHECK:       .LCPI
; CHECK:       .p2align
; CHECK-NOT:   .LCPI
; CHECK:       vcvtdq2ps
; CHECK-NOT:   .LCPI
; CHECK:       jb
define void @constant_and_counter(ptr %a, i8 %count) {
entry:
  %n = zext i8 %count to i64
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr i32, ptr %a, i64 %i
  %a.i = load <8 x i32>, ptr %a.at, align 1
  %x = uitofp nneg <8 x i32> %a.i to <8 x float>
  %y = fadd <8 x float> %x, splat (float 1.5)
  store <8 x float> %y, ptr %a.at, align 1
  %next = add i64 %i, 8
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}

; CHECK-LABEL: times_three:
; CHECK-NOT:   vpmulld
; CHECK:       ret
define void @times_three(ptr %a, i8 %count) {
entry:
  %n = zext i8 %count to i64
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr i32, ptr %a, i64 %i
  %a.i = load <8 x i32>, ptr %a.at, align 1
  %y = mul <8 x i32> %a.i, splat (i32 3)
  store <8 x i32> %y, ptr %a.at, align 1
  %next = add i64 %i, 8
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}

; CHECK-LABEL: sevenths:
; CHECK-NOT:   vpsrlq
; CHECK:       ret
define void @sevenths(ptr %a, i8 %count) {
entry:
  %n = zext i8 %count to i64
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr i32, ptr %a, i64 %i
  %a.i = load <8 x i32>, ptr %a.at, align 1
  %y = sdiv <8 x i32> %a.i, splat (i32 7)
  store <8 x i32> %y, ptr %a.at, align 1
  %next = add i64 %i, 8
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}

; The two rows share a counter for their product. The conversion does not wait for the last one.
; CHECK-LABEL: column:
; CHECK:       .p2align 5
; CHECK-NOT:   imulq
; CHECK:       vxorps
; CHECK-NEXT:  vcvtsi2ss
; CHECK-NOT:   imulq
; CHECK:       jb
define void @column(ptr %a, ptr noalias %out, i2 %width, i2 %x, i8 %count) {
entry:
  %n = zext i8 %count to i64
  %stride = zext i2 %width to i64
  %start = zext i2 %x to i64
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %odd = or disjoint i64 %i, 1
  %row0 = mul i64 %i, %stride
  %row1 = mul i64 %odd, %stride
  %index0 = add i64 %row0, %start
  %index1 = sub i64 %row1, %start
  %twice = shl i64 %index1, 1
  %at0 = getelementptr [2 x i16], ptr %a, i64 %index0, i64 1
  %at1 = getelementptr i16, ptr %a, i64 %twice
  %x0 = load i16, ptr %at0
  %x1 = load i16, ptr %at1
  %both = xor i16 %x0, %x1
  %real = sitofp i16 %both to float
  %to = getelementptr float, ptr %out, i64 %i
  store float %real, ptr %to
  %next = add i64 %i, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}

; The mask and the counts are made before the loop, and `samesign` allows the signed comparison.
; CHECK-LABEL: invariant_choice:
; CHECK:       .p2align 5
; CHECK-NOT:   vpbroadcast
; CHECK:       vpsrlvd
; CHECK-NOT:   vpbroadcast
; CHECK:       vpcmpgtd
; CHECK:       jb
define void @invariant_choice(ptr %a, i32 %k, i8 %count) {
entry:
  %n = zext i8 %count to i64
  %is_small = icmp ult i32 %k, 20
  %by = and i32 %k, 15
  %one = insertelement <8 x i32> poison, i32 %by, i64 0
  %every = shufflevector <8 x i32> %one, <8 x i32> poison, <8 x i32> zeroinitializer
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr i32, ptr %a, i64 %i
  %a.i = load <8 x i32>, ptr %a.at, align 1
  %shifted = lshr <8 x i32> %a.i, %every
  %chosen = select i1 %is_small, <8 x i32> %shifted, <8 x i32> %a.i
  %less = icmp samesign ult <8 x i32> %chosen, splat (i32 60)
  %mask = sext <8 x i1> %less to <8 x i32>
  store <8 x i32> %mask, ptr %a.at, align 1
  %next = add i64 %i, 8
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}

; CHECK-LABEL: add_and_clamp:
; CHECK:       vpaddsw
; CHECK-NEXT:  retq
define <16 x i16> @add_and_clamp(<16 x i16> %a, <16 x i16> %b) {
  %x = sext <16 x i16> %a to <16 x i32>
  %y = sext <16 x i16> %b to <16 x i32>
  %s = add <16 x i32> %x, %y
  %low = icmp slt <16 x i32> %s, splat (i32 -32767)
  %fits = icmp slt <16 x i32> %s, splat (i32 32767)
  %t = trunc <16 x i32> %s to <16 x i16>
  %u = select <16 x i1> %low, <16 x i16> splat (i16 -32768), <16 x i16> %t
  %r = select <16 x i1> %fits, <16 x i16> %u, <16 x i16> splat (i16 32767)
  ret <16 x i16> %r
}

; CHECK-LABEL: add_and_limit:
; CHECK:       vpaddusb
; CHECK-NEXT:  retq
define <16 x i8> @add_and_limit(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %s = add <16 x i32> %x, %y
  %m = call <16 x i32> @llvm.umin(<16 x i32> %s, <16 x i32> splat (i32 255))
  %r = trunc nuw <16 x i32> %m to <16 x i8>
  ret <16 x i8> %r
}

; CHECK-LABEL: subtract_and_limit:
; CHECK:       vpsubusb
; CHECK-NEXT:  retq
define <16 x i8> @subtract_and_limit(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %s = sub <16 x i32> %x, %y
  %m = call <16 x i32> @llvm.smax(<16 x i32> %s, <16 x i32> zeroinitializer)
  %r = trunc <16 x i32> %m to <16 x i8>
  ret <16 x i8> %r
}

; CHECK-LABEL: filter_in_words:
; CHECK:       vpmullw
; CHECK:       vpsraw
; CHECK:       vpackuswb
define <16 x i8> @filter_in_words(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %p = mul <16 x i32> %x, splat (i32 20)
  %d = sub <16 x i32> %p, %y
  %s = ashr <16 x i32> %d, splat (i32 3)
  %low = icmp slt <16 x i32> %s, splat (i32 1)
  %fits = icmp slt <16 x i32> %s, splat (i32 255)
  %t = trunc <16 x i32> %s to <16 x i8>
  %u = select <16 x i1> %low, <16 x i8> splat (i8 0), <16 x i8> %t
  %r = select <16 x i1> %fits, <16 x i8> %u, <16 x i8> splat (i8 255)
  ret <16 x i8> %r
}

; CHECK-LABEL: edges_in_words:
; CHECK:       vpabsw
; CHECK:       vpsrlw
define <16 x i8> @edges_in_words(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %p = shl <16 x i32> %x, splat (i32 2)
  %d = sub <16 x i32> %p, %y
  %e = call <16 x i32> @llvm.abs(<16 x i32> %d, i1 false)
  %c = icmp sgt <16 x i32> %d, splat (i32 -9)
  %k = select <16 x i1> %c, <16 x i32> %e, <16 x i32> %y
  %m = call <16 x i32> @llvm.umax(<16 x i32> %k, <16 x i32> %x)
  %s = lshr <16 x i32> %m, splat (i32 3)
  %r = trunc <16 x i32> %s to <16 x i8>
  ret <16 x i8> %r
}

; The shift brings down a bit that 16 would lose.
; CHECK-LABEL: too_wide_for_words:
; CHECK:       vpsrld
define <16 x i8> @too_wide_for_words(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %p = mul <16 x i32> %x, splat (i32 257)
  %d = add <16 x i32> %p, %y
  %s = lshr <16 x i32> %d, splat (i32 9)
  %r = trunc <16 x i32> %s to <16 x i8>
  ret <16 x i8> %r
}

; CHECK-LABEL: multiply_pixels:
; CHECK-NOT:   vperm
; CHECK:       vpackuswb
; CHECK-NEXT:  retq
define <32 x i8> @multiply_pixels(<32 x i8> %a, <32 x i8> %b) {
  %x = zext <32 x i8> %a to <32 x i16>
  %y = zext <32 x i8> %b to <32 x i16>
  %p = mul <32 x i16> %x, %y
  %q = add <32 x i16> %p, splat (i16 128)
  %s = lshr <32 x i16> %q, splat (i16 8)
  %r = trunc <32 x i16> %s to <32 x i8>
  ret <32 x i8> %r
}

; CHECK-LABEL: product_of_words:
; CHECK:       vpmaddwd
; CHECK-NEXT:  retq
define <8 x i32> @product_of_words(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %r = mul <8 x i32> %x, %y
  ret <8 x i32> %r
}

; CHECK-LABEL: top_of_product:
; CHECK:       vpmulhuw
; CHECK-NEXT:  vpsrlw $3
; CHECK-NEXT:  retq
define <8 x i16> @top_of_product(<8 x i16> %a, <8 x i16> %b) {
  %x = zext <8 x i16> %a to <8 x i32>
  %y = zext <8 x i16> %b to <8 x i32>
  %p = mul <8 x i32> %x, %y
  %s = lshr <8 x i32> %p, splat (i32 19)
  %r = trunc <8 x i32> %s to <8 x i16>
  ret <8 x i16> %r
}

; CHECK-LABEL: step_function:
; CHECK-NOT:   vcvt
; CHECK:       retq
define <8 x float> @step_function(<8 x float> %a, <8 x float> %b) {
  %c = fcmp olt <8 x float> %a, %b
  %r = uitofp <8 x i1> %c to <8 x float>
  ret <8 x float> %r
}

; CHECK-LABEL: extend_from_memory:
; CHECK-DAG:   vpmovsxwd (%rdi)
; CHECK-DAG:   vpmovsxwd 16(%rdi)
define <16 x i32> @extend_from_memory(ptr %p) {
  %a = load <16 x i16>, ptr %p, align 2
  %r = sext <16 x i16> %a to <16 x i32>
  ret <16 x i32> %r
}

; CHECK-LABEL: difference_of_channels:
; CHECK-NOT:   vpshufb
; CHECK:       vpsrad $16
define <8 x i32> @difference_of_channels(<16 x i16> %a, <32 x i8> %b) {
  %left = shufflevector <16 x i16> %a, <16 x i16> poison, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14>
  %red = shufflevector <32 x i8> %b, <32 x i8> poison, <8 x i32> <i32 3, i32 7, i32 11, i32 15, i32 19, i32 23, i32 27, i32 31>
  %x = sext <8 x i16> %left to <8 x i32>
  %y = zext <8 x i8> %red to <8 x i32>
  %r = sub <8 x i32> %x, %y
  ret <8 x i32> %r
}

; CHECK-LABEL: quadwords_to_doubles:
; CHECK-NOT:   cvtsi2sd
; CHECK:       vaddpd
define <4 x double> @quadwords_to_doubles(<4 x i64> %a) {
  %r = sitofp <4 x i64> %a to <4 x double>
  ret <4 x double> %r
}

; An operand that is undef gets a register that the instruction waits for anyway.
; CHECK-LABEL: last_and_first_words:
; CHECK:       vpalignr $6, [[BOTH:%xmm[0-9]+]], [[BOTH]]
define <4 x i16> @last_and_first_words(<4 x i16> %a, <4 x i16> %b) {
  %r = shufflevector <4 x i16> %a, <4 x i16> %b, <4 x i32> <i32 3, i32 4, i32 5, i32 6>
  ret <4 x i16> %r
}

; CHECK-LABEL: interleave_two:
; CHECK-NOT:   vpermq
; CHECK:       retq
define <8 x i64> @interleave_two(<4 x i64> %a, <4 x i64> %b) {
  %r = shufflevector <4 x i64> %a, <4 x i64> %b, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  ret <8 x i64> %r
}

; CHECK-LABEL: interleave_three:
; CHECK-COUNT-3: vpermps
; CHECK-NOT:   vperm
; CHECK:       retq
define void @interleave_three(ptr %p, <8 x float> %a, <8 x float> %b, <8 x float> %c, <8 x float> %d) {
  %x = shufflevector <8 x float> %a, <8 x float> %b, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %y = shufflevector <8 x float> %c, <8 x float> %d, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %z = shufflevector <16 x float> %x, <16 x float> %y, <24 x i32> <i32 0, i32 8, i32 16, i32 1, i32 9, i32 17, i32 2, i32 10, i32 18, i32 3, i32 11, i32 19, i32 4, i32 12, i32 20, i32 5, i32 13, i32 21, i32 6, i32 14, i32 22, i32 7, i32 15, i32 23>
  store <24 x float> %z, ptr %p, align 1
  ret void
}

; CHECK-LABEL: interleave_three_words:
; CHECK-COUNT-3: vpshufb
; CHECK-NOT:   vpshufb
; CHECK:       retq
define void @interleave_three_words(ptr %p, <16 x i16> %a, <16 x i16> %b, <16 x i16> %c, <16 x i16> %d) {
  %x = shufflevector <16 x i16> %a, <16 x i16> %b, <32 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31>
  %y = shufflevector <16 x i16> %c, <16 x i16> %d, <32 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31>
  %z = shufflevector <32 x i16> %x, <32 x i16> %y, <48 x i32> <i32 0, i32 16, i32 32, i32 1, i32 17, i32 33, i32 2, i32 18, i32 34, i32 3, i32 19, i32 35, i32 4, i32 20, i32 36, i32 5, i32 21, i32 37, i32 6, i32 22, i32 38, i32 7, i32 23, i32 39, i32 8, i32 24, i32 40, i32 9, i32 25, i32 41, i32 10, i32 26, i32 42, i32 11, i32 27, i32 43, i32 12, i32 28, i32 44, i32 13, i32 29, i32 45, i32 14, i32 30, i32 46, i32 15, i32 31, i32 47>
  store <48 x i16> %z, ptr %p, align 1
  ret void
}

; CHECK-LABEL: interleave_four:
; CHECK-NOT:   vpermd
; CHECK:       retq
define void @interleave_four(ptr %p, <8 x i32> %a, <8 x i32> %b, <8 x i32> %c, <8 x i32> %d) {
  %x = shufflevector <8 x i32> %a, <8 x i32> %b, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %y = shufflevector <8 x i32> %c, <8 x i32> %d, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %z = shufflevector <16 x i32> %x, <16 x i32> %y, <32 x i32> <i32 0, i32 8, i32 16, i32 24, i32 1, i32 9, i32 17, i32 25, i32 2, i32 10, i32 18, i32 26, i32 3, i32 11, i32 19, i32 27, i32 4, i32 12, i32 20, i32 28, i32 5, i32 13, i32 21, i32 29, i32 6, i32 14, i32 22, i32 30, i32 7, i32 15, i32 23, i32 31>
  store <32 x i32> %z, ptr %p, align 1
  ret void
}

; CHECK-LABEL: every_third:
; CHECK-COUNT-2: vpblendd
; CHECK:       vpermd
define <8 x i32> @every_third(ptr %p) {
  %a = load <24 x i32>, ptr %p, align 4
  %r = shufflevector <24 x i32> %a, <24 x i32> poison, <8 x i32> <i32 1, i32 4, i32 7, i32 10, i32 13, i32 16, i32 19, i32 22>
  ret <8 x i32> %r
}

define <16 x i16> @every_third_word(ptr %p) {
  %a = load <48 x i16>, ptr %p, align 2
  %r = shufflevector <48 x i16> %a, <48 x i16> poison, <16 x i32> <i32 2, i32 5, i32 8, i32 11, i32 14, i32 17, i32 20, i32 23, i32 26, i32 29, i32 32, i32 35, i32 38, i32 41, i32 44, i32 47>
  ret <16 x i16> %r
}
