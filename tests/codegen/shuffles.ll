; RUN: dagsim compile %s --mattr=sse2 | filecheck %s --check-prefix=SSE2
; RUN: dagsim compile %s --mattr=avx | filecheck %s --check-prefix=AVX
; RUN: dagsim compile %s --mattr=avx2 | filecheck %s --check-prefix=AVX2
; RUN: dagsim compile %s --mattr=xop | filecheck %s --check-prefix=XOP
; RUN: dagsim compile %s --mattr=neon | filecheck %s --check-prefix=NEON

; Of the forms that make a mask, the one that overwrites the right register is taken.

; SSE2-LABEL: upper_halves:
; SSE2-NOT:   movaps
; SSE2:       movhlps %xmm1, %xmm0
; SSE2-NEXT:  retq
define <2 x double> @upper_halves(<2 x double> %a, <2 x double> %b) {
  %r = shufflevector <2 x double> %a, <2 x double> %b, <2 x i32> <i32 3, i32 1>
  ret <2 x double> %r
}

; SSE2-LABEL: two_steps_in_place:
; SSE2-NOT:   movaps
; SSE2:       retq
define <4 x float> @two_steps_in_place(<4 x float> %a, <4 x float> %b) {
  %r = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 3, i32 2, i32 6, i32 1>
  ret <4 x float> %r
}

; The second result reads the first one's register, so it is made first.
; SSE2-LABEL: two_results:
; SSE2:       movaps
; SSE2-NOT:   movaps
; SSE2:       retq
define <4 x i64> @two_results(<4 x i64> %a, <4 x i64> %b) {
  %r = shufflevector <4 x i64> %a, <4 x i64> %b, <4 x i32> <i32 1, i32 3, i32 7, i32 0>
  ret <4 x i64> %r
}

; NEON-LABEL: three_steps:
; NEON-NOT:   tbl
; NEON:       ret
define <4 x i32> @three_steps(<4 x i32> %a, <4 x i32> %b) {
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 7, i32 5, i32 3, i32 6>
  ret <4 x i32> %r
}

; NEON-LABEL: table_in_register_order:
; NEON-NOT:   mov
; NEON:       tbl v0.16b, { v0.16b, v1.16b }
define <8 x i16> @table_in_register_order(<8 x i16> %a, <8 x i16> %b) {
  %r = shufflevector <8 x i16> %a, <8 x i16> %b,
      <8 x i32> <i32 13, i32 2, i32 8, i32 7, i32 7, i32 11, i32 0, i32 14>
  ret <8 x i16> %r
}

; AVX-LABEL: even_and_odd_quarters:
; AVX:       vinsertf128
; AVX-NEXT:  vshufpd
; AVX-NEXT:  retq
define <4 x double> @even_and_odd_quarters(<4 x double> %a) {
  %r = shufflevector <4 x double> %a, <4 x double> poison, <4 x i32> <i32 1, i32 0, i32 0, i32 2>
  ret <4 x double> %r
}

; XOP-LABEL: rotations:
; XOP-DAG:   vprotw $8
; XOP-DAG:   vprotd $16
; XOP-DAG:   vprotq $48
define { <16 x i8>, <8 x i16>, <8 x i16> } @rotations(<16 x i8> %a, <8 x i16> %b) {
  %w = shufflevector <16 x i8> %a, <16 x i8> poison, <16 x i32> <i32 1, i32 0, i32 3, i32 2, i32 5,
      i32 4, i32 7, i32 6, i32 9, i32 8, i32 11, i32 10, i32 13, i32 12, i32 15, i32 14>
  %d = shufflevector <8 x i16> %b, <8 x i16> poison,
      <8 x i32> <i32 1, i32 0, i32 3, i32 2, i32 5, i32 4, i32 7, i32 6>
  %q = shufflevector <8 x i16> %b, <8 x i16> poison,
      <8 x i32> <i32 1, i32 2, i32 3, i32 0, i32 5, i32 6, i32 7, i32 4>
  %r0 = insertvalue { <16 x i8>, <8 x i16>, <8 x i16> } poison, <16 x i8> %w, 0
  %r1 = insertvalue { <16 x i8>, <8 x i16>, <8 x i16> } %r0, <8 x i16> %d, 1
  %r2 = insertvalue { <16 x i8>, <8 x i16>, <8 x i16> } %r1, <8 x i16> %q, 2
  ret { <16 x i8>, <8 x i16>, <8 x i16> } %r2
}

; Loads and stores.

