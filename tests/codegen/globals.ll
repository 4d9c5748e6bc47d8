; RUN: dagsim compile %s --mattr=avx2 | filecheck %s

@squares = internal constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]
@counter = hidden global i32 7
@shared = global i32 3
@third = constant ptr getelementptr (i8, ptr @squares, i64 8)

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
