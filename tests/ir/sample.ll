; A little of everything that the parser reads.
source_filename = "sample.c"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"

%node = type { %node*, %pair, void (%node*)* }
%pair = type <{ i8, [2 x i32] }>
%"odd name" = type opaque
$shared = comdat any

@table = internal unnamed_addr constant [2 x float] [float 1.5, float 0x3FB99999A0000000], align 16
@text = private constant [4 x i8] c"a\22\\\00", section ".rodata"
@second = global ptr getelementptr inbounds ([2 x float], ptr @table, i64 0, i64 1)
@packed = global %pair <{ i8 -1, [2 x i32] zeroinitializer }>
@outside = external thread_local(initialexec) global %"odd name"
@wide = global { x86_fp80, fp128 } { x86_fp80 0xK3FFFC000000000000000, fp128 0xL00000000000000004000400000000000 }
@other = alias [2 x float], ptr @table

declare i32 @printf(ptr noundef, ...)

define <4 x i32> @vectors(<4 x i32> %a, <4 x float>, i8 zeroext range(i8 0, -6) %i) #0 {
  %2 = add nuw nsw <4 x i32> %a, splat (i32 -7)
  %"a b" = fmul fast <4 x float> %0, <float 1.0, float undef, float poison, float -2.5e+1>
  %c = fcmp nnan ult <4 x float> %"a b", zeroinitializer
  %s = select <4 x i1> %c, <4 x i32> %2, <4 x i32> %a
  %e = extractelement <4 x i32> %s, i8 %i
  %n = insertelement <4 x i32> %s, i32 %e, i64 0
  %m = shufflevector <4 x i32> %n, <4 x i32> poison, <4 x i32> <i32 3, i32 undef, i32 0, i32 7>
  %o = call { <4 x i32>, <4 x i1> } @llvm.uadd.with.overflow(<4 x i32> %m, <4 x i32> %a)
  %v = extractvalue { <4 x i32>, <4 x i1> } %o, 0
  %r = tail call <4 x i32> @llvm.abs.v4i32(<4 x i32> %v, i1 true)
  %f = freeze <4 x i32> %r
  ret <4 x i32> %f
}

define linkonce_odr half @flow(%node* noalias align 8 %p, i32 %n) comdat($shared) {
entry:
  %slot = alloca %pair, i32 2, align 4
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds %node, %node* %p, i32 %i, i32 1, i32 1, i64 0
  %x = load volatile i32, i32* %at, !range !0, !noundef !{}
  store atomic i32 %x, ptr @other seq_cst, align 4
  %next = add i32 %i, 1
  switch i32 %x, label %loop [ i32 1, label %done
                               i32 2, label %"dead end" ]

"dead end":
  call i32 (ptr, ...) @printf(ptr @text, i64 ptrtoint (ptr @packed to i64)) nounwind
  unreachable

done:
  %h = uitofp nneg i32 %next to half
  %g = fsub half %h, 0xH3C00
  ret half %g
}

define <vscale x 2 x i64> @scalable(<vscale x 2 x i64> %a) {
  %s = shufflevector <vscale x 2 x i64> %a, <vscale x 2 x i64> poison, <vscale x 2 x i32> zeroinitializer
  %r = or disjoint <vscale x 2 x i64> %s, splat (i64 u0x10)
  ret <vscale x 2 x i64> %r
}

attributes #0 = { nounwind memory(argmem: read) uwtable "target-features"="+avx2" "flag" }
!0 = !{i32 0, i32 3, i32 5, i32 9}
