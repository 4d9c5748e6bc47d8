; A function is named after the rule that must rewrite it, then maybe a dot and a variant.
; One whose name starts with `keeps.` must stay as it is.

define <4 x i32> @constant-operands() {
  %a = sdiv <4 x i32> <i32 7, i32 -8, i32 9, i32 poison>, <i32 2, i32 3, i32 -1, i32 1>
  %b = or <4 x i32> %a, <i32 undef, i32 1, i32 0, i32 0>
  %c = shufflevector <4 x i32> %b, <4 x i32> splat (i32 5), <4 x i32> <i32 1, i32 4, i32 0, i32 poison>
  %d = insertelement <4 x i32> %c, i32 3, i32 3
  ret <4 x i32> %d
}

define { i32, i1 } @constant-operands.intrinsics() {
  %v = call <2 x i32> @llvm.abs(<2 x i32> <i32 2147483646, i32 -1>, i1 true)
  %a = call i32 @llvm.vector.reduce.add(<2 x i32> %v)
  %b = call { i32, i1 } @llvm.sadd.with.overflow(i32 %a, i32 1)
  ret { i32, i1 } %b
}

define i64 @constant-operands.floats() {
  %a = fdiv <2 x float> <float 0.0, float 1.0>, <float 0.0, float 3.0>
  %b = bitcast <2 x float> %a to i64
  ret i64 %b
}

define <vscale x 2 x i8> @constant-operands.scalable() {
  %a = add <vscale x 2 x i8> splat (i8 200), splat (i8 100)
  ret <vscale x 2 x i8> %a
}

define i8 @poison-operand(i8 %x, i1 %c) {
  %a = add i8 %x, poison
  %r = select i1 %c, i8 %a, i8 %x
  ret i8 %r
}

define i8 @freeze-of-defined-value(i8 noundef %x) {
  %a = xor i8 %x, 5
  %r = freeze i8 %a
  ret i8 %r
}

define i8 @keeps.freeze(i8 noundef %x) {
  %a = add nsw i8 %x, 5
  %r = freeze i8 %a
  ret i8 %r
}

define i8 @phi-of-one-value(i8 %x, i1 %c) {
entry:
  br i1 %c, label %side, label %end
side:
  br label %end
end:
  %r = phi i8 [ %x, %entry ], [ %x, %side ]
  ret i8 %r
}

define i8 @phi-that-feeds-only-itself(i8 %x) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %idle = phi i8 [ %x, %entry ], [ %more, %loop ]
  %more = mul i8 %idle, 3
  %next = add i8 %i, 1
  %again = icmp ult i8 %next, 3
  br i1 %again, label %loop, label %end
end:
  ret i8 %next
}

define i8 @address-with-no-offset(ptr %p) {
  %q = getelementptr [4 x i8], ptr %p, i64 0, i64 0
  %r = load i8, ptr %q
  ret i8 %r
}

define i8 @field-of-insertvalue({ i8, i8 } %s, i8 %x, i8 %y) {
  %a = insertvalue { i8, i8 } %s, i8 %x, 0
  %b = insertvalue { i8, i8 } %a, i8 %y, 1
  %r = extractvalue { i8, i8 } %b, 0
  ret i8 %r
}

define <4 x i16> @select-zero-into-load(ptr %p, ptr %q, <4 x i1> %m) {
  %v = call <4 x i16> @llvm.masked.load(ptr %p, <4 x i1> %m, <4 x i16> undef)
  store <4 x i16> %v, ptr %q
  %r = select <4 x i1> %m, <4 x i16> %v, <4 x i16> zeroinitializer
  ret <4 x i16> %r
}

define <vscale x 2 x i64> @select-zero-into-load.gather(<vscale x 2 x ptr> %p, <vscale x 2 x i1> %off, <vscale x 2 x i1> %on) {
  %inverse = xor <vscale x 2 x i1> %off, splat (i1 true)
  %m = and <vscale x 2 x i1> %on, %inverse
  %v = call <vscale x 2 x i64> @llvm.masked.gather(<vscale x 2 x ptr> align 8 %p, <vscale x 2 x i1> %m, <vscale x 2 x i64> poison)
  %r = select <vscale x 2 x i1> %off, <vscale x 2 x i64> zeroinitializer, <vscale x 2 x i64> %v
  ret <vscale x 2 x i64> %r
}

define <2 x i8> @select-zero-into-load.range(ptr %p, <2 x i1> %m) {
  %v = call range(i8 1, 0) <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> %m, <2 x i8> poison)
  %r = select <2 x i1> %m, <2 x i8> %v, <2 x i8> zeroinitializer
  ret <2 x i8> %r
}

