@table = global <4 x i16> zeroinitializer

define <5 x i8> @arithmetic(<5 x i8> %x, <5 x i8> %y) {
  %a = add nsw <5 x i8> %x, <i8 1, i8 2, i8 3, i8 4, i8 5>
  %b = freeze <5 x i8> %a
  %r = call <5 x i8> @llvm.umin(<5 x i8> %b, <5 x i8> %y)
  ret <5 x i8> %r
}

define <4 x i16> @choices(<4 x half> %x, <4 x i8> %y, i1 %c) {
  %m = fcmp nnan olt <4 x half> %x, zeroinitializer
  %a = fptosi <4 x half> %x to <4 x i16>
  %b = zext <4 x i8> %y to <4 x i16>
  %s = select <4 x i1> %m, <4 x i16> %a, <4 x i16> %b
  %r = select i1 %c, <4 x i16> %s, <4 x i16> %b
  ret <4 x i16> %r
}

define <8 x i8> @bitcasts(<4 x i16> %x) {
  %a = bitcast <4 x i16> %x to <2 x float>
  %b = fneg <2 x float> %a
  %r = bitcast <2 x float> %b to <8 x i8>
  ret <8 x i8> %r
}

define i16 @lanes(<3 x i16> %x, i16 %y, i8 %i) {
  %a = insertelement <3 x i16> %x, i16 %y, i32 1
  %b = shufflevector <3 x i16> %a, <3 x i16> %x, <4 x i32> <i32 1, i32 5, i32 0, i32 poison>
  %c = insertelement <4 x i16> %b, i16 7, i8 %i
  %d = extractelement <4 x i16> %c, i32 1
  %e = extractelement <3 x i16> %a, i8 %i
  %r = sub i16 %d, %e
  ret i16 %r
}

define <4 x i16> @loop(<4 x i16> %x) {
entry:
  br label %again
again:
  %i = phi i8 [ 0, %entry ], [ %next, %again ]
  %a = phi <4 x i16> [ %x, %entry ], [ %b, %again ]
  %b = phi <4 x i16> [ splat (i16 1), %entry ], [ %sum, %again ]
  %sum = add <4 x i16> %a, %b
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, 4
  br i1 %more, label %again, label %end
lost:
  %own = insertelement <4 x i16> %own, i16 1, i32 0
  br label %end
end:
  %r = phi <4 x i16> [ %a, %again ], [ %own, %lost ]
  ret <4 x i16> %r
}

define void @memory(ptr %p, ptr %q) {
  %a = load <7 x i8>, ptr %p, align 8
  store <7 x i8> %a, ptr %q, align 2
  %b = load volatile <4 x i16>, ptr %p, align 2
  store <4 x i16> %b, ptr @table
  %c = load <32 x i1>, ptr %p, align 1
  store <32 x i1> %c, ptr %q, align 1
  ret void
}

define <2 x ptr> @addresses(ptr %p, <2 x i32> %i) {
  %r = getelementptr nuw [3 x i16], ptr %p, i64 1, <2 x i32> %i
  ret <2 x ptr> %r
}

define { <4 x half>, <4 x i16> } @whole_struct(<4 x half> %x) {
  %r = call { <4 x half>, <4 x i16> } @llvm.frexp(<4 x half> %x)
  ret { <4 x half>, <4 x i16> } %r
}

define <vscale x 2 x i32> @scalable(<vscale x 2 x i32> %x) {
  %r = mul <vscale x 2 x i32> %x, %x
  ret <vscale x 2 x i32> %r
}
