; RUN: dagsim compile %s --mattr=sse2 | filecheck %s --check-prefix=SSE2
; RUN: dagsim compile %s --mattr=avx2 | filecheck %s --check-prefix=AVX2
; RUN: dagsim compile %s --mattr=neon | filecheck %s --check-prefix=NEON

; AVX2-LABEL: words_equal:
; AVX2:       vpxor
; AVX2-NEXT:  vptest
; AVX2-NEXT:  sete
; SSE2-LABEL: words_equal:
; SSE2-NOT:   pack
; SSE2:       cmpl $65535
define i1 @words_equal(<8 x i16> %a, <8 x i16> %b) {
  %same = icmp eq <8 x i16> %a, %b
  %r = call i1 @llvm.vector.reduce.and(<8 x i1> %same)
  ret i1 %r
}

; AVX2-LABEL: some_bit_clear:
; AVX2:       vptest
; AVX2-NEXT:  setae
define i1 @some_bit_clear(<32 x i8> %a) {
  %other = icmp ne <32 x i8> %a, splat (i8 -1)
  %r = call i1 @llvm.vector.reduce.or(<32 x i1> %other)
  ret i1 %r
}

; AVX2-LABEL: no_common_bit:
; AVX2-NOT:   vpand
; AVX2:       vptest %xmm1, %xmm0
define i1 @no_common_bit(<4 x i32> %a, <4 x i32> %b) {
  %common = and <4 x i32> %a, %b
  %some = icmp ne <4 x i32> %common, zeroinitializer
  %bits = bitcast <4 x i1> %some to i4
  %r = icmp eq i4 %bits, 0
  ret i1 %r
}

; AVX2-LABEL: all_odd:
; AVX2:       vptest .LCPI
; AVX2-NEXT:  setb
define i1 @all_odd(<8 x i32> %a) {
  %odd = trunc <8 x i32> %a to <8 x i1>
  %r = call i1 @llvm.vector.reduce.and(<8 x i1> %odd)
  ret i1 %r
}

; SSE2-LABEL: odd_number_less:
; SSE2:       pxor
; SSE2-NEXT:  pmovmskb
; SSE2-NEXT:  xorb %ah, %al
; NEON-LABEL: odd_number_less:
; NEON:       eor
; NEON-NEXT:  addv
define i1 @odd_number_less(<32 x i8> %a, <32 x i8> %b) {
  %less = icmp slt <32 x i8> %a, %b
  %r = call i1 @llvm.vector.reduce.xor(<32 x i1> %less)
  ret i1 %r
}

; NEON-LABEL: odd_sum:
; NEON-NOT:   shl
; NEON:       addv
define i1 @odd_sum(<8 x i16> %a) {
  %odd = trunc <8 x i16> %a to <8 x i1>
  %r = call i1 @llvm.vector.reduce.xor(<8 x i1> %odd)
  ret i1 %r
}

; NEON-LABEL: upper_range:
; NEON:       cmlt v0.4s, v0.4s, #0
define <4 x i32> @upper_range(<4 x i32> %a) {
  %high = icmp ugt <4 x i32> %a, splat (i32 2147483647)
  %r = sext <4 x i1> %high to <4 x i32>
  ret <4 x i32> %r
}

; AVX2-LABEL: leaves_two:
; AVX2-NOT:   vpmuludq
; AVX2:       vpmulld
define <4 x i1> @leaves_two(<4 x i32> %a) {
  %rest = urem <4 x i32> %a, <i32 7, i32 10, i32 3, i32 4>
  %r = icmp eq <4 x i32> %rest, splat (i32 2)
  ret <4 x i1> %r
}
