; Mismatch on sse2. To repeat it:
;   dagsim check examples/llc-22/lane-mask-steps-wrap.ll --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/lane-mask-steps-wrap.ll --llc=llc-22 --function=f --arg 'i1 true' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <3 x i1> @f(i1 %a1) {
entry:
  %v2 = call <3 x i1> @llvm.get.active.lane.mask.v3i1.i1(i1 false, i1 %a1)
  ret <3 x i1> %v2
}

declare <3 x i1> @llvm.get.active.lane.mask.v3i1.i1(i1, i1)

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         movd    %edi, %xmm0
;         pshufd  $68, %xmm0, %xmm0               # xmm0 = xmm0[0,1,0,1]
;         movdqa  %xmm0, -24(%rsp)
;         movzbl  -24(%rsp), %eax
;         movzbl  -16(%rsp), %ecx
;         xorl    %edx, %edx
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
;         movl    %esi, %edi
;         callq   f@PLT
;         movzbl  %al, %eax
;         andl    $1, %eax
;         movzbl  %dl, %edx
;         andl    $1, %edx
;         movzbl  %cl, %ecx
;         andl    $1, %ecx
;         movq    %rax, (%rbx)
;         movq    %rdx, 8(%rbx)
;         movq    %rcx, 16(%rbx)
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: i1 true
;
; lane  type  expected    got
;    0    i1      true   true
;    1    i1     false  false
;    2    i1     false   true  <-- wrong
;
; Mismatch: lane 2 is wrong.
; This processor gives a wrong result too.
