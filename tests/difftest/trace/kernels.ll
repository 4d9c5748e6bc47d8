; Functions whose code, in kernels.s, has faults planted in it by the tests.

define i32 @squares(ptr %p, i32 %n) {
entry:
  %count = zext i32 %n to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <4 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
  %at = getelementptr <4 x i32>, ptr %p, i64 %i
  %v = load <4 x i32>, ptr %at, align 1
  %square = mul <4 x i32> %v, %v
  %more = add <4 x i32> %sum, %square
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  %r = extractelement <4 x i32> %more, i32 1
  ret i32 %r
}

define i32 @half(i32 %x) {
  %y = lshr i32 %x, 1
  ret i32 %y
}

declare i32 @outside(i32)

define i32 @calling(i32 %a) {
  %h = call i32 @half(i32 %a)
  %b = add i32 %h, 5
  %e = call i32 @outside(i32 %b)
  %r = xor i32 %e, %a
  ret i32 %r
}

define void @positive(ptr %p, <8 x i32> %a, <8 x i32> %b) {
  %on = icmp sgt <8 x i32> %a, zeroinitializer
  %reversed = call <8 x i32> @llvm.vector.reverse.v8i32(<8 x i32> %b)
  call void @llvm.masked.store.v8i32.p0(<8 x i32> %reversed, ptr %p, i32 4, <8 x i1> %on)
  ret void
}

define i32 @widened(i8 %x) {
  %r = zext i8 %x to i32
  ret i32 %r
}