define <2 x double> @select-negative-zero-nsz(<2 x ptr> %p, <2 x i1> %m) {
  %v = call <2 x double> @llvm.masked.gather(<2 x ptr> %p, <2 x i1> %m, <2 x double> poison)
  %r = select nsz <2 x i1> %m, <2 x double> %v, <2 x double> splat (double -0.0)
  ret <2 x double> %r
}

define <2 x double> @keeps.negative-zero(<2 x ptr> %p, <2 x i1> %m) "no-signed-zeros-fp-math"="true" {
  %v = call <2 x double> @llvm.masked.gather(<2 x ptr> %p, <2 x i1> %m, <2 x double> poison)
  %r = select <2 x i1> %m, <2 x double> %v, <2 x double> splat (double -0.0)
  ret <2 x double> %r
}

; With one use, select-arm-into-load would rightly make -0.0 the pass-through.
define <2 x float> @keeps.stored-negative-zero(ptr %p, <2 x i1> %m) "no-signed-zeros-fp-math"="true" {
  %v = call <2 x float> @llvm.masked.load(ptr %p, <2 x i1> %m, <2 x float> poison)
  %r = select <2 x i1> %m, <2 x float> %v, <2 x float> splat (float -0.0)
  store <2 x float> %r, ptr %p
  ret <2 x float> %v
}

define <2 x i8> @keeps.another-mask(ptr %p, <2 x i1> %m, <2 x i1> %n) {
  %v = call <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> %m, <2 x i8> poison)
  %r = select <2 x i1> %n, <2 x i8> %v, <2 x i8> zeroinitializer
  ret <2 x i8> %r
}

define <2 x i8> @select-arm-into-load(ptr %p, <2 x i1> %m, <2 x i8> %x, <2 x i8> %y) {
  %v = call <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> %m, <2 x i8> %y)
  store i8 0, ptr %p
  %r = select <2 x i1> %m, <2 x i8> %v, <2 x i8> %x
  ret <2 x i8> %r
}

define <2 x i8> @select-arm-into-load.later(ptr %p, <2 x i1> %m, <2 x i8> %x) {
  %v = call <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> %m, <2 x i8> poison)
  %y = mul <2 x i8> %x, %x
  %r = select <2 x i1> %m, <2 x i8> %v, <2 x i8> %y
  ret <2 x i8> %r
}

define <2 x i8> @keeps.load-before-store(ptr %p, <2 x i1> %m, <2 x i8> %x) {
  %v = call <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> %m, <2 x i8> poison)
  store i8 0, ptr %p
  %y = mul <2 x i8> %x, %x
  %r = select <2 x i1> %m, <2 x i8> %v, <2 x i8> %y
  ret <2 x i8> %r
}

define <2 x i8> @keeps.shared-pass-through(ptr %p, <2 x i1> %m, <2 x i8> %x, <2 x i8> %y) {
  %v = call <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> %m, <2 x i8> %y)
  %s = select <2 x i1> %m, <2 x i8> %v, <2 x i8> %x
  %r = mul <2 x i8> %s, %v
  ret <2 x i8> %r
}

define <2 x i8> @load-of-no-lanes(ptr %p, <2 x i8> %x) {
  %r = call <2 x i8> @llvm.masked.load(ptr %p, <2 x i1> zeroinitializer, <2 x i8> %x)
  ret <2 x i8> %r
}

define <2 x i8> @store-of-no-lanes(ptr %p, <2 x i8> %x) {
  call void @llvm.masked.store(<2 x i8> %x, ptr %p, <2 x i1> zeroinitializer)
  ret <2 x i8> %x
}

define <2 x i16> @gather-from-one-address(ptr %p) {
  %one = insertelement <2 x ptr> poison, ptr %p, i64 0
  %all = shufflevector <2 x ptr> %one, <2 x ptr> poison, <2 x i32> zeroinitializer
  %r = call <2 x i16> @llvm.masked.gather(<2 x ptr> align 2 %all, <2 x i1> splat (i1 true), <2 x i16> poison)
  ret <2 x i16> %r
}

define void @access-of-every-lane(ptr %p, ptr %q) {
  %v = call <2 x i16> @llvm.masked.load(ptr align 2 %p, <2 x i1> splat (i1 true), <2 x i16> poison)
  call void @llvm.masked.store(<2 x i16> %v, ptr %q, <2 x i1> splat (i1 true))
  ret void
}

define i8 @select-on-constant(i8 %x, i8 %y) {
  %a = select i1 true, i8 %x, i8 %y
  %r = select i1 undef, i8 %y, i8 %a
  ret i8 %r
}

