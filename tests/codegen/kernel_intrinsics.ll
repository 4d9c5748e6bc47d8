; Generic intrinsics that some targets have an instruction for, and arithmetic that takes a loop.
; RUN: dagsim compile %s --mattr=avx2,pclmul | filecheck %s --check-prefix=X86
; RUN: dagsim compile %s --mattr=neon,dotprod,aes | filecheck %s --check-prefix=NEON

; X86-LABEL: unsigned_dot:
; X86: vpmaddwd
; NEON-LABEL: unsigned_dot:
; NEON: udot v0.4s, v1.16b, v2.16b
define <4 x i32> @unsigned_dot(<4 x i32> %total, <16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %p = mul <16 x i32> %x, %y
  %r = call <4 x i32> @llvm.vector.partial.reduce.add.v4i32.v16i32(<4 x i32> %total, <16 x i32> %p)
  ret <4 x i32> %r
}

; X86-LABEL: signed_dot:
; X86: vpmaddwd
; NEON-LABEL: signed_dot:
; NEON: sdot v0.2s
; NEON: sdot v0.2s
define <2 x i32> @signed_dot(<2 x i32> %total, <16 x i8> %a, <16 x i8> %b) {
  %x = sext <16 x i8> %a to <16 x i32>
  %y = sext <16 x i8> %b to <16 x i32>
  %p = mul <16 x i32> %x, %y
  %r = call <2 x i32> @llvm.vector.partial.reduce.add.v2i32.v16i32(<2 x i32> %total, <16 x i32> %p)
  ret <2 x i32> %r
}

; X86-LABEL: byte_sums:
; X86: vpsadbw
; NEON-LABEL: byte_sums:
; NEON: uadalp v0.2d
define <2 x i64> @byte_sums(<2 x i64> %total, <16 x i8> %a) {
  %x = zext <16 x i8> %a to <16 x i64>
  %r = call <2 x i64> @llvm.vector.partial.reduce.add.v2i64.v16i64(<2 x i64> %total, <16 x i64> %x)
  ret <2 x i64> %r
}

; X86-LABEL: word_sums:
; X86: vpmaddwd
; NEON-LABEL: word_sums:
; NEON: sadalp v0.4s, v1.8h
define <4 x i32> @word_sums(<4 x i32> %total, <8 x i16> %a) {
  %x = sext <8 x i16> %a to <8 x i32>
  %r = call <4 x i32> @llvm.vector.partial.reduce.add.v4i32.v8i32(<4 x i32> %total, <8 x i32> %x)
  ret <4 x i32> %r
}

define <4 x i32> @mask_sums(<4 x i32> %total, <16 x i1> %a) {
  %x = sext <16 x i1> %a to <16 x i32>
  %r = call <4 x i32> @llvm.vector.partial.reduce.add.v4i32.v16i32(<4 x i32> %total, <16 x i32> %x)
  ret <4 x i32> %r
}

define <3 x i16> @plain_sums(<3 x i16> %total, <9 x i16> %x) {
  %r = call <3 x i16> @llvm.experimental.vector.partial.reduce.add.v3i16.v9i16(<3 x i16> %total, <9 x i16> %x)
  ret <3 x i16> %r
}

; X86-LABEL: carryless_words:
; X86: vpclmulqdq $0
; X86: vpclmulqdq $17
; NEON-LABEL: carryless_words:
; NEON: pmull v{{[0-9]+}}.1q
; NEON: pmull2 v{{[0-9]+}}.1q
define <2 x i64> @carryless_words(<2 x i64> %a, <2 x i64> %b) {
  %r = call <2 x i64> @llvm.clmul.v2i64(<2 x i64> %a, <2 x i64> %b)
  ret <2 x i64> %r
}

; NEON-LABEL: carryless_bytes:
; NEON: pmul v0.16b
define <16 x i8> @carryless_bytes(<16 x i8> %a, <16 x i8> %b) {
  %r = call <16 x i8> @llvm.clmul.v16i8(<16 x i8> %a, <16 x i8> %b)
  ret <16 x i8> %r
}

define i27 @carryless_odd(i27 %a, i27 %b) {
  %r = call i27 @llvm.clmul.i27(i27 %a, i27 %b)
  ret i27 %r
}

define i128 @carryless_long(i128 %a, i128 %b) {
  %r = call i128 @llvm.clmul.i128(i128 %a, i128 %b)
  ret i128 %r
}

define i160 @carryless_loop(i160 %a, i160 %b) {
  %r = call i160 @llvm.clmul.i160(i160 %a, i160 %b)
  ret i160 %r
}

; X86-LABEL: q15:
; X86: vpmulhw
; NEON-LABEL: q15:
; NEON: sqdmulh v0.8h
define <8 x i16> @q15(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.smul.fix.sat.v8i16(<8 x i16> %a, <8 x i16> %b, i32 15)
  ret <8 x i16> %r
}

