; RUN: dagsim compile %s --mattr=avx2 | filecheck %s

@squares = internal constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]
@counter = hidden global i32 7
@shared = global i32 3
@third = constant ptr getelementptr (i8, ptr @squares, i64 8)
@distances = private constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @counter to i64), i64 ptrtoint (ptr @distances to i64)) to i32)]

define i32 @through_a_relative_table() {
  %at = call ptr @llvm.load.relative.i64(ptr @distances, i64 0)
  %r = load i32, ptr %at
  ret i32 %r
}

; CHECK-LABEL: near_and_far:
; CHECK-DAG:   leaq squares(%rip)
; CHECK-DAG:   movq shared@GOTPCREL(%rip)
; CHECK-DAG:   movl %{{[a-z0-9]+}}, counter(%rip)
define i32 @near_and_far(i64 %i) {
  %index = and i64 %i, 3
  %at = getelementptr i32, ptr @squares, i64 %index
  %square = load i32, ptr %at
  store i32 %square, ptr @counter
  %old = load i32, ptr @shared
  %pointer = load ptr, ptr @third
  %four = load i32, ptr %pointer
  %r = add i32 %old, %four
  ret i32 %r
}

; CHECK:       .hidden counter
; CHECK:       .section .data.rel.ro
; CHECK:       third:
; CHECK-NEXT:  .8byte squares+8
; CHECK:       .4byte counter-(.Ldistances)
