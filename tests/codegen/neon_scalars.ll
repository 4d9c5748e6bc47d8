; RUN: dagsim compile %s --mtriple=arm64 | filecheck %s

; CHECK-LABEL: copy_in_pairs:
; CHECK-NEXT:  ldp q0, q1, [x0]
; CHECK-NEXT:  stp q0, q1, [x1]
; CHECK-NEXT:  ret
define void @copy_in_pairs(ptr %from, ptr %to) {
  %v = load <8 x i32>, ptr %from, align 4
  store <8 x i32> %v, ptr %to, align 4
  ret void
}

; CHECK-LABEL: volatile_is_not_paired:
; CHECK-NOT:   ldp
; CHECK-NOT:   stp
; CHECK:       ret
define void @volatile_is_not_paired(ptr %from, ptr %to) {
  %v = load volatile <8 x i32>, ptr %from, align 4
  store volatile <8 x i32> %v, ptr %to, align 4
  ret void
}

; The store may overlap either load, so the two stay apart.
; CHECK-LABEL: store_between_loads:
; CHECK-NOT:   ldp
; CHECK:       ret
define i64 @store_between_loads(ptr %p, ptr %q) {
  %a = load i64, ptr %p
  store i64 0, ptr %q
  %next = getelementptr i64, ptr %p, i64 1
  %b = load i64, ptr %next
  %r = sub i64 %a, %b
  ret i64 %r
}

; CHECK-LABEL: offsets:
; CHECK:       ldurh
; CHECK:       strb {{w[0-9]+}}, [x0, #300]
define void @offsets(ptr %p) {
  %odd = getelementptr i8, ptr %p, i64 3
  %far = getelementptr i8, ptr %p, i64 300
  %x = load i16, ptr %odd, align 1
  %y = lshr i16 %x, 3
  %z = trunc i16 %y to i8
  store i8 %z, ptr %far
  ret void
}

; CHECK-LABEL: large_aligned_frame:
; CHECK:       stp x29, x30, [sp, #-16]!
; CHECK:       and sp, x16, #0xffffffffffffffc0
; CHECK:       mov sp, x29
define i32 @large_aligned_frame(i32 %a, [8 x i64] %on_stack) {
  %slot = alloca [40000 x i8], align 64
  %end = getelementptr i8, ptr %slot, i64 39001
  store volatile i32 %a, ptr %end, align 1
  %x = load volatile i32, ptr %end, align 1
  %last = extractvalue [8 x i64] %on_stack, 7
  %y = trunc i64 %last to i32
  %r = add i32 %x, %y
  ret i32 %r
}

; CHECK-LABEL: shifted_operands:
; CHECK:       add {{.*}}, sxtw #2
; CHECK:       eor {{.*}}, lsr #7
; CHECK:       msub
define i64 @shifted_operands(i64 %a, i32 %i, i64 %b) {
  %wide = sext i32 %i to i64
  %scaled = shl i64 %wide, 2
  %sum = add i64 %a, %scaled
  %high = lshr i64 %b, 7
  %mixed = xor i64 %sum, %high
  %product = mul i64 %a, %b
  %r = sub i64 %mixed, %product
  ret i64 %r
}

; CHECK-LABEL: inverted_operands:
; CHECK-DAG:   orn
; CHECK-DAG:   eon
; CHECK-DAG:   bic
define {i32, i32, i32} @inverted_operands(i32 %a, i32 %b) {
  %n = xor i32 %b, -1
  %x = or i32 %a, %n
  %y = xor i32 %a, %n
  %z = and i32 %a, %n
  %s = insertvalue {i32, i32, i32} poison, i32 %x, 0
  %t = insertvalue {i32, i32, i32} %s, i32 %y, 1
  %r = insertvalue {i32, i32, i32} %t, i32 %z, 2
  ret {i32, i32, i32} %r
}

; CHECK-LABEL: test_bits:
; CHECK-NEXT:  tst w0, #0x30
; CHECK-NEXT:  csinc w0, w1, wzr, ne
define i32 @test_bits(i32 %a, i32 %b) {
  %bits = and i32 %a, 48
  %c = icmp eq i32 %bits, 0
  %r = select i1 %c, i32 1, i32 %b
  ret i32 %r
}

; CHECK-LABEL: choose_on_one_lane:
; CHECK:       cmp
; CHECK-NEXT:  csel
; CHECK-NEXT:  ret
define i32 @choose_on_one_lane(<1 x i16> %a, i32 %b, i32 %c) {
  %m = icmp slt <1 x i16> %a, splat (i16 9)
  %all = call i1 @llvm.vector.reduce.and.v1i1(<1 x i1> %m)
  %r = select i1 %all, i32 %b, i32 %c
  ret i32 %r
}

; CHECK-LABEL: extend_loads:
; CHECK-DAG:   ldrsw
; CHECK-DAG:   ldrsh
; CHECK-DAG:   ldrsb
define {i64, i64, i32, i32} @extend_loads(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %c = load i16, ptr %p
  %d = load i8, ptr %q
  %w = sext i32 %a to i64
  %x = zext i32 %b to i64
  %y = sext i16 %c to i32
  %z = sext i8 %d to i32
  %s = insertvalue {i64, i64, i32, i32} poison, i64 %w, 0
  %t = insertvalue {i64, i64, i32, i32} %s, i64 %x, 1
  %u = insertvalue {i64, i64, i32, i32} %t, i32 %y, 2
  %r = insertvalue {i64, i64, i32, i32} %u, i32 %z, 3
  ret {i64, i64, i32, i32} %r
}

; CHECK-LABEL: long_products:
; CHECK-DAG:   smull
; CHECK-DAG:   umull
; CHECK-DAG:   fnmul
define {i64, i64, float} @long_products(i32 %a, i32 %b, float %c, float %d) {
  %sa = sext i32 %a to i64
  %sb = sext i32 %b to i64
  %ua = zext i32 %a to i64
  %ub = zext i32 %b to i64
  %x = mul i64 %sa, %sb
  %y = mul i64 %ua, %ub
  %p = fmul float %c, %d
  %z = fneg float %p
  %s = insertvalue {i64, i64, float} poison, i64 %x, 0
  %t = insertvalue {i64, i64, float} %s, i64 %y, 1
  %r = insertvalue {i64, i64, float} %t, float %z, 2
  ret {i64, i64, float} %r
}

; CHECK-LABEL: all_ones_if_less:
; CHECK:       csinv w0, w2, wzr, ge
define i32 @all_ones_if_less(i32 %a, i32 %b, i32 %c) {
  %less = icmp slt i32 %a, %b
  %r = select i1 %less, i32 -1, i32 %c
  ret i32 %r
}

define internal i32 @twice(i32 %a) {
  %r = shl i32 %a, 1
  ret i32 %r
}

; CHECK-LABEL: call_either:
; CHECK:       stp x29, x30
; CHECK:       blr x17
define i32 @call_either(i1 %c, i32 %a) {
  %callee = select i1 %c, ptr @twice, ptr @thrice
  %r = call i32 %callee(i32 %a)
  ret i32 %r
}

define internal i32 @thrice(i32 %a) {
  %r = mul i32 %a, 3
  ret i32 %r
}