; AVX-LABEL: blend_from_memory:
; AVX:       vblendps $5, (%rdi), %xmm0, %xmm0
define <4 x float> @blend_from_memory(<4 x float> %a, ptr %p) {
  %b = load <4 x float>, ptr %p
  %r = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 4, i32 1, i32 6, i32 3>
  ret <4 x float> %r
}

; SSE2-LABEL: low_half_from_memory:
; SSE2:       movlps (%rdi), %xmm0
; AVX-LABEL:  low_half_from_memory:
; AVX:        vmovlps (%rdi), %xmm0, %xmm0
define <2 x double> @low_half_from_memory(<2 x double> %a, ptr %p) {
  %x = load double, ptr %p
  %r = insertelement <2 x double> %a, double %x, i32 0
  ret <2 x double> %r
}

; AVX-LABEL: repeat_half:
; AVX:       vbroadcastf128 (%rdi)
; AVX:       vinsertf128 $1, %xmm{{.}}, %ymm
define <8 x float> @repeat_half(ptr %p, <4 x float> %b) {
  %a = load <4 x float>, ptr %p
  %x = shufflevector <4 x float> %a, <4 x float> poison,
      <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 0, i32 1, i32 2, i32 3>
  store volatile <8 x float> %x, ptr %p
  %y = shufflevector <4 x float> %b, <4 x float> poison,
      <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 0, i32 1, i32 2, i32 3>
  ret <8 x float> %y
}

; AVX-LABEL: halves_of_a_load:
; AVX-NOT:   ymm
; AVX:       retq
define <4 x float> @halves_of_a_load(ptr %p) {
  %a = load <8 x float>, ptr %p
  %r = shufflevector <8 x float> %a, <8 x float> poison, <4 x i32> <i32 1, i32 2, i32 4, i32 7>
  ret <4 x float> %r
}

; AVX-LABEL: halves_of_a_store:
; AVX-NOT:   ymm
; AVX:       retq
define void @halves_of_a_store(<4 x i32> %a, <4 x i32> %b, ptr %p) {
  %r = shufflevector <4 x i32> %b, <4 x i32> %a,
      <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  store <8 x i32> %r, ptr %p
  ret void
}

; Shuffles and other operations.

; AVX-LABEL: insert_then_move:
; AVX:       vpinsrd $3, %edi, %xmm1, %xmm0
; AVX-NEXT:  retq
define <4 x i32> @insert_then_move(<4 x i32> %a, <4 x i32> %b, i32 %x) {
  %i = insertelement <4 x i32> %a, i32 %x, i32 1
  %r = shufflevector <4 x i32> %b, <4 x i32> %i, <4 x i32> <i32 0, i32 1, i32 2, i32 5>
  ret <4 x i32> %r
}

; AVX-LABEL: logic_on_a_shared_source:
; AVX:       vpor
; AVX-NEXT:  vshufps
; AVX-NEXT:  retq
define <4 x i32> @logic_on_a_shared_source(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %x = shufflevector <4 x i32> %a, <4 x i32> %c, <4 x i32> <i32 3, i32 0, i32 6, i32 5>
  %y = shufflevector <4 x i32> %b, <4 x i32> %c, <4 x i32> <i32 3, i32 0, i32 6, i32 5>
  %r = or <4 x i32> %x, %y
  ret <4 x i32> %r
}

; AVX-LABEL: store_last_lane:
; AVX:       vpextrd $3, %xmm0, (%rdi)
define void @store_last_lane(<4 x float> %a, ptr %p) {
  %x = extractelement <4 x float> %a, i32 3
  store float %x, ptr %p
  ret void
}

; AVX-LABEL: lane_of_memory:
; AVX-NOT:   mm
; AVX:       retq
define i16 @lane_of_memory(ptr %p, i32 %i) {
  %a = load <16 x i16>, ptr %p
  %r = extractelement <16 x i16> %a, i32 %i
  ret i16 %r
}

; AVX-LABEL: anywhere_in_undef:
; AVX-NOT:   rsp
; AVX:       retq
define <4 x float> @anywhere_in_undef(float %x, i32 %i) {
  %r = insertelement <4 x float> undef, float %x, i32 %i
  ret <4 x float> %r
}

; AVX-LABEL: gather_floats:
; AVX:       vpinsrd $1, (%rsi)
; AVX-NEXT:  vpinsrd $2, (%rdx)
define <4 x float> @gather_floats(ptr %p, ptr %q, ptr %s) {
  %x = load float, ptr %p
  %y = load float, ptr %q
  %z = load float, ptr %s
  %a = insertelement <4 x float> <float 0.0, float 0.0, float 0.0, float 0.0>, float %x, i32 0
  %b = insertelement <4 x float> %a, float %y, i32 1
  %r = insertelement <4 x float> %b, float %z, i32 2
  ret <4 x float> %r
}

