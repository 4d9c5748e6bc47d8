; Mismatch on sse2. To repeat it:
;   dagsim check examples/llc-22/poison-in-pack.ll --mattr=sse2 --llc=llc-22 --function=f --inputs=1024 --seed=2212
;   dagsim run examples/llc-22/poison-in-pack.ll --mattr=sse2 --llc=llc-22 --function=f --arg '<3 x float> <float 8.000000e+00, float 0x4170000000000000, float 0xFFF0000000000000>' --seed 2212
; Reduced from function 799 of `dagsim fuzz --seed=2212`.

define <12 x i8> @f(<3 x float> %v4) {
entry:
  %v5 = fptoui <3 x float> %v4 to <3 x i8>
  %v6 = zext <3 x i8> %v5 to <3 x i32>
  %v7 = bitcast <3 x i32> %v6 to <12 x i8>
  %v8 = shufflevector <12 x i8> %v7, <12 x i8> zeroinitializer, <12 x i32> <i32 0, i32 poison, i32 poison, i32 poison, i32 4, i32 17, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
  ret <12 x i8> %v8
}

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         cvttps2dq       %xmm0, %xmm0
;         packuswb        %xmm0, %xmm0
;         pxor    %xmm1, %xmm1
;         punpcklwd       %xmm1, %xmm0            # xmm0 = xmm0[0],xmm1[0],xmm0[1],xmm1[1],xmm0[2],xmm1[2],xmm0[3],xmm1[3]
;         retq
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         # -- End function
;         .globl  call.f                          # -- Begin function call.f
;         .p2align        4
;         .type   call.f,@function
; call.f:                                 # @call.f
; # %bb.0:
;         pushq   %r15
;         pushq   %r14
;         pushq   %r12
;         pushq   %rbx
;         subq    $24, %rsp
;         movq    %rdi, %rbx
;         movd    %esi, %xmm0
;         movd    %edx, %xmm1
;         punpckldq       %xmm1, %xmm0            # xmm0 = xmm0[0],xmm1[0],xmm0[1],xmm1[1]
;         movd    %ecx, %xmm1
;         punpcklqdq      %xmm1, %xmm0            # xmm0 = xmm0[0],xmm1[0]
;         callq   f@PLT
;         movdqa  %xmm0, (%rsp)
;         movzbl  (%rsp), %eax
;         movzbl  1(%rsp), %ecx
;         movzbl  2(%rsp), %edx
;         movzbl  3(%rsp), %esi
;         movzbl  4(%rsp), %edi
;         movzbl  5(%rsp), %r8d
;         movzbl  6(%rsp), %r9d
;         movzbl  7(%rsp), %r10d
;         movzbl  8(%rsp), %r11d
;         movzbl  9(%rsp), %r14d
;         movzbl  10(%rsp), %r15d
;         movzbl  11(%rsp), %r12d
;         movq    %rax, (%rbx)
;         movq    %rcx, 8(%rbx)
;         movq    %rdx, 16(%rbx)
;         movq    %rsi, 24(%rbx)
;         movq    %rdi, 32(%rbx)
;         movq    %r8, 40(%rbx)
;         movq    %r9, 48(%rbx)
;         movq    %r10, 56(%rbx)
;         movq    %r11, 64(%rbx)
;         movq    %r14, 72(%rbx)
;         movq    %r15, 80(%rbx)
;         movq    %r12, 88(%rbx)
;         movq    %rbx, %rax
;         addq    $24, %rsp
;         popq    %rbx
;         popq    %r12
;         popq    %r14
;         popq    %r15
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <3 x float> <float 8.000000e+00, float 0x4170000000000000, float 0xFFF0000000000000>
;
; lane  type  expected        got
;    0    i8  8 (0x08)   8 (0x08)
;    1    i8    poison   0 (0x00)
;    2    i8    poison   0 (0x00)
;    3    i8    poison   0 (0x00)
;    4    i8    poison   0 (0x00)
;    5    i8  0 (0x00)  -1 (0xff)  <-- wrong
;    6    i8    poison   0 (0x00)
;    7    i8    poison   0 (0x00)
;    8    i8    poison   0 (0x00)
;    9    i8    poison   0 (0x00)
;   10    i8    poison   0 (0x00)
;   11    i8    poison   0 (0x00)
;
; Mismatch: lane 5 is wrong.
; This processor gives a wrong result too.