define i32 @fixed_whole(i32 %a, i32 %b) {
  %r = call i32 @llvm.smul.fix.sat.i32(i32 %a, i32 %b, i32 0)
  ret i32 %r
}

define <4 x i32> @fixed_unsigned(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.umul.fix.sat.v4i32(<4 x i32> %a, <4 x i32> %b, i32 9)
  ret <4 x i32> %r
}

define i64 @fixed_fraction(i64 %a, i64 %b) {
  %r = call i64 @llvm.umul.fix.i64(i64 %a, i64 %b, i32 64)
  ret i64 %r
}

define i24 @fixed_odd(i24 %a, i24 %b) {
  %r = call i24 @llvm.smul.fix.i24(i24 %a, i24 %b, i32 23)
  ret i24 %r
}

; NEON-LABEL: slide_left:
; NEON: ext v0.16b, v0.16b, v1.16b, #4
define <4 x i32> @slide_left(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.vector.splice.left.v4i32(<4 x i32> %a, <4 x i32> %b, i32 1)
  ret <4 x i32> %r
}

; NEON-LABEL: slide_right:
; NEON: ext v0.16b, v0.16b, v1.16b, #12
define <4 x i32> @slide_right(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.vector.splice.right.v4i32(<4 x i32> %a, <4 x i32> %b, i32 1)
  ret <4 x i32> %r
}

define <8 x i16> @slide_left_by(<8 x i16> %a, <8 x i16> %b, i32 %n) {
  %r = call <8 x i16> @llvm.vector.splice.left.v8i16(<8 x i16> %a, <8 x i16> %b, i32 %n)
  ret <8 x i16> %r
}

define <3 x i5> @slide_right_by(<3 x i5> %a, <3 x i5> %b, i32 %n) {
  %r = call <3 x i5> @llvm.vector.splice.right.v3i5(<3 x i5> %a, <3 x i5> %b, i32 %n)
  ret <3 x i5> %r
}

define <8 x float> @keep_positive(<8 x float> %a, <8 x float> %rest) {
  %m = fcmp ogt <8 x float> %a, zeroinitializer
  %r = call <8 x float> @llvm.experimental.vector.compress.v8f32(<8 x float> %a, <8 x i1> %m, <8 x float> %rest)
  ret <8 x float> %r
}

define <5 x i12> @keep_only(<5 x i12> %a, <5 x i1> %m) {
  %r = call <5 x i12> @llvm.experimental.vector.compress.v5i12(<5 x i12> %a, <5 x i1> %m, <5 x i12> poison)
  ret <5 x i12> %r
}

define <4 x i32> @keep_odd(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.experimental.vector.compress.v4i32(<4 x i32> %a, <4 x i1> <i1 0, i1 1, i1 0, i1 1>, <4 x i32> %b)
  ret <4 x i32> %r
}

; X86-LABEL: long_quotient:
; X86: j{{n?e}} .LBB
define i128 @long_quotient(i128 %a, i128 %b) {
  %r = udiv i128 %a, %b
  ret i128 %r
}

define i200 @long_remainder(i200 %a, i200 %b) {
  %r = srem i200 %a, %b
  ret i200 %r
}

define <3 x i72> @long_quotients(<3 x i72> %a, <3 x i72> %b) {
  %r = sdiv <3 x i72> %a, %b
  ret <3 x i72> %r
}

define <9 x float> @many_remainders(<9 x float> %a, <9 x float> %b) {
  %r = frem <9 x float> %a, %b
  ret <9 x float> %r
}

define {<5 x i256>, <5 x i1>} @long_overflows(<5 x i256> %a) {
  %r = call {<5 x i256>, <5 x i1>} @llvm.umul.with.overflow.v5i256(<5 x i256> %a, <5 x i256> splat (i256 1000))
  ret {<5 x i256>, <5 x i1>} %r
}

define i130 @long_product(<16 x i8> %a) {
  %x = sext <16 x i8> %a to <16 x i130>
  %r = call i130 @llvm.vector.reduce.mul.v16i130(<16 x i130> %x)
  ret i130 %r
}

; The slots that these need are used again on each trip.
define <2 x i80> @slots_in_a_loop(<2 x i80> %a, <2 x i80> %b, i2 %trips) {
entry:
  br label %loop
loop:
  %x = phi <2 x i80> [ %a, %entry ], [ %r, %loop ]
  %left = phi i2 [ %trips, %entry ], [ %fewer, %loop ]
  %q = udiv <2 x i80> %x, %b
  %m = trunc <2 x i80> %q to <2 x i1>
  %r = call <2 x i80> @llvm.experimental.vector.compress.v2i80(<2 x i80> %q, <2 x i1> %m, <2 x i80> %x)
  %fewer = sub i2 %left, 1
  %more = icmp ne i2 %left, 0
  br i1 %more, label %loop, label %done
done:
  ret <2 x i80> %r
}
