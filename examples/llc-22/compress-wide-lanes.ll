; Mismatch on avx2. To repeat it:
;   dagsim check examples/llc-22/compress-wide-lanes.ll --mattr=avx2 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/compress-wide-lanes.ll --mattr=avx2 --llc=llc-22 --function=f --arg '<2 x i128> <i128 0, i128 0>' --arg '<2 x i1> <i1 false, i1 false>' --arg '<2 x i128> <i128 0, i128 0>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x i128> @f(<2 x i128> %a, <2 x i1> %m, <2 x i128> %b) {
  %r = call <2 x i128> @llvm.experimental.vector.compress.v2i128(<2 x i128> %a, <2 x i1> %m, <2 x i128> %b)
  ret <2 x i128> %r
}

declare <2 x i128> @llvm.experimental.vector.compress.v2i128(<2 x i128>, <2 x i1>, <2 x i128>)

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:
;         movq    %rdi, %rax
;         vmovaps 8(%rsp), %xmm1
;         movq    24(%rsp), %rdi
;         movq    %rdi, -16(%rsp)
;         vmovups %xmm1, -32(%rsp)
;         movq    %r9, -40(%rsp)
;         vpextrq $1, %xmm0, %rdi
;         vmovq   %xmm0, %r9
;         andl    $1, %r9d
;         leal    (%r9,%rdi), %r10d
;         andl    $1, %r10d
;         shll    $4, %r10d
;         andl    $1, %edi
;         addq    %r9, %rdi
;         shll    $4, %r9d
;         cmpq    $2, %rdi
;         movq    -32(%rsp,%r10), %r11
;         cmovaeq %r8, %r11
;         movq    %rdx, -32(%rsp)
;         movq    %r8, -32(%rsp,%r9)
;         movq    -40(%rsp,%r10), %rdx
;         cmovaeq %rcx, %rdx
;         movq    %rsi, -40(%rsp)
;         movq    %rcx, -40(%rsp,%r9)
;         cmpq    $1, %rdi
;         movl    $1, %ecx
;         cmovbq  %rdi, %rcx
;         shll    $4, %ecx
;         movq    %r11, -32(%rsp,%rcx)
;         movq    %rdx, -40(%rsp,%rcx)
;         vmovaps -40(%rsp), %ymm0
;         vmovaps %ymm0, (%rax)
;         vzeroupper
;         retq
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         # -- End function
;         .globl  call.f                          # -- Begin function call.f
;         .p2align        4
;         .type   call.f,@function
; call.f:                                 # @call.f
; # %bb.0:
;         pushq   %rbp
;         movq    %rsp, %rbp
;         pushq   %rbx
;         andq    $-32, %rsp
;         subq    $96, %rsp
;         movq    %rdi, %rbx
;         movq    24(%rbp), %rax
;         vmovq   %r9, %xmm0
;         vmovq   16(%rbp), %xmm1                 # xmm1 = mem[0],zero
;         vpunpcklqdq     %xmm1, %xmm0, %xmm0     # xmm0 = xmm0[0],xmm1[0]
;         vmovaps 32(%rbp), %xmm1
;         movq    48(%rbp), %rdi
;         movq    %rdi, 16(%rsp)
;         vmovups %xmm1, (%rsp)
;         leaq    32(%rsp), %rdi
;         movq    %rax, %r9
;         callq   f@PLT
;         vmovaps 32(%rsp), %ymm0
;         vmovups %ymm0, (%rbx)
;         movq    %rbx, %rax
;         leaq    -8(%rbp), %rsp
;         popq    %rbx
;         popq    %rbp
;         vzeroupper
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <2 x i128> <i128 0, i128 0>
; argument 2: <2 x i1> <i1 false, i1 false>
; argument 3: <2 x i128> <i128 0, i128 0>
;
; lane  type                                expected  got
;    0  i128  0 (0x00000000000000000000000000000000)    -
;    1  i128  0 (0x00000000000000000000000000000000)    -
;
; Mismatch: the machine code faults: misaligned access at 0x7ffe000ffdf0.
; This processor gives a wrong result too.
