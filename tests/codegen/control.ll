; RUN: dagsim compile %s --mattr=avx2 | filecheck %s

; A small loop keeps its values and its constant in registers, and has one jump.
; CHECK-LABEL: count_above:
; CHECK:       vpxor
; CHECK:       [[LOOP:.LBB[0-9_]+]]:
; CHECK-NEXT:  vpcmpgtd (%rdi,%[[I:r[a-z0-9]+]],4), %ymm0, %[[MASK:ymm[0-9]+]]
; CHECK-NEXT:  vpsubd %[[MASK]], %[[SUM:ymm[0-9]+]], %[[SUM]]
; CHECK-NEXT:  addq $8, %[[I]]
; CHECK-NEXT:  cmpq %rsi, %[[I]]
; CHECK-NEXT:  jb [[LOOP]]
define <8 x i32> @count_above(ptr %a, i64 %n, <8 x i32> %limit) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = phi <8 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  %v = load <8 x i32>, ptr %at, align 4
  %below = icmp sgt <8 x i32> %limit, %v
  %ones = sext <8 x i1> %below to <8 x i32>
  %more = sub <8 x i32> %count, %ones
  %next = add i64 %i, 8
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret <8 x i32> %more
}

; An address and a comparison fold into their users in other blocks.
; CHECK-LABEL: made_elsewhere:
; CHECK-NOT:   {{lea|set}}
; CHECK:       movl %edx, 12(%rdi,%rsi,4)
define void @made_elsewhere(ptr %a, i64 %i, i32 %x) {
  %element = getelementptr i32, ptr %a, i64 %i
  %at = getelementptr i8, ptr %element, i64 12
  %is_large = icmp sgt i32 %x, 100
  %is_set = icmp ne i32 %x, 0
  %is_short = icmp ult i64 %i, 20
  %both = select i1 %is_set, i1 %is_short, i1 false
  br i1 %both, label %inner, label %done
inner:
  br i1 %is_large, label %done, label %write
write:
  store i32 %x, ptr %at
  br label %done
done:
  ret void
}

define i64 @swapped_phis(i64 %a, i64 %b, i128 %c, <5 x i1> %m, i8 %n) {
entry:
  br label %loop
loop:
  %x = phi i64 [ %a, %entry ], [ %y, %loop ]
  %y = phi i64 [ %b, %entry ], [ %x, %loop ]
  %wide = phi i128 [ %c, %entry ], [ %turned, %loop ]
  %mask = phi <5 x i1> [ %m, %entry ], [ %flipped, %loop ]
  %unread = phi i64 [ undef, %entry ], [ %unread, %loop ]
  %i = phi i8 [ %n, %entry ], [ %half, %loop ]
  %turned = call i128 @llvm.fshl.i128(i128 %wide, i128 %wide, i128 64)
  %flipped = xor <5 x i1> %mask, <i1 1, i1 0, i1 1, i1 1, i1 0>
  %half = lshr i8 %i, 1
  %is_done = icmp eq i8 %i, 0
  %again = xor i1 %is_done, true
  br i1 %again, label %loop, label %done
done:
  %low = trunc i128 %wide to i64
  %bits = bitcast <5 x i1> %mask to i5
  %lanes = zext i5 %bits to i64
  %difference = sub i64 %x, %y
  %mixed = xor i64 %difference, %low
  %r = add i64 %mixed, %lanes
  ret i64 %r
}

; A loop with two ways in, whose values do not fit in the registers.
define <32 x i32> @irreducible(<32 x i32> %a, <32 x i32> %b, <32 x i32> %c, i8 %n) {
entry:
  %is_odd = trunc i8 %n to i1
  br i1 %is_odd, label %left, label %right
left:
  %x = phi <32 x i32> [ %a, %entry ], [ %w, %right ]
  %y = phi <32 x i32> [ %b, %entry ], [ %sum, %right ]
  %i = phi i8 [ %n, %entry ], [ %j, %right ]
  %half = lshr i8 %i, 1
  %mixed = xor <32 x i32> %x, %c
  br label %right
right:
  %v = phi <32 x i32> [ %c, %entry ], [ %mixed, %left ]
  %w = phi <32 x i32> [ %a, %entry ], [ %y, %left ]
  %j = phi i8 [ %n, %entry ], [ %half, %left ]
  %sum = add <32 x i32> %v, %b
  %again = icmp ne i8 %j, 0
  br i1 %again, label %left, label %done
done:
  %r = sub <32 x i32> %sum, %w
  ret <32 x i32> %r
}

define i32 @cases(i8 %x, i32 %y) {
entry:
  switch i8 %x, label %other [
    i8 1, label %small
    i8 2, label %small
    i8 3, label %small
    i8 0, label %done
    i8 9, label %done
    i8 64, label %other
    i8 -128, label %small
    i8 -1, label %done
  ]
small:
  br label %done
other:
  br label %done
done:
  %r = phi i32 [ 5, %small ], [ %y, %other ], [ 7, %entry ], [ 7, %entry ], [ 7, %entry ]
  ret i32 %r
}

; CHECK-LABEL: decided:
; CHECK-NEXT:  movl %esi, %eax
; CHECK-NEXT:  retq
define i32 @decided(i32 %x, i32 %y) {
entry:
  %never = icmp ult i32 %x, 0
  call void @llvm.assume(i1 true)
  br i1 %never, label %dead, label %done
dead:
  br label %done
done:
  %r = phi i32 [ %x, %dead ], [ %y, %entry ]
  ret i32 %r
}

; What holds of every incoming value holds of the phi.
; CHECK-LABEL: known_across_blocks:
; CHECK-NOT:   vpand
; CHECK:       .size
define <4 x i32> @known_across_blocks(<4 x i32> %a, i1 %c) {
entry:
  %top = lshr <4 x i32> %a, splat (i32 24)
  %not = xor i1 %c, true
  br i1 %not, label %less, label %done
less:
  %half = lshr <4 x i32> %top, splat (i32 1)
  br label %done
done:
  %either = phi <4 x i32> [ %top, %entry ], [ %half, %less ]
  %r = and <4 x i32> %either, splat (i32 255)
  ret <4 x i32> %r
}

; It holds only unless the lane is poison, so it does not stand in for the zeros of a shuffle.
; CHECK-LABEL: poison_across_blocks:
; CHECK:       {{vpblendw|vpand|vpshufb}}
define <16 x i8> @poison_across_blocks(<4 x float> %a) {
entry:
  %bytes = fptoui <4 x float> %a to <4 x i8>
  %wide = zext <4 x i8> %bytes to <4 x i32>
  br label %next
next:
  %all = bitcast <4 x i32> %wide to <16 x i8>
  %r = shufflevector <16 x i8> %all, <16 x i8> zeroinitializer, <16 x i32> <i32 0, i32 16, i32 16, i32 16, i32 4, i32 16, i32 16, i32 16, i32 8, i32 16, i32 16, i32 16, i32 12, i32 16, i32 16, i32 16>
  ret <16 x i8> %r
}

; Only once fabs is lowered does the condition turn out to be constant.
define i32 @decided_late(float %x) {
  %size = call float @llvm.fabs.f32(float %x)
  %bits = bitcast float %size to i32
  %sign = lshr i32 %bits, 31
  %is_positive = icmp eq i32 %sign, 0
  br i1 %is_positive, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
