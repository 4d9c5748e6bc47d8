; Tags both halves of a word, and hands on the upper one. If the lower half has its tag already, that
; lane is poison, which is harmless. LLVM 22's VectorCombine does the `or` on the whole word, and so
; spreads the poison.

target triple = "x86_64-unknown-linux-gnu"

declare void @send(i16)

define void @tag(i32 noundef %word, i16 %extra) {
  %halves = bitcast i32 %word to <2 x i16>
  %tagged = or disjoint <2 x i16> %halves, <i16 4, i16 8>
  %upper = extractelement <2 x i16> %tagged, i64 1
  %sum = add i16 %upper, %extra
  call void @send(i16 %sum)
  ret void
}
