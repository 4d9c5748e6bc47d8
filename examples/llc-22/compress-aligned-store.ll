; Mismatch on avx512. To repeat it:
;   dagsim check examples/llc-22/compress-aligned-store.ll --mcpu=x86-64-v4 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/compress-aligned-store.ll --mcpu=x86-64-v4 --llc=llc-22 --function=f --arg '<16 x i64> <i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0>' --arg 'i16 1' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <16 x i64> @f(<16 x i64> %x, i16 %bits) {
entry:
  %mask = bitcast i16 %bits to <16 x i1>
  %packed = call <16 x i64> @llvm.experimental.vector.compress.v16i64(<16 x i64> %x, <16 x i1> %mask, <16 x i64> zeroinitializer)
  ret <16 x i64> %packed
}

declare <16 x i64> @llvm.experimental.vector.compress.v16i64(<16 x i64>, <16 x i1>, <16 x i64>)

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         pushq   %rbp
;         movq    %rsp, %rbp
;         andq    $-64, %rsp
;         subq    $192, %rsp
;         kmovd   %edi, %k1
;         vpcompressq     %zmm0, %zmm0 {%k1} {z}
;         vmovdqa64       %zmm0, (%rsp)
;         vpmovm2d        %k1, %ymm0
;         vpsrld  $31, %ymm0, %ymm0
;         vextracti128    $1, %ymm0, %xmm2
;         vpaddd  %xmm2, %xmm0, %xmm0
;         vpextrd $1, %xmm0, %eax
;         vmovd   %xmm0, %ecx
;         addl    %eax, %ecx
;         vpextrd $2, %xmm0, %eax
;         vpextrd $3, %xmm0, %edx
;         kshiftrw        $8, %k1, %k2
;         addl    %eax, %edx
;         addl    %ecx, %edx
;         andl    $15, %edx
;         vpcompressq     %zmm1, %zmm0 {%k2} {z}
;         vmovdqa64       %zmm0, (%rsp,%rdx,8)
;         vmovdqa64       (%rsp), %zmm0 {%k1} {z}
;         vmovdqa64       64(%rsp), %zmm1 {%k2} {z}
;         movq    %rbp, %rsp
;         popq    %rbp
;         retq
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <16 x i64> <i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0>
; argument 2: i16 1
;
; lane  type                expected  got
;    0   i64  0 (0x0000000000000000)    -
;    1   i64  0 (0x0000000000000000)    -
;    2   i64  0 (0x0000000000000000)    -
;    3   i64  0 (0x0000000000000000)    -
;    4   i64  0 (0x0000000000000000)    -
;    5   i64  0 (0x0000000000000000)    -
;    6   i64  0 (0x0000000000000000)    -
;    7   i64  0 (0x0000000000000000)    -
;    8   i64  0 (0x0000000000000000)    -
;    9   i64  0 (0x0000000000000000)    -
;   10   i64  0 (0x0000000000000000)    -
;   11   i64  0 (0x0000000000000000)    -
;   12   i64  0 (0x0000000000000000)    -
;   13   i64  0 (0x0000000000000000)    -
;   14   i64  0 (0x0000000000000000)    -
;   15   i64  0 (0x0000000000000000)    -
;
; Mismatch: the machine code faults: misaligned access at 0x7ffe000ffe08.
