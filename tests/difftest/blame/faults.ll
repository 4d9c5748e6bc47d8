; Functions for test_blame.py to spoil.

define <4 x i32> @difference(<4 x i32> %a, <4 x i32> %b) {
  %r = sub <4 x i32> %a, %b
  ret <4 x i32> %r
}

define <4 x i32> @halved(<4 x i32> %a) {
  %r = sdiv <4 x i32> %a, splat (i32 2)
  ret <4 x i32> %r
}

define <4 x i32> @shifted(<4 x i32> %a) {
  %r = ashr <4 x i32> %a, splat (i32 3)
  ret <4 x i32> %r
}

define i32 @masked(i32 %a, i32 %b) {
  %low = and i32 %a, 255
  %other = and i32 %b, 255
  %sum = add i32 %low, %other
  %r = and i32 %sum, 255
  ret i32 %r
}

define i32 @low_byte(i32 %a, i32 %b) {
  %mixed = xor i32 %a, %b
  %r = and i32 %mixed, 255
  ret i32 %r
}

define i8 @least(i8 %a, i8 %b) {
  %r = call i8 @llvm.smin.i8(i8 %a, i8 %b)
  ret i8 %r
}

define i128 @long_sum(i128 %a, i128 %b, i1 %twice) {
entry:
  %sum = add i128 %a, %b
  br i1 %twice, label %again, label %done
again:
  %more = add i128 %sum, %b
  br label %done
done:
  %r = phi i128 [ %sum, %entry ], [ %more, %again ]
  ret i128 %r
}

define <8 x i32> @widened(<8 x i16> %a) {
  %r = zext <8 x i16> %a to <8 x i32>
  ret <8 x i32> %r
}

define i64 @extended(i32 %a) {
  %r = sext i32 %a to i64
  ret i64 %r
}

define <4 x i32> @interleaved(<4 x i32> %a, <4 x i32> %b) {
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  ret <4 x i32> %r
}

define <4 x i32> @unaligned(ptr %p) {
  %r = load <4 x i32>, ptr %p, align 1
  ret <4 x i32> %r
}

define <3 x i32> @three(ptr %p) {
  %r = load <3 x i32>, ptr %p, align 4
  ret <3 x i32> %r
}

define i32 @exchanged(ptr %p, i32 %new) {
  %old = load i32, ptr %p
  store i32 %new, ptr %p
  ret i32 %old
}

; A wide, promoted sum goes round a loop that reads and writes memory.
define <8 x i24> @running_sum(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <8 x i24> [ zeroinitializer, %entry ], [ %new, %loop ]
  %row = load <8 x i8>, ptr %p, align 1
  %wide = sext <8 x i8> %row to <8 x i24>
  %new = sub <8 x i24> %wide, %sum
  %low = trunc <8 x i24> %new to <8 x i8>
  store <8 x i8> %low, ptr %p, align 1
  %next = add i8 %i, 1
  %limit = and i8 %n, 7
  %more = icmp ult i8 %i, %limit
  br i1 %more, label %loop, label %done
done:
  ret <8 x i24> %new
}

define i32 @rotating(i32 %a, i32 %b, i32 %n) {
entry:
  %limit = and i32 %n, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ %a, %entry ], [ %y, %loop ]
  %y = phi i32 [ %b, %entry ], [ %x, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %loop, label %done
done:
  ret i32 %x
}

define <4 x i32> @calling(<4 x i32> %a, <4 x i32> %b) {
  %d = call <4 x i32> @difference(<4 x i32> %a, <4 x i32> %b)
  %r = xor <4 x i32> %d, %a
  ret <4 x i32> %r
}

; The lane that is taken is defined, though another is poison.
define i32 @picked(<4 x i32> %a, <4 x i32> %b, i32 %lane) {
  %d = sub <4 x i32> %a, %b
  %some = insertelement <4 x i32> %d, i32 poison, i32 3
  %r = extractelement <4 x i32> %some, i32 %lane
  ret i32 %r
}
