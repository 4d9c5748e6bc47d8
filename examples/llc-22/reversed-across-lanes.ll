; Mismatch on ssse3. To repeat it:
;   dagsim check examples/llc-22/reversed-across-lanes.ll --mattr=ssse3 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/reversed-across-lanes.ll --mattr=ssse3 --llc=llc-22 --function=f --arg '<16 x i1> <i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 true, i1 false, i1 false, i1 false>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x i8> @f(<16 x i1> %v2) {
entry:
  %v3 = bitcast <16 x i1> %v2 to <2 x i8>
  %v4 = call <2 x i8> @llvm.bitreverse.v2i8(<2 x i8> %v3)
  ret <2 x i8> %v4
}

declare <2 x i8> @llvm.bitreverse.v2i8(<2 x i8>)

;         .section        .rodata.cst16,"aM",@progbits,16
;         .p2align        4, 0x0                          # -- Begin function f
; .LCPI0_0:
;         .byte   15                              # 0xf
;         .byte   14                              # 0xe
;         .byte   13                              # 0xd
;         .byte   12                              # 0xc
;         .byte   11                              # 0xb
;         .byte   10                              # 0xa
;         .byte   9                               # 0x9
;         .byte   8                               # 0x8
;         .byte   7                               # 0x7
;         .byte   6                               # 0x6
;         .byte   5                               # 0x5
;         .byte   4                               # 0x4
;         .byte   3                               # 0x3
;         .byte   2                               # 0x2
;         .byte   1                               # 0x1
;         .byte   0                               # 0x0
;         .text
;         .globl  f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         pshufb  .LCPI0_0(%rip), %xmm0           # xmm0 = xmm0[15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0]
;         psllw   $7, %xmm0
;         pmovmskb        %xmm0, %eax
;         movd    %eax, %xmm0
;         retq
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         # -- End function
;         .globl  call.f                          # -- Begin function call.f
;         .p2align        4
;         .type   call.f,@function
; call.f:                                 # @call.f
; # %bb.0:
;         pushq   %rbx
;         subq    $16, %rsp
;         movq    %rdi, %rbx
;         movd    112(%rsp), %xmm0                # xmm0 = mem[0],zero,zero,zero
;         movd    104(%rsp), %xmm1                # xmm1 = mem[0],zero,zero,zero
;         punpcklbw       %xmm0, %xmm1            # xmm1 = xmm1[0],xmm0[0],xmm1[1],xmm0[1],xmm1[2],xmm0[2],xmm1[3],xmm0[3],xmm1[4],xmm0[4],xmm1[5],xmm0[5],xmm1[6],xmm0[6],xmm1[7],xmm0[7]
;         movd    96(%rsp), %xmm0                 # xmm0 = mem[0],zero,zero,zero
;         movd    88(%rsp), %xmm2                 # xmm2 = mem[0],zero,zero,zero
;         punpcklbw       %xmm0, %xmm2            # xmm2 = xmm2[0],xmm0[0],xmm2[1],xmm0[1],xmm2[2],xmm0[2],xmm2[3],xmm0[3],xmm2[4],xmm0[4],xmm2[5],xmm0[5],xmm2[6],xmm0[6],xmm2[7],xmm0[7]
;         punpcklwd       %xmm1, %xmm2            # xmm2 = xmm2[0],xmm1[0],xmm2[1],xmm1[1],xmm2[2],xmm1[2],xmm2[3],xmm1[3]
;         movd    80(%rsp), %xmm0                 # xmm0 = mem[0],zero,zero,zero
;         movd    72(%rsp), %xmm3                 # xmm3 = mem[0],zero,zero,zero
;         punpcklbw       %xmm0, %xmm3            # xmm3 = xmm3[0],xmm0[0],xmm3[1],xmm0[1],xmm3[2],xmm0[2],xmm3[3],xmm0[3],xmm3[4],xmm0[4],xmm3[5],xmm0[5],xmm3[6],xmm0[6],xmm3[7],xmm0[7]
;         movd    64(%rsp), %xmm0                 # xmm0 = mem[0],zero,zero,zero
;         movd    56(%rsp), %xmm1                 # xmm1 = mem[0],zero,zero,zero
;         punpcklbw       %xmm0, %xmm1            # xmm1 = xmm1[0],xmm0[0],xmm1[1],xmm0[1],xmm1[2],xmm0[2],xmm1[3],xmm0[3],xmm1[4],xmm0[4],xmm1[5],xmm0[5],xmm1[6],xmm0[6],xmm1[7],xmm0[7]
;         punpcklwd       %xmm3, %xmm1            # xmm1 = xmm1[0],xmm3[0],xmm1[1],xmm3[1],xmm1[2],xmm3[2],xmm1[3],xmm3[3]
;         punpckldq       %xmm2, %xmm1            # xmm1 = xmm1[0],xmm2[0],xmm1[1],xmm2[1]
;         movd    48(%rsp), %xmm0                 # xmm0 = mem[0],zero,zero,zero
;         movd    40(%rsp), %xmm2                 # xmm2 = mem[0],zero,zero,zero
;         punpcklbw       %xmm0, %xmm2            # xmm2 = xmm2[0],xmm0[0],xmm2[1],xmm0[1],xmm2[2],xmm0[2],xmm2[3],xmm0[3],xmm2[4],xmm0[4],xmm2[5],xmm0[5],xmm2[6],xmm0[6],xmm2[7],xmm0[7]
;         movd    %r9d, %xmm3
;         movd    32(%rsp), %xmm0                 # xmm0 = mem[0],zero,zero,zero
;         punpcklbw       %xmm0, %xmm3            # xmm3 = xmm3[0],xmm0[0],xmm3[1],xmm0[1],xmm3[2],xmm0[2],xmm3[3],xmm0[3],xmm3[4],xmm0[4],xmm3[5],xmm0[5],xmm3[6],xmm0[6],xmm3[7],xmm0[7]
;         punpcklwd       %xmm2, %xmm3            # xmm3 = xmm3[0],xmm2[0],xmm3[1],xmm2[1],xmm3[2],xmm2[2],xmm3[3],xmm2[3]
;         movd    %r8d, %xmm0
;         movd    %ecx, %xmm2
;         punpcklbw       %xmm0, %xmm2            # xmm2 = xmm2[0],xmm0[0],xmm2[1],xmm0[1],xmm2[2],xmm0[2],xmm2[3],xmm0[3],xmm2[4],xmm0[4],xmm2[5],xmm0[5],xmm2[6],xmm0[6],xmm2[7],xmm0[7]
;         movd    %edx, %xmm4
;         movd    %esi, %xmm0
;         punpcklbw       %xmm4, %xmm0            # xmm0 = xmm0[0],xmm4[0],xmm0[1],xmm4[1],xmm0[2],xmm4[2],xmm0[3],xmm4[3],xmm0[4],xmm4[4],xmm0[5],xmm4[5],xmm0[6],xmm4[6],xmm0[7],xmm4[7]
;         punpcklwd       %xmm2, %xmm0            # xmm0 = xmm0[0],xmm2[0],xmm0[1],xmm2[1],xmm0[2],xmm2[2],xmm0[3],xmm2[3]
;         punpckldq       %xmm3, %xmm0            # xmm0 = xmm0[0],xmm3[0],xmm0[1],xmm3[1]
;         punpcklqdq      %xmm1, %xmm0            # xmm0 = xmm0[0],xmm1[0]
;         callq   f@PLT
;         movdqa  %xmm0, (%rsp)
;         movzbl  (%rsp), %eax
;         movzbl  1(%rsp), %ecx
;         movq    %rax, (%rbx)
;         movq    %rcx, 8(%rbx)
;         movq    %rbx, %rax
;         addq    $16, %rsp
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <16 x i1> <i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 true, i1 false, i1 false, i1 false>
;
; lane  type  expected       got
;    0    i8  0 (0x00)  8 (0x08)  <-- wrong
;    1    i8  8 (0x08)  0 (0x00)  <-- wrong
;
; Mismatch: lane 0 is wrong.
; This processor gives a wrong result too.