define i8 @select-of-equal-arms(i1 %c, i8 %x) {
  %r = select i1 %c, i8 %x, i8 %x
  ret i8 %r
}

define i8 @select-of-undefined-arm(i1 %c, i8 noundef %x) {
  %r = select i1 %c, i8 undef, i8 %x
  ret i8 %r
}

define i8 @keeps.undef-arm(i1 %c, i8 %x) {
  %r = select i1 %c, i8 undef, i8 %x
  ret i8 %r
}

define i8 @select-on-inverse(i1 %c, i8 %x, i8 %y) {
  %n = xor i1 %c, true
  %r = select i1 %n, i8 %x, i8 %y
  ret i8 %r
}

define <3 x i8> @select-on-constant-mask(<3 x i8> %x, <3 x i8> %y) {
  %r = select <3 x i1> <i1 true, i1 false, i1 undef>, <3 x i8> %x, <3 x i8> %y
  ret <3 x i8> %r
}

define <2 x i8> @select-of-one-and-zero(<2 x i1> %c, <2 x i1> %d) {
  %a = select <2 x i1> %c, <2 x i8> splat (i8 1), <2 x i8> zeroinitializer
  %b = select <2 x i1> %d, <2 x i8> zeroinitializer, <2 x i8> splat (i8 -1)
  %r = add <2 x i8> %a, %b
  ret <2 x i8> %r
}

define i1 @logical-select-as-bitwise(i1 %c, i1 noundef %d, i1 noundef %e) {
  %a = select i1 %c, i1 %d, i1 false
  %r = select i1 %a, i1 true, i1 %e
  ret i1 %r
}

define i1 @keeps.logical-and(i1 %c, i1 %d) {
  %r = select i1 %c, i1 %d, i1 false
  ret i1 %r
}

define i8 @select-within-select(i1 %c, i8 %x, i8 %y, i8 %z) {
  %a = select i1 %c, i8 %x, i8 %y
  %r = select i1 %c, i8 %z, i8 %a
  ret i8 %r
}

define i8 @select-of-compared-values(i8 %x, i8 %y) {
  %c = icmp ugt i8 %x, %y
  %a = select i1 %c, i8 %y, i8 %x
  %d = icmp sle i8 %a, 7
  %b = select i1 %d, i8 %a, i8 7
  %e = icmp eq i8 %b, %x
  %r = select i1 %e, i8 %x, i8 %b
  ret i8 %r
}

define float @select-on-identity(float %x, float %y, float %z) {
  %c = fcmp une float %x, 1.0
  %a = fmul float %x, %y
  %r = select i1 %c, float %z, float %a
  ret float %r
}

define float @keeps.either-zero(float %x, float %y, float %z) {
  %c = fcmp oeq float %x, -0.0
  %a = fadd float %x, %y
  %r = select i1 %c, float %a, float %z
  ret float %r
}

define i8 @select-of-like-operations(i1 %c, i8 %a, i8 %x, i8 %y) {
  %p = add nsw i8 %a, %x
  %q = add nuw i8 %y, %a
  %r = select i1 %c, i8 %p, i8 %q
  ret i8 %r
}

define <2 x i8> @select-into-operator(<2 x i1> %m, <2 x i8> %a, <2 x i8> %x) {
  %b = shl nuw <2 x i8> %a, %x
  %c = select <2 x i1> %m, <2 x i8> %b, <2 x i8> %a
  %d = and <2 x i8> %x, %c
  %r = select <2 x i1> %m, <2 x i8> %x, <2 x i8> %d
  ret <2 x i8> %r
}

define i1 @select-into-operator.one-bit(i1 %m, i1 %a, i1 %x) {
  %b = mul nsw i1 %a, %x
  %r = select i1 %m, i1 %b, i1 %a
  ret i1 %r
}

define <2 x half> @select-into-operator.fadd(<2 x i1> %m, <2 x half> %a, <2 x half> %x) {
  %b = fadd fast <2 x half> %x, %a
  %r = select nnan <2 x i1> %m, <2 x half> %b, <2 x half> %a
  ret <2 x half> %r
}

define half @select-into-operator.never-nan(i1 %m, i8 %n, half %x) {
  %a = sitofp i8 %n to half
  %b = fmul half %a, %x
  %r = select ninf i1 %m, half %b, half %a
  ret half %r
}

define float @keeps.possible-nan(i1 %m, float %a, float %x) {
  %b = fadd fast float %a, %x
  %r = select nsz i1 %m, float %b, float %a
  ret float %r
}

