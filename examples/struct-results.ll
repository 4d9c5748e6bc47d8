; An intrinsic that returns a struct splits only if every field packs alike. Try 0, 16 and 32 in:
;   dagsim opt examples/struct-results.ll --passes='scalarizer<min-bits=16>' --verify

; At 32 bits the halves go in pairs and the exponents one by one, so the call stays whole.
define <4 x i32> @exponents(<4 x half> %x) {
  %parts = call { <4 x half>, <4 x i32> } @llvm.frexp.v4f16.v4i32(<4 x half> %x)
  %exponents = extractvalue { <4 x half>, <4 x i32> } %parts, 1
  ret <4 x i32> %exponents
}

; From 2 bits up, lanes of i1 are packed and those of i32 are not.
define <4 x i1> @carries(<4 x i32> %x, <4 x i32> %y) {
  %parts = call { <4 x i32>, <4 x i1> } @llvm.uadd.with.overflow.v4i32(<4 x i32> %x, <4 x i32> %y)
  %carries = extractvalue { <4 x i32>, <4 x i1> } %parts, 1
  ret <4 x i1> %carries
}
