; Mismatch after opt-22 -passes=loop-vectorize. To repeat it:
;   dagsim tv examples/opt-22/last-index-poison.ll --mcpu=bdver2 '--opt=opt-22 -passes=loop-vectorize' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/last-index-poison.ll --mcpu=bdver2 '--opt=opt-22 -passes=loop-vectorize' --function=f --arg 'i64 15' --arg 'ptr @a2+60' --arg 'i32 0' --arg 'i32 0' --arg 'i64 0' --buffer a2=01000000ffffff7f0100000000000000000000800000008001000000ffffff7fffffffff00000000000000000000008000000000ffffff7f01000000feffffff --seed 0
; Reduced from a function of `dagsim fuzz`.

define i32 @f(i64 %a0, ptr %a2, i32 %a3, i32 %v15, i64 %v8) {
entry:
  %v1 = and i64 %a0, 63
  %v2 = add i64 %v1, 1
  br label %loop3

loop3:
  %v5 = phi i64 [ 0, %entry ], [ %v19, %loop3 ]
  %v6 = phi i32 [ 32767, %entry ], [ %v18, %loop3 ]
  %v7 = phi i32 [ %a3, %entry ], [ %v10, %loop3 ]
  %v9 = getelementptr inbounds i32, ptr %a2, i64 %v8
  %v10 = load i32, ptr %v9, align 4
  %v11 = icmp ugt i32 %v10, %v7
  %v12 = zext nneg i1 %v11 to i32
  %v16 = trunc nsw i64 %v5 to i32
  %v17 = icmp samesign eq i32 %v15, %v12
  %v18 = select i1 %v17, i32 %v16, i32 %v6
  %v19 = add nuw nsw i64 %v5, 1
  %v20 = icmp slt i64 %v19, %v2
  br i1 %v20, label %loop3, label %after4

after4:
  ret i32 %v18
}