; AVX2-LABEL: interleave:
; AVX2-NOT:   vpermq
; AVX2:       retq
define <16 x i32> @interleave(<8 x i32> %a, <8 x i32> %b) {
  %r = shufflevector <8 x i32> %a, <8 x i32> %b, <16 x i32> <i32 0, i32 8, i32 1, i32 9, i32 2,
      i32 10, i32 3, i32 11, i32 4, i32 12, i32 5, i32 13, i32 6, i32 14, i32 7, i32 15>
  ret <16 x i32> %r
}

; AVX2-LABEL: even_lanes:
; AVX2:       vshufps $136
; AVX2-NEXT:  vpermq $216
define <8 x i32> @even_lanes(<8 x i64> %a) {
  %r = trunc <8 x i64> %a to <8 x i32>
  ret <8 x i32> %r
}

; AVX-LABEL: products_out_of_order:
; AVX:       vpmaddwd
; AVX-NEXT:  vpshufd
; AVX-NEXT:  retq
define <4 x i32> @products_out_of_order(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %m = mul <8 x i32> %x, %y
  %one = shufflevector <8 x i32> %m, <8 x i32> poison, <4 x i32> <i32 6, i32 1, i32 2, i32 5>
  %two = shufflevector <8 x i32> %m, <8 x i32> poison, <4 x i32> <i32 7, i32 0, i32 3, i32 4>
  %r = add <4 x i32> %one, %two
  ret <4 x i32> %r
}

; One mask for both would need a table.
; NEON-LABEL: better_apart:
; NEON-NEXT:  trn1
; NEON-NEXT:  ext
; NEON-NEXT:  ret
define <8 x i16> @better_apart(<8 x i16> %a, <8 x i16> %b) {
  %x = shufflevector <8 x i16> %a, <8 x i16> %b,
      <8 x i32> <i32 0, i32 8, i32 2, i32 10, i32 4, i32 12, i32 6, i32 14>
  %r = shufflevector <8 x i16> %x, <8 x i16> %b,
      <8 x i32> <i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10>
  ret <8 x i16> %r
}

; SSE2-LABEL: count_from_first_lane:
; SSE2-NEXT:  pand
; SSE2-NEXT:  pslld
define <4 x i32> @count_from_first_lane(<4 x i32> %a, <4 x i32> %b) {
  %low = and <4 x i32> %b, splat (i32 31)
  %count = shufflevector <4 x i32> %low, <4 x i32> poison, <4 x i32> zeroinitializer
  %r = shl <4 x i32> %a, %count
  ret <4 x i32> %r
}

; XOP-LABEL: blend_of_words:
; XOP-NEXT:  vpcmov .LCPI{{.*}}, %ymm1, %ymm0, %ymm0
; XOP-NEXT:  retq
define <16 x i16> @blend_of_words(<16 x i16> %a, <16 x i16> %b) {
  %r = shufflevector <16 x i16> %a, <16 x i16> %b, <16 x i32> <i32 0, i32 17, i32 18, i32 3, i32 4,
      i32 21, i32 6, i32 7, i32 24, i32 9, i32 10, i32 11, i32 28, i32 29, i32 30, i32 15>
  ret <16 x i16> %r
}

; A constant's bytes are put in by an or. Those that are all ones need no zero under them.

; SSE2-LABEL: opaque:
; SSE2-NEXT:  por
; SSE2-NEXT:  retq
; NEON-LABEL: opaque:
; NEON-NEXT:  orr
; NEON-NEXT:  ret
define <16 x i8> @opaque(<16 x i8> %a) {
  %r = shufflevector <16 x i8> %a, <16 x i8> splat (i8 -1), <16 x i32> <i32 0, i32 1, i32 2, i32 16,
      i32 4, i32 5, i32 6, i32 16, i32 8, i32 9, i32 10, i32 16, i32 12, i32 13, i32 14, i32 16>
  ret <16 x i8> %r
}

; AVX2-LABEL: add_a_channel:
; AVX2-NEXT:  vpshufb
; AVX2-NEXT:  vpor
; AVX2-NEXT:  retq
define <16 x i8> @add_a_channel(<16 x i8> %a) {
  %r = shufflevector <16 x i8> %a, <16 x i8> splat (i8 7), <16 x i32> <i32 0, i32 1, i32 2, i32 16,
      i32 3, i32 4, i32 5, i32 16, i32 6, i32 7, i32 8, i32 16, i32 9, i32 10, i32 11, i32 16>
  ret <16 x i8> %r
}
