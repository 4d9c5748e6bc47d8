; A lane that is shifted out is zero, and so is the first lane's conflict, whatever they held.

define <4 x i32> @poison_shifted_out() {
  %r = call <4 x i32> @llvm.x86.avx2.psllv.d(<4 x i32> poison, <4 x i32> <i32 32, i32 0, i32 1, i32 -1>)
  ret <4 x i32> %r
}

define <16 x i32> @conflicts_of_poison() {
  %r = call <16 x i32> @llvm.x86.avx512.conflict.d.512(<16 x i32> poison)
  ret <16 x i32> %r
}