; It becomes:
;
; define i32 @f(i64 %a0, ptr %a2, i32 %a3, i32 %v15, i64 %v8) "target-cpu"="bdver2" {
; entry:
;   %v1 = and i64 %a0, 63
;   %v2 = add i64 %v1, 1
;   %min.iters.check = icmp ult i64 %v2, 16
;   br i1 %min.iters.check, label %scalar.ph, label %vector.ph
;
; vector.ph:
;   %n.mod.vf = urem i64 %v2, 16
;   %n.vec = sub i64 %v2, %n.mod.vf
;   %0 = getelementptr inbounds i32, ptr %a2, i64 %v8
;   %broadcast.splatinsert = insertelement <4 x i32> poison, i32 %v15, i64 0
;   %broadcast.splat = shufflevector <4 x i32> %broadcast.splatinsert, <4 x i32> poison, <4 x i32> zeroinitializer
;   %vector.recur.init = insertelement <4 x i32> poison, i32 %a3, i32 3
;   br label %vector.body
;
; vector.body:
;   %index = phi i64 [ 0, %vector.ph ], [ %index.next, %vector.body ]
;   %vec.phi = phi <4 x i32> [ <i32 -2147483648, i32 -2147483648, i32 -2147483648, i32 -2147483648>, %vector.ph ], [ %10, %vector.body ]
;   %vec.phi1 = phi <4 x i32> [ <i32 -2147483648, i32 -2147483648, i32 -2147483648, i32 -2147483648>, %vector.ph ], [ %11, %vector.body ]
;   %vec.phi2 = phi <4 x i32> [ <i32 -2147483648, i32 -2147483648, i32 -2147483648, i32 -2147483648>, %vector.ph ], [ %12, %vector.body ]
;   %vec.phi3 = phi <4 x i32> [ <i32 -2147483648, i32 -2147483648, i32 -2147483648, i32 -2147483648>, %vector.ph ], [ %13, %vector.body ]
;   %vector.recur = phi <4 x i32> [ %vector.recur.init, %vector.ph ], [ %broadcast.splat5, %vector.body ]
;   %vec.ind = phi <4 x i32> [ <i32 0, i32 1, i32 2, i32 3>, %vector.ph ], [ %vec.ind.next, %vector.body ]
;   %step.add = add <4 x i32> %vec.ind, <i32 4, i32 4, i32 4, i32 4>
;   %step.add.2 = add <4 x i32> %step.add, <i32 4, i32 4, i32 4, i32 4>
;   %step.add.3 = add <4 x i32> %step.add.2, <i32 4, i32 4, i32 4, i32 4>
;   %1 = load i32, ptr %0, align 4
;   %broadcast.splatinsert4 = insertelement <4 x i32> poison, i32 %1, i64 0
;   %broadcast.splat5 = shufflevector <4 x i32> %broadcast.splatinsert4, <4 x i32> poison, <4 x i32> zeroinitializer
;   %2 = shufflevector <4 x i32> %vector.recur, <4 x i32> %broadcast.splat5, <4 x i32> <i32 3, i32 4, i32 5, i32 6>
;   %3 = shufflevector <4 x i32> %broadcast.splat5, <4 x i32> %broadcast.splat5, <4 x i32> <i32 3, i32 4, i32 5, i32 6>
;   %4 = icmp ugt <4 x i32> %broadcast.splat5, %2
;   %5 = icmp ugt <4 x i32> %broadcast.splat5, %3
;   %6 = zext nneg <4 x i1> %4 to <4 x i32>
;   %7 = zext nneg <4 x i1> %5 to <4 x i32>
;   %8 = icmp eq <4 x i32> %broadcast.splat, %6
;   %9 = icmp eq <4 x i32> %broadcast.splat, %7
;   %10 = select <4 x i1> %8, <4 x i32> %vec.ind, <4 x i32> %vec.phi
;   %11 = select <4 x i1> %9, <4 x i32> %step.add, <4 x i32> %vec.phi1
;   %12 = select <4 x i1> %9, <4 x i32> %step.add.2, <4 x i32> %vec.phi2
;   %13 = select <4 x i1> %9, <4 x i32> %step.add.3, <4 x i32> %vec.phi3
;   %index.next = add nuw i64 %index, 16
;   %vec.ind.next = add <4 x i32> %step.add.3, <i32 4, i32 4, i32 4, i32 4>
;   %14 = icmp eq i64 %index.next, %n.vec
;   br i1 %14, label %middle.block, label %vector.body
;
; middle.block:
;   %rdx.minmax = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %10, <4 x i32> %11)
;   %rdx.minmax6 = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %rdx.minmax, <4 x i32> %12)
;   %rdx.minmax7 = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %rdx.minmax6, <4 x i32> %13)
;   %15 = call i32 @llvm.vector.reduce.smax.v4i32(<4 x i32> %rdx.minmax7)
;   %rdx.select.cmp = icmp ne i32 %15, -2147483648
;   %rdx.select = select i1 %rdx.select.cmp, i32 %15, i32 32767
;   %cmp.n = icmp eq i64 %v2, %n.vec
;   br i1 %cmp.n, label %after4, label %scalar.ph
;
; scalar.ph:
;   %bc.resume.val = phi i64 [ %n.vec, %middle.block ], [ 0, %entry ]
;   %bc.merge.rdx = phi i32 [ %rdx.select, %middle.block ], [ 32767, %entry ]
;   %scalar.recur.init = phi i32 [ %1, %middle.block ], [ %a3, %entry ]
;   br label %loop3
;
; loop3:
;   %v5 = phi i64 [ %bc.resume.val, %scalar.ph ], [ %v19, %loop3 ]
;   %v6 = phi i32 [ %bc.merge.rdx, %scalar.ph ], [ %v18, %loop3 ]
;   %v7 = phi i32 [ %scalar.recur.init, %scalar.ph ], [ %v10, %loop3 ]
;   %v9 = getelementptr inbounds i32, ptr %a2, i64 %v8
;   %v10 = load i32, ptr %v9, align 4
;   %v11 = icmp ugt i32 %v10, %v7
;   %v12 = zext nneg i1 %v11 to i32
;   %v16 = trunc nsw i64 %v5 to i32
;   %v17 = icmp samesign eq i32 %v15, %v12
;   %v18 = select i1 %v17, i32 %v16, i32 %v6
;   %v19 = add nuw nsw i64 %v5, 1
;   %v20 = icmp slt i64 %v19, %v2
;   br i1 %v20, label %loop3, label %after4
;
; after4:
;   %v18.lcssa = phi i32 [ %v18, %loop3 ], [ %rdx.select, %middle.block ]
;   ret i32 %v18.lcssa
; }

; argument 1: i64 15
; argument 2: ptr @a2+60
; argument 3: i32 0
; argument 4: i32 0
; argument 5: i64 0
;
; lane  type         expected     got
;    0   i32  15 (0x0000000f)  poison  <-- wrong
;
; Mismatch: lane 0 was 15 (0x0000000f), and is now poison.
