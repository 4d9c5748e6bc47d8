; Mismatch on avx2. To repeat it:
;   dagsim check examples/llc-22/remainder-by-minus-one.ll --mattr=avx2 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/remainder-by-minus-one.ll --mattr=avx2 --llc=llc-22 --function=f --arg '<2 x i100> <i100 -1, i100 0>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x i1> @f(<2 x i100> %a) {
  %b = srem <2 x i100> %a, <i100 -1, i100 5>
  %r = icmp eq <2 x i100> %b, zeroinitializer
  ret <2 x i1> %r
}

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:
;         movq    %rdx, %r8
;         movq    %rdi, %rax
;         movabsq $54975581388, %rdi              # imm = 0xCCCCCCCCC
;         movq    %rax, %r10
;         imulq   %rdi, %r10
;         movabsq $-3689348814741910323, %r9      # imm = 0xCCCCCCCCCCCCCCCD
;         mulq    %r9
;         addq    %r10, %rdx
;         imulq   %r9, %rsi
;         addq    $-1, %rax
;         adcq    %rdx, %rsi
;         movabsq $68719476735, %r11              # imm = 0xFFFFFFFFF
;         andq    %r11, %rsi
;         xorl    %r10d, %r10d
;         cmpq    $1, %rsi
;         movl    $0, %eax
;         sbbq    %rax, %rax
;         vmovq   %rax, %xmm0
;         imulq   %r8, %rdi
;         movq    %r8, %rax
;         mulq    %r9
;         addq    %rdi, %rdx
;         imulq   %r9, %rcx
;         addq    %rdx, %rcx
;         movabsq $-7378697629483820647, %rdx     # imm = 0x9999999999999999
;         addq    %rax, %rdx
;         movabsq $6871947673, %rax               # imm = 0x199999999
;         adcq    %rcx, %rax
;         andq    %r11, %rax
;         movabsq $3689348814741910322, %rcx      # imm = 0x3333333333333332
;         cmpq    %rdx, %rcx
;         movabsq $13743895347, %rcx              # imm = 0x333333333
;         sbbq    %rax, %rcx
;         adcq    $-1, %r10
;         vmovq   %r10, %xmm1
;         vpunpcklqdq     %xmm1, %xmm0, %xmm0     # xmm0 = xmm0[0],xmm1[0]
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
;         vpsllq  $63, %xmm0, %xmm0
;         vmovmskpd       %xmm0, %eax
;         movl    %eax, %ecx
;         shrb    %cl
;         andl    $1, %eax
;         movzbl  %cl, %ecx
;         movq    %rax, (%rbx)
;         movq    %rcx, 8(%rbx)
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <2 x i100> <i100 -1, i100 0>
;
; lane  type  expected    got
;    0    i1      true  false  <-- wrong
;    1    i1      true   true
;
; Mismatch: lane 0 is wrong.
; This processor gives a wrong result too.
