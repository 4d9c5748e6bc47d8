; Mismatch on avx2. To repeat it:
;   dagsim check examples/llc-22/wide-integer-to-float.ll --mattr=avx2 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/wide-integer-to-float.ll --mattr=avx2 --llc=llc-22 --function=f --arg 'i256 -1' --seed 0
; Reduced from a function of `dagsim fuzz`.

define float @f(i256 %a) {
  %r = uitofp i256 %a to float
  ret float %r
}

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %itofp-entry
;         movq    %rsi, %rax
;         orq     %rcx, %rax
;         movq    %rdi, %r8
;         orq     %rdx, %r8
;         orq     %rax, %r8
;         je      .LBB0_1
; # %bb.2:                                # %itofp-if-end
;         pushq   %r14
;         pushq   %rbx
;         subq    $72, %rsp
;         bsrq    %rcx, %rax
;         xorl    $63, %eax
;         bsrq    %rdx, %r8
;         xorl    $63, %r8d
;         orl     $64, %r8d
;         testq   %rcx, %rcx
;         cmovnel %eax, %r8d
;         bsrq    %rsi, %r9
;         xorl    $63, %r9d
;         bsrq    %rdi, %rax
;         xorl    $63, %eax
;         orl     $64, %eax
;         testq   %rsi, %rsi
;         cmovnel %r9d, %eax
;         subl    $-128, %eax
;         movq    %rdx, %r9
;         orq     %rcx, %r9
;         cmovnel %r8d, %eax
;         movl    $256, %r10d                     # imm = 0x100
;         subl    %eax, %r10d
;         movl    $255, %r9d
;         subl    %eax, %r9d
;         cmpl    $25, %r10d
;         jl      .LBB0_10
; # %bb.3:                                # %itofp-if-then4
;         cmpl    $26, %r10d
;         je      .LBB0_7
; # %bb.4:                                # %itofp-if-then4
;         cmpl    $25, %r10d
;         jne     .LBB0_6
; # %bb.5:                                # %itofp-sw-bb
;         addq    %rdi, %rdi
;         jmp     .LBB0_7
; .LBB0_1:
;         vxorps  %xmm0, %xmm0, %xmm0
;         retq
; .LBB0_10:                               # %itofp-if-else
;         movq    %rdi, 32(%rsp)
;         vxorps  %xmm0, %xmm0, %xmm0
;         vmovups %ymm0, (%rsp)
;         addb    $24, %al
;         movl    %eax, %ecx
;         shrb    $3, %cl
;         andb    $24, %cl
;         negb    %cl
;         movsbq  %cl, %rcx
;         movq    32(%rsp,%rcx), %rdx
;         movl    %eax, %ecx
;         shlq    %cl, %rdx
;         jmp     .LBB0_11
; .LBB0_6:                                # %itofp-sw-default
;         vxorps  %xmm0, %xmm0, %xmm0
;         vmovups %ymm0, -32(%rsp)
;         movq    %rdi, -64(%rsp)
;         movq    %rsi, -56(%rsp)
;         movq    %rdx, -48(%rsp)
;         movq    %rcx, -40(%rsp)
;         movb    $-26, %r8b
;         subb    %al, %r8b
;         movl    %r8d, %r11d
;         shrb    $6, %r11b
;         movzbl  %r11b, %ebx
;         movq    -64(%rsp,%rbx,8), %r11
;         movq    -56(%rsp,%rbx,8), %rbx
;         movq    %rcx, %r14
;         movl    %r8d, %ecx
;         shrdq   %cl, %rbx, %r11
;         addb    $26, %al
;         movq    %rdi, -96(%rsp)
;         vmovups %ymm0, -128(%rsp)
;         movq    %rsi, -88(%rsp)
;         movq    %rdx, -80(%rsp)
;         movq    %r14, -72(%rsp)
;         movl    %eax, %ecx
;         shrb    $3, %cl
;         andb    $24, %cl
;         negb    %cl
;         movsbq  %cl, %rcx
;         movq    -80(%rsp,%rcx), %rdx
;         movq    -96(%rsp,%rcx), %rsi
;         movq    -88(%rsp,%rcx), %rdi
;         movq    %rsi, %r8
;         orq     %rdx, %r8
;         movq    -72(%rsp,%rcx), %rbx
;         orq     %rdi, %rbx
;         movl    %eax, %ecx
;         shldq   %cl, %r8, %rbx
;         shldq   %cl, %rdi, %rdx
;         shlq    %cl, %rsi
;         orq     %rdx, %rsi
;         xorl    %edi, %edi
;         orq     %rbx, %rsi
;         setne   %dil
;         orq     %r11, %rdi
; .LBB0_7:                                # %itofp-sw-epilog
;         movl    %edi, %edx
;         shrl    $2, %edx
;         andl    $1, %edx
;         orq     %rdi, %rdx
;         addq    $1, %rdx
;         testl   $67108864, %edx                 # imm = 0x4000000
;         jne     .LBB0_9
; # %bb.8:
;         shrq    $2, %rdx
;         jmp     .LBB0_11
; .LBB0_9:                                # %itofp-if-then20
;         shrq    $3, %rdx
;         movl    %r10d, %r9d
; .LBB0_11:                               # %itofp-if-end26
;         shll    $23, %r9d
;         andl    $8388607, %edx                  # imm = 0x7FFFFF
;         leal    1065353216(%r9,%rdx), %eax
;         vmovd   %eax, %xmm0
;         addq    $72, %rsp
;         popq    %rbx
;         popq    %r14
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
;         pushq   %rbx
;         movq    %rdi, %rbx
;         movq    %rsi, %rdi
;         movq    %rdx, %rsi
;         movq    %rcx, %rdx
;         movq    %r8, %rcx
;         callq   f@PLT
;         vmovd   %xmm0, %eax
;         movq    %rax, (%rbx)
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: i256 -1
;
; lane   type          expected                got
;    0  float  inf (0x7f800000)  -1.0 (0xbf800000)  <-- wrong
;
; Mismatch: lane 0 is wrong.
; This processor gives a wrong result too.