define i8 @keeps.division(i1 %m, i8 %a, i8 %x) {
  %b = udiv i8 %a, %x
  %r = select i1 %m, i8 %b, i8 %a
  ret i8 %r
}

define i8 @keeps.subtrahend(i1 %m, i8 %a, i8 %x) {
  %b = sub i8 %x, %a
  %r = select i1 %m, i8 %b, i8 %a
  ret i8 %r
}

define i8 @select-on-strict-comparison(i8 %a, i8 %b, i8 %x, i8 %y) {
  %c = icmp sge i8 %a, %b
  %r = select i1 %c, i8 %x, i8 %y
  ret i8 %r
}

define i1 @simpler-operand-last(float %x) {
  %r = fcmp ult float 1.0, %x
  ret i1 %r
}

define float @identity-operand(float %x) {
  %a = fadd float %x, -0.0
  %b = fmul float %a, 1.0
  %r = fadd nsz float %b, 0.0
  ret float %r
}

define float @keeps.positive-zero(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}

define i8 @absorbing-operand(i8 %x) {
  %a = lshr i8 0, %x
  %b = or i8 %x, -1
  %r = add i8 %a, %b
  ret i8 %r
}

define i1 @operand-with-itself(i8 %x) {
  %a = and i8 %x, %x
  %r = icmp sle i8 %a, %x
  ret i1 %r
}

define i8 @operand-with-its-inverse(i8 %x) {
  %n = xor i8 %x, -1
  %r = add i8 %n, %x
  ret i8 %r
}

define i8 @reassociate-constants(i8 %x) {
  %a = add nsw i8 %x, 100
  %r = add nsw i8 %a, 100
  ret i8 %r
}

define i8 @subtract-constant(i8 %x) {
  %r = sub nsw i8 %x, -128
  ret i8 %r
}

define i8 @power-of-two-operand(i8 %x) {
  %a = urem i8 %x, 2
  %b = mul nsw i8 %a, -128
  %r = udiv exact i8 %b, 4
  ret i8 %r
}

define float @subtract-from-zero(float %x) {
  %r = fsub float -0.0, %x
  ret float %r
}

define float @negate-twice(float %x) {
  %a = fneg float %x
  %r = fneg float %a
  ret float %r
}

define i1 @invert-comparison(float %x, float %y) {
  %c = fcmp olt float %x, %y
  %r = xor i1 %c, true
  ret i1 %r
}

define i1 @compare-with-bound(i8 %x) {
  %a = icmp sle i8 %x, 127
  %b = icmp uge i8 %x, 5
  %r = xor i1 %a, %b
  ret i1 %r
}

define <4 x i8> @bitcast-chain(<2 x i16> %x) {
  %a = bitcast <2 x i16> %x to float
  %r = bitcast float %a to <4 x i8>
  ret <4 x i8> %r
}

define float @load-as-its-bitcast(ptr %p) {
  %v = load <2 x i16>, ptr %p
  store i8 0, ptr %p
  %r = bitcast <2 x i16> %v to float
  ret float %r
}

define i32 @cast-in-two-steps(i8 %x) {
  %a = zext i8 %x to i16
  %r = sext i16 %a to i32
  ret i32 %r
}

define float @keeps.the-intrinsic-that-is-named-like-a-cast(float %x) {
  %a = call float @llvm.fabs.f32(float %x)
  %r = call float @llvm.trunc.f32(float %a)
  ret float %r
}

define float @convert-an-extension(i8 %x) {
  %a = zext i8 %x to i32
  %r = sitofp i32 %a to float
  ret float %r
}

define i8 @extend-a-sign-test(i8 %x) {
  %c = icmp slt i8 %x, 0
  %r = sext i1 %c to i8
  ret i8 %r
}

define half @truncate-an-extension(float %x) {
  %a = fpext float %x to double
  %r = fptrunc double %a to half
  ret half %r
}

define i16 @extend-a-truncation(i16 %x) {
  %a = trunc i16 %x to i4
  %r = zext i4 %a to i16
  ret i16 %r
}

define i8 @truncate-an-operation(i8 %x, i32 %y) {
  %a = sext i8 %x to i32
  %b = mul nsw i32 %y, %a
  %r = trunc i32 %b to i8
  ret i8 %r
}

define i1 @compare-extended-mask(i1 %m) {
  %a = sext i1 %m to i8
  %r = icmp eq i8 %a, 0
  ret i1 %r
}

define i8 @lane-out-of-range(<2 x i8> %v, i1 %c) {
  %a = extractelement <2 x i8> %v, i64 2
  %r = select i1 %c, i8 %a, i8 1
  ret i8 %r
}

