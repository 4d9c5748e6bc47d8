; RUN: dagsim compile %s --mattr=avx2 | filecheck %s

%record = type { i64, [5 x i32], i8 }
%floats = type { float, double, float, double }

declare void @report(ptr, ...)

define internal i32 @difference(i32 signext %a, i8 zeroext %b) {
  %wide = zext i8 %b to i32
  %r = sub i32 %a, %wide
  ret i32 %r
}

; CHECK-LABEL: outlives_calls:
; CHECK:       pushq %rbx
; CHECK-NOT:   vzeroupper
; CHECK:       callq difference
; CHECK:       callq difference
; CHECK:       popq %rbx
define float @outlives_calls(i8 %b, i32 %a, float %x) {
  %first = call i32 @difference(i32 signext %a, i8 zeroext %b)
  %second = call i32 @difference(i32 signext %first, i8 zeroext %b)
  %sum = add i32 %second, %a
  %real = sitofp i32 %sum to float
  %r = fadd float %real, %x
  ret float %r
}

define internal i64 @many(i128 %a, i64 %b, i64 %c, i64 %d, i128 %e, i16 %f, i16 %g) {
  %wide = xor i128 %a, %e
  %top = lshr i128 %wide, 37
  %low = trunc i128 %top to i64
  %fg = sub i16 %f, %g
  %short = sext i16 %fg to i64
  %bc = sub i64 %b, %c
  %bcd = mul i64 %bc, %d
  %sum = add i64 %bcd, %low
  %r = xor i64 %sum, %short
  ret i64 %r
}

define i64 @rotates_arguments(i64 %a, i64 %b, i64 %c, i128 %d, i16 %e, i16 %f, i128 %g) {
  %r = call i64 @many(i128 %g, i64 %c, i64 %a, i64 %b, i128 %d, i16 %f, i16 %e)
  ret i64 %r
}

define internal <64 x i32> @long_difference(<64 x i32> %a, <16 x i32> %b) {
  %wide = shufflevector <16 x i32> %b, <16 x i32> poison, <64 x i32> zeroinitializer
  %r = sub <64 x i32> %a, %wide
  ret <64 x i32> %r
}

; The callee takes ymm registers, and more on an aligned stack. Its result comes back in memory.
; CHECK-LABEL: long_vectors:
; CHECK:       andq $-{{[0-9]+}}, %rsp
; CHECK-NOT:   vzeroupper
; CHECK:       callq long_difference
define <2 x i32> @long_vectors(<64 x i32> %a, <16 x i32> %b) {
  %all = call <64 x i32> @long_difference(<64 x i32> %a, <16 x i32> %b)
  %r = shufflevector <64 x i32> %all, <64 x i32> %a, <2 x i32> <i32 63, i32 70>
  ret <2 x i32> %r
}

; CHECK-LABEL: clears_upper_halves:
; CHECK:       vzeroupper
; CHECK-NEXT:  callq difference
define <8 x float> @clears_upper_halves(<8 x float> %v, i32 %a) {
  %square = fmul <8 x float> %v, %v
  %n = call i32 @difference(i32 %a, i8 3)
  %x = sitofp i32 %n to float
  %r = insertelement <8 x float> %square, float %x, i32 1
  ret <8 x float> %r
}

define internal %floats @four_floats(float %x, double %y) {
  %minus_x = fsub float 1.0, %x
  %minus_y = fsub double 2.0, %y
  %a = insertvalue %floats poison, float %x, 0
  %b = insertvalue %floats %a, double %y, 1
  %c = insertvalue %floats %b, float %minus_x, 2
  %d = insertvalue %floats %c, double %minus_y, 3
  ret %floats %d
}

; The x87 stack is emptied even of a result that nothing reads.
; CHECK-LABEL: x87_results:
; CHECK:       callq four_floats
; CHECK-NEXT:  fstps
; CHECK-NEXT:  fstpl
define double @x87_results(i16 %a, i16 %b) {
  %x = sitofp i16 %a to float
  %y = sitofp i16 %b to double
  %first = call %floats @four_floats(float %x, double %y)
  %third = extractvalue %floats %first, 2
  %second = call %floats @four_floats(float %third, double %y)
  %fourth = extractvalue %floats %first, 3
  %again = extractvalue %floats %second, 2
  %wide = fpext float %again to double
  %r = fsub double %fourth, %wide
  ret double %r
}

define void @edits_its_copy(ptr sret(%record) align 8 %out, ptr byval(%record) align 8 %in, i32 %x) {
  %field = getelementptr %record, ptr %in, i64 0, i32 1, i64 4
  store i32 %x, ptr %field
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %in, i64 29, i1 false)
  ret void
}

define i32 @passes_by_value(ptr align 8 %in, i32 %x) {
  %out = alloca %record
  call void @llvm.lifetime.start.p0(ptr %out)
  call void @edits_its_copy(ptr sret(%record) align 8 %out, ptr byval(%record) align 8 %in, i32 %x)
  %field = getelementptr i8, ptr %out, i64 22
  %r = load i32, ptr %field, align 1
  call void @llvm.lifetime.end.p0(ptr %out)
  ret i32 %r
}

; CHECK-LABEL: reports_and_traps:
; CHECK:       retq
; CHECK:       movl $1, %eax
; CHECK:       callq report@PLT
; CHECK-NEXT:  ud2
; CHECK-NOT:   ud2
define i32 @reports_and_traps(i32 %x, double %y) {
  %is_odd = trunc i32 %x to i1
  %rare = call i1 @llvm.expect.i1(i1 %is_odd, i1 false)
  br i1 %rare, label %fail, label %fine
fail:
  call void (ptr, ...) @report(ptr null, double %y, i32 %x)
  call void @llvm.trap()
  unreachable
fine:
  ret i32 %x
}

; CHECK-LABEL: recursive:
define i32 @recursive(i32 %n) {
  %small = and i32 %n, 7
  %is_done = icmp eq i32 %small, 0
  br i1 %is_done, label %done, label %more
more:
  %less = add i32 %small, -1
  %rest = call i32 @recursive(i32 %less)
  %product = mul i32 %rest, %n
  ret i32 %product
done:
  ret i32 1
}

; What a loop keeps across a call stays in the registers that the callee saves.
; CHECK-LABEL: calls_in_a_loop:
; CHECK-NOT:   (%rsp)
; CHECK:       retq
define i32 @calls_in_a_loop(i32 %start, i8 %step) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ %start, %entry ], [ %less, %loop ]
  %less = call i32 @difference(i32 %total, i8 %step)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 5
  br i1 %again, label %loop, label %done
done:
  ret i32 %less
}
