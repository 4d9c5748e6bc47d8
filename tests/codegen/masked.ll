; RUN: dagsim compile %s --mattr=avx2 | filecheck %s

; CHECK-LABEL: tail_of_a_loop:
; CHECK:       vpcmpgtd
; CHECK-NEXT:  vmaskmovps (%rsi,%rdx,4)
; CHECK-NEXT:  vmaskmovps %ymm{{[0-9]+}}, %ymm{{[0-9]+}}, (%rdi,%rdx,4)
define void @tail_of_a_loop(ptr %out, ptr %in, i64 %i, i64 %n) {
  %on = call <8 x i1> @llvm.get.active.lane.mask.v8i1.i64(i64 %i, i64 %n)
  %from = getelementptr float, ptr %in, i64 %i
  %to = getelementptr float, ptr %out, i64 %i
  %v = call <8 x float> @llvm.masked.load.v8f32.p0(ptr align 4 %from, <8 x i1> %on, <8 x float> poison)
  call void @llvm.masked.store.v8f32.p0(<8 x float> %v, ptr align 4 %to, <8 x i1> %on)
  ret void
}

; The alignment is an operand here, as up to LLVM 21. Only the signs of the mask matter.
; CHECK-LABEL: by_sign:
; CHECK-NEXT:  vpmaskmovd %xmm0, %xmm0, (%rdi)
define void @by_sign(ptr %out, <4 x i32> %v) {
  %sign = and <4 x i32> %v, splat (i32 -2147483648)
  %on = icmp ne <4 x i32> %sign, zeroinitializer
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr %out, i32 4, <4 x i1> %on)
  ret void
}

define <5 x i64> @odd_length(ptr %p, <5 x i1> %on, <5 x i64> %v) {
  %old = call <5 x i64> @llvm.masked.load.v5i64.p0(ptr %p, i32 8, <5 x i1> %on, <5 x i64> %v)
  call void @llvm.masked.store.v5i64.p0(<5 x i64> %v, ptr %p, i32 8, <5 x i1> %on)
  ret <5 x i64> %old
}

define <2 x double> @doubles(ptr %p, <2 x i1> %on, <2 x double> %v) {
  %old = call <2 x double> @llvm.masked.load.v2f64.p0(ptr %p, <2 x i1> %on, <2 x double> zeroinitializer)
  call void @llvm.masked.store.v2f64.p0(<2 x double> %v, ptr %p, <2 x i1> %on)
  ret <2 x double> %old
}

; CHECK-LABEL: constant_mask:
; CHECK-NOT:   {{maskmov|j}}
; CHECK:       retq
define <4 x i32> @constant_mask(ptr %p, <4 x i32> %v) {
  %old = call <4 x i32> @llvm.masked.expandload.v4i32(ptr %p, <4 x i1> <i1 1, i1 0, i1 1, i1 1>, <4 x i32> %v)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr %p, i32 4, <4 x i1> <i1 0, i1 1, i1 1, i1 0>)
  ret <4 x i32> %old
}

; No instruction masks lanes of 16 bits.
; CHECK-LABEL: branch_per_lane:
; CHECK:       testl $1,
; CHECK-NEXT:  je [[SKIP:.LBB[0-9_]+]]
; CHECK-NEXT:  vpinsrw $0, (%rdi), %xmm1, %xmm1
; CHECK-NEXT:  [[SKIP]]:
; CHECK-NEXT:  testl $2,
define <8 x i16> @branch_per_lane(ptr %p, <8 x i16> %key, <8 x i16> %v) {
  %on = icmp eq <8 x i16> %key, zeroinitializer
  %r = call <8 x i16> @llvm.masked.load.v8i16.p0(ptr %p, <8 x i1> %on, <8 x i16> %v)
  ret <8 x i16> %r
}

define <1 x i64> @one_lane(ptr %p, <1 x i1> %on, <1 x i64> %v) {
  %r = call <1 x i64> @llvm.masked.load.v1i64.p0(ptr %p, <1 x i1> %on, <1 x i64> %v)
  ret <1 x i64> %r
}

define i64 @first_lane_on(<8 x i1> %on) {
  %r = call i64 @llvm.experimental.cttz.elts.i64.v8i1(<8 x i1> %on, i1 false)
  ret i64 %r
}

define void @compress_and_scatter(ptr %p, ptr %q, <3 x i1> %on, <3 x i8> %v) {
  call void @llvm.masked.compressstore.v3i8(<3 x i8> %v, ptr %p, <3 x i1> %on)
  %low = and <3 x i8> %v, splat (i8 3)
  %at = getelementptr i8, ptr %q, <3 x i8> %low
  call void @llvm.masked.scatter.v3i8.v3p0(<3 x i8> %v, <3 x ptr> %at, <3 x i1> %on)
  ret void
}