define i8 @keeps.scalable-lane(<vscale x 2 x i8> %v) {
  %r = extractelement <vscale x 2 x i8> %v, i64 2
  ret i8 %r
}

define i8 @lane-index-as-i64(<2 x i8> %v) {
  %r = extractelement <2 x i8> %v, i1 true
  ret i8 %r
}

define i8 @extract-after-insert(<2 x i8> %v, i8 %x, i8 %y) {
  %a = insertelement <2 x i8> %v, i8 %x, i64 0
  %b = insertelement <2 x i8> %a, i8 %y, i64 1
  %r = extractelement <2 x i8> %b, i64 0
  ret i8 %r
}

define i8 @extract-after-shuffle(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> %w, <3 x i32> <i32 0, i32 3, i32 1>
  %r = extractelement <3 x i8> %a, i64 1
  ret i8 %r
}

define i8 @extract-after-shuffle.splat(<vscale x 2 x i8> %v, i8 %i) {
  %a = shufflevector <vscale x 2 x i8> %v, <vscale x 2 x i8> poison, <vscale x 2 x i32> zeroinitializer
  %r = extractelement <vscale x 2 x i8> %a, i8 %i
  ret i8 %r
}

define i8 @extract-after-operation(<2 x i8> %v) {
  %a = sdiv <2 x i8> %v, <i8 3, i8 5>
  %r = extractelement <2 x i8> %a, i64 1
  ret i8 %r
}

define <2 x i8> @insert-that-changes-nothing(<2 x i8> %v, i8 %i) {
  %x = extractelement <2 x i8> %v, i8 %i
  %r = insertelement <2 x i8> %v, i8 %x, i8 %i
  ret <2 x i8> %r
}

define <2 x i8> @keeps.inserted-undef(<2 x i8> %v) {
  %r = insertelement <2 x i8> %v, i8 undef, i64 0
  ret <2 x i8> %r
}

define <2 x i8> @insert-that-is-overwritten(<2 x i8> %v, i8 %x, i8 %y, i8 %z) {
  %a = insertelement <2 x i8> %v, i8 %x, i64 0
  %b = insertelement <2 x i8> %a, i8 %y, i64 1
  %r = insertelement <2 x i8> %b, i8 %z, i64 0
  ret <2 x i8> %r
}

define <3 x i8> @inserts-of-extracts(<3 x i8> %v) {
  %x = extractelement <3 x i8> %v, i64 2
  %y = extractelement <3 x i8> %v, i64 0
  %a = insertelement <3 x i8> undef, i8 %x, i64 0
  %r = insertelement <3 x i8> %a, i8 %y, i64 1
  ret <3 x i8> %r
}

define <2 x i8> @inserts-of-one-value(i8 %x) {
  %a = insertelement <2 x i8> poison, i8 %x, i64 0
  %r = insertelement <2 x i8> %a, i8 %x, i64 1
  ret <2 x i8> %r
}

define <2 x i8> @shuffle-of-one-vector(<2 x i8> %v, <2 x i8> %w) {
  %r = shufflevector <2 x i8> %v, <2 x i8> %w, <2 x i32> <i32 3, i32 2>
  ret <2 x i8> %r
}

define <2 x i8> @keeps.undef-lane(<2 x i8> %v) {
  %r = shufflevector <2 x i8> %v, <2 x i8> undef, <2 x i32> <i32 0, i32 2>
  ret <2 x i8> %r
}

define <2 x i8> @shuffle-after-shuffle(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> %w, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %r = shufflevector <4 x i8> %a, <4 x i8> poison, <2 x i32> <i32 2, i32 3>
  ret <2 x i8> %r
}

define <2 x i8> @shuffle-past-unread-insert(<2 x i8> %v, i8 %x) {
  %a = insertelement <2 x i8> %v, i8 %x, i64 0
  %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  ret <2 x i8> %r
}

define <2 x i8> @shuffle-of-one-insert(<2 x i8> %v, <2 x i8> %w, i8 %x) {
  %a = insertelement <2 x i8> %w, i8 %x, i64 0
  %r = shufflevector <2 x i8> %v, <2 x i8> %a, <2 x i32> <i32 0, i32 2>
  ret <2 x i8> %r
}

define <2 x i8> @operation-before-shuffle(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %b = shufflevector <2 x i8> %w, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = sub nsw <2 x i8> %a, %b
  ret <2 x i8> %r
}

define <2 x i8> @keeps.shuffled-divisor(<2 x i8> %v) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> zeroinitializer
  %r = udiv <2 x i8> splat (i8 100), %a
  ret <2 x i8> %r
}
