; Mismatch after opt-22 -passes=loop-vectorize. To repeat it:
;   dagsim tv examples/opt-22/overlap-test-on-poison.ll --mattr=ssse3 '--opt=opt-22 -passes=loop-vectorize' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/overlap-test-on-poison.ll --mattr=ssse3 '--opt=opt-22 -passes=loop-vectorize' --function=f --arg 'ptr @a1+42' --arg 'ptr poison' --arg 'i1 false' --buffer a1=0a0004000200040001000e000600070003000200070005000000070002000f000100060008000500050006000000010001000700000003000d000d0003000e00000007000e000600010001000700000002000200070007000d000300020002000b0004000e0004000300060000000200 --buffer v18=8f7cf84f1dd1993c7aafac2ca82300293f28dabf2a42f955f6458154a5d5285eee8c4c4af3570a78d06c874e133d3cd49153ea7e6f34b7d3361140cace534bb8 --seed 0
; Reduced from a function of `dagsim fuzz`.

define void @f(ptr %a1, ptr %v18, i1 %v16) {
entry:
  br label %loop1

loop1:
  %v3 = phi i32 [ 0, %entry ], [ %v19, %join15 ]
  %v6 = getelementptr i16, ptr %a1, i32 %v3
  %v7 = load i16, ptr %v6, align 2
  br i1 %v16, label %then14, label %join15

then14:
  store i16 %v7, ptr %v18, align 2
  br label %join15

join15:
  %v19 = add i32 %v3, 1
  %v20 = icmp ult i32 %v19, 31
  br i1 %v20, label %loop1, label %after2

after2:
  ret void
}

; It becomes:
;
; define void @f(ptr %a1, ptr %v18, i1 %v16) "target-features"="+ssse3" {
; entry:
;   br label %vector.memcheck
;
; vector.memcheck:
;   %scevgep = getelementptr i8, ptr %v18, i64 2
;   %scevgep1 = getelementptr i8, ptr %a1, i64 62
;   %bound0 = icmp ult ptr %v18, %scevgep1
;   %bound1 = icmp ult ptr %a1, %scevgep
;   %found.conflict = and i1 %bound0, %bound1
;   br i1 %found.conflict, label %scalar.ph, label %vector.ph
;
; vector.ph:
;   br label %vector.body
;
; vector.body:
;   %index = phi i32 [ 0, %vector.ph ], [ %index.next, %pred.store.continue15 ]
;   %0 = getelementptr i16, ptr %a1, i32 %index
;   %wide.load = load <8 x i16>, ptr %0, align 2
;   br i1 %v16, label %pred.store.if, label %pred.store.continue
;
; pred.store.if:
;   %1 = extractelement <8 x i16> %wide.load, i32 0
;   store i16 %1, ptr %v18, align 2
;   br label %pred.store.continue
;
; pred.store.continue:
;   br i1 %v16, label %pred.store.if2, label %pred.store.continue3
;
; pred.store.if2:
;   %2 = extractelement <8 x i16> %wide.load, i32 1
;   store i16 %2, ptr %v18, align 2
;   br label %pred.store.continue3
;
; pred.store.continue3:
;   br i1 %v16, label %pred.store.if4, label %pred.store.continue5
;
; pred.store.if4:
;   %3 = extractelement <8 x i16> %wide.load, i32 2
;   store i16 %3, ptr %v18, align 2
;   br label %pred.store.continue5
;
; pred.store.continue5:
;   br i1 %v16, label %pred.store.if6, label %pred.store.continue7
;
; pred.store.if6:
;   %4 = extractelement <8 x i16> %wide.load, i32 3
;   store i16 %4, ptr %v18, align 2
;   br label %pred.store.continue7
;
; pred.store.continue7:
;   br i1 %v16, label %pred.store.if8, label %pred.store.continue9
;
; pred.store.if8:
;   %5 = extractelement <8 x i16> %wide.load, i32 4
;   store i16 %5, ptr %v18, align 2
;   br label %pred.store.continue9
;
; pred.store.continue9:
;   br i1 %v16, label %pred.store.if10, label %pred.store.continue11
;
; pred.store.if10:
;   %6 = extractelement <8 x i16> %wide.load, i32 5
;   store i16 %6, ptr %v18, align 2
;   br label %pred.store.continue11
;
; pred.store.continue11:
;   br i1 %v16, label %pred.store.if12, label %pred.store.continue13
;
; pred.store.if12:
;   %7 = extractelement <8 x i16> %wide.load, i32 6
;   store i16 %7, ptr %v18, align 2
;   br label %pred.store.continue13
;
; pred.store.continue13:
;   br i1 %v16, label %pred.store.if14, label %pred.store.continue15
;
; pred.store.if14:
;   %8 = extractelement <8 x i16> %wide.load, i32 7
;   store i16 %8, ptr %v18, align 2
;   br label %pred.store.continue15
;
; pred.store.continue15:
;   %index.next = add nuw i32 %index, 8
;   %9 = icmp eq i32 %index.next, 24
;   br i1 %9, label %middle.block, label %vector.body
;
; middle.block:
;   br label %scalar.ph
;
; scalar.ph:
;   %bc.resume.val = phi i32 [ 24, %middle.block ], [ 0, %vector.memcheck ]
;   br label %loop1
;
; loop1:
;   %v3 = phi i32 [ %bc.resume.val, %scalar.ph ], [ %v19, %join15 ]
;   %v6 = getelementptr i16, ptr %a1, i32 %v3
;   %v7 = load i16, ptr %v6, align 2
;   br i1 %v16, label %then14, label %join15
;
; then14:
;   store i16 %v7, ptr %v18, align 2
;   br label %join15
;
; join15:
;   %v19 = add i32 %v3, 1
;   %v20 = icmp ult i32 %v19, 31
;   br i1 %v20, label %loop1, label %after2
;
; after2:
;   ret void
; }

; argument 1: ptr @a1+42
; argument 2: ptr poison
; argument 3: i1 false
;
; Mismatch: it used to return, and now meets undefined behaviour: the condition is poison, at 'br i1 %found.conflict, label %scalar.ph, label %vector.ph'.
