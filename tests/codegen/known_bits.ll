; The analyses, on the DAG as it is built.
; RUN: dagsim dump %s --phase initial --known-bits | filecheck %s

; CHECK-LABEL: 'sum_of_nibbles:'
; CHECK: = add {{.*}} known 000?????, sign bits 3, never poison
define <16 x i8> @sum_of_nibbles(<16 x i8> %a, <16 x i8> %b) {
  %low = and <16 x i8> %a, splat (i8 15)
  %high = lshr <16 x i8> %b, splat (i8 4)
  %sum = add <16 x i8> %low, %high
  ret <16 x i8> %sum
}

; CHECK-LABEL: 'shifted_apart:'
; CHECK:      = sra
; CHECK-NEXT: lanes 0,2: known {{\?+}}, sign bits 9, never poison
; CHECK-NEXT: lanes 1,3: known {{\?+}}, sign bits 25, never poison
define <4 x i32> @shifted_apart(<4 x i32> %a) {
  %r = ashr <4 x i32> %a, <i32 8, i32 24, i32 8, i32 24>
  ret <4 x i32> %r
}

; Known bits do not pass a freeze of what may be poison.
; CHECK-LABEL: 'frozen_shift:'
; CHECK: = srl {{.*}} known 0???????, sign bits 1, may be poison
; CHECK: = freeze {{.*}} known ????????, sign bits 1, never poison
define i8 @frozen_shift(i8 %a, i8 %b) {
  %count = or i8 %b, 1
  %shifted = lshr i8 %a, %count
  %r = freeze i8 %shifted
  ret i8 %r
}
