; RUN: dagsim compile %s --mattr=avx2 | filecheck %s

; CHECK-LABEL: short_copy:
; CHECK-NEXT:  vmovdqu (%rsi), %xmm0
; CHECK-NEXT:  vmovdqu %xmm0, (%rdi)
; CHECK-NEXT:  movl 15(%rsi), %eax
; CHECK-NEXT:  movl %eax, 15(%rdi)
; CHECK-NEXT:  retq
define void @short_copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 19, i1 false)
  ret void
}

define void @short_move(ptr %from) {
  %to = getelementptr i8, ptr %from, i64 5
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 71, i1 false)
  ret void
}

define void @short_fill(ptr %to, i8 %byte) {
  call void @llvm.memset.p0.i64(ptr %to, i8 %byte, i64 39, i1 false)
  ret void
}

; CHECK-LABEL: long_copy:
; CHECK-NOT:   call
define void @long_copy(ptr noalias %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %from, i32 150, i1 true)
  ret void
}

define void @move_either_way(ptr %base, i64 %a, i64 %b, i32 %n) {
  %first = and i64 %a, 31
  %second = and i64 %b, 31
  %length = and i32 %n, 63
  %to = getelementptr i8, ptr %base, i64 %first
  %from = getelementptr i8, ptr %base, i64 %second
  call void @llvm.memmove.p0.p0.i32(ptr %to, ptr %from, i32 %length, i1 false)
  ret void
}

define void @fill(ptr %to, i8 %byte, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %to, i8 %byte, i64 %n, i1 false)
  ret void
}