; CHECK-LABEL: table:
; CHECK:       vpgatherdd %ymm15, 8(%rdi,%ymm{{[0-9]+}},4)
define <8 x i32> @table(ptr %table, <8 x i8> %bytes, <8 x i1> %on) {
  %base = getelementptr i8, ptr %table, i64 8
  %index = zext <8 x i8> %bytes to <8 x i64>
  %at = getelementptr i32, ptr %base, <8 x i64> %index
  %r = call <8 x i32> @llvm.masked.gather.v8i32.v8p0(<8 x ptr> align 4 %at, <8 x i1> %on, <8 x i32> poison)
  ret <8 x i32> %r
}

define <4 x i32> @x86_masked_moves(ptr %p, ptr %q, <4 x i32> %mask, <16 x i8> %bytes) {
  %v = call <4 x i32> @llvm.x86.avx2.maskload.d(ptr %p, <4 x i32> %mask)
  call void @llvm.x86.avx2.maskstore.d(ptr %q, <4 x i32> %v, <4 x i32> %mask)
  call void @llvm.x86.sse2.maskmov.dqu(<16 x i8> %bytes, <16 x i8> %bytes, ptr %q)
  ret <4 x i32> %v
}

; Each gather instruction. The first has one value as its index, its mask and its other lanes.
define <4 x i32> @gather_d_d(ptr %p, <4 x i32> %i) {
  %index = ashr <4 x i32> %i, splat (i32 29)
  %r = call <4 x i32> @llvm.x86.avx2.gather.d.d(<4 x i32> %index, ptr %p, <4 x i32> %index, <4 x i32> %index, i8 2)
  ret <4 x i32> %r
}

define <4 x i32> @gather_q_d(ptr %p, <4 x i64> %i, <4 x i32> %v, <4 x i32> %mask) {
  %index = ashr <4 x i64> %i, splat (i64 61)
  %r = call <4 x i32> @llvm.x86.avx2.gather.q.d.256(<4 x i32> %v, ptr %p, <4 x i64> %index, <4 x i32> %mask, i8 8)
  ret <4 x i32> %r
}

define <4 x i64> @gather_d_q(ptr %p, <4 x i32> %i, <4 x i64> %v, <4 x i64> %mask) {
  %index = ashr <4 x i32> %i, splat (i32 29)
  %r = call <4 x i64> @llvm.x86.avx2.gather.d.q.256(<4 x i64> %v, ptr %p, <4 x i32> %index, <4 x i64> %mask, i8 2)
  ret <4 x i64> %r
}

define <2 x i64> @gather_q_q(ptr %p, <2 x i64> %i, <2 x i64> %v, <2 x i64> %mask) {
  %index = ashr <2 x i64> %i, splat (i64 61)
  %r = call <2 x i64> @llvm.x86.avx2.gather.q.q(<2 x i64> %v, ptr %p, <2 x i64> %index, <2 x i64> %mask, i8 8)
  ret <2 x i64> %r
}

define <8 x float> @gather_d_ps(ptr %p, <8 x i32> %i, <8 x float> %v, <8 x float> %mask) {
  %index = ashr <8 x i32> %i, splat (i32 29)
  %r = call <8 x float> @llvm.x86.avx2.gather.d.ps.256(<8 x float> %v, ptr %p, <8 x i32> %index, <8 x float> %mask, i8 2)
  ret <8 x float> %r
}

define <4 x float> @gather_q_ps(ptr %p, <4 x i64> %i, <4 x float> %v, <4 x float> %mask) {
  %index = ashr <4 x i64> %i, splat (i64 61)
  %r = call <4 x float> @llvm.x86.avx2.gather.q.ps.256(<4 x float> %v, ptr %p, <4 x i64> %index, <4 x float> %mask, i8 8)
  ret <4 x float> %r
}

define <4 x double> @gather_d_pd(ptr %p, <4 x i32> %i, <4 x double> %v, <4 x double> %mask) {
  %index = ashr <4 x i32> %i, splat (i32 29)
  %r = call <4 x double> @llvm.x86.avx2.gather.d.pd.256(<4 x double> %v, ptr %p, <4 x i32> %index, <4 x double> %mask, i8 2)
  ret <4 x double> %r
}

define <2 x double> @gather_q_pd(ptr %p, <2 x i64> %i, <2 x double> %v, <2 x double> %mask) {
  %index = ashr <2 x i64> %i, splat (i64 61)
  %r = call <2 x double> @llvm.x86.avx2.gather.q.pd(<2 x double> %v, ptr %p, <2 x i64> %index, <2 x double> %mask, i8 8)
  ret <2 x double> %r
}
