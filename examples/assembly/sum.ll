; The sum of n words. sum.s takes four at a time, and relies on all that is promised here.
define i32 @sum(ptr align 16 %p, i32 range(i32 4, 4097) %n) {
entry:
  %odd = and i32 %n, 3
  %whole = icmp eq i32 %odd, 0
  call void @llvm.assume(i1 %whole)
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %word = load i32, ptr %at
  %more = add i32 %sum, %word
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret i32 %more
}

declare void @llvm.assume(i1)
