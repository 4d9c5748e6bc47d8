; Mismatch on sse2. To repeat it:
;   dagsim check examples/llc-22/fixed-product-saturates.ll --mattr=sse2 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/fixed-product-saturates.ll --mattr=sse2 --llc=llc-22 --function=f --arg 'i100 -1' --seed 0
; Reduced from a function of `dagsim fuzz`.

define i100 @f(i100 %a) {
  %r = call i100 @llvm.umul.fix.sat.i100(i100 %a, i100 99, i32 70)
  ret i100 %r
}

declare i100 @llvm.umul.fix.sat.i100(i100, i100, i32)

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:
;         movq    %rsi, %rax
;         shldq   $28, %rdi, %rax
;         movl    $99, %r8d
;         mulq    %r8
;         movq    %rax, %rcx
;         movq    %rdx, %rsi
;         shlq    $28, %rdi
;         movq    %rdi, %rax
;         mulq    %r8
;         addq    %rdx, %rcx
;         adcq    $0, %rsi
;         setb    %al
;         shrdq   $6, %rsi, %rcx
;         movl    %esi, %edx
;         shrl    $6, %edx
;         xorl    %edi, %edi
;         negl    %edx
;         sbbq    %rdi, %rdi
;         orq     %rdi, %rcx
;         movzbl  %al, %edx
;         shldq   $58, %rsi, %rdx
;         orq     %rdi, %rdx
;         shrdq   $28, %rdx, %rcx
;         shrq    $28, %rdx
;         movq    %rcx, %rax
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
;         callq   f@PLT
;         movabsq $68719476735, %rcx              # imm = 0xFFFFFFFFF
;         andq    %rdx, %rcx
;         movq    %rax, (%rbx)
;         movq    %rcx, 8(%rbx)
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: i100 -1
;
; lane  type                      expected                               got
;    0  i100  0x18bfffffff or 0x18c0000000  -1 (0xfffffffffffffffffffffffff)  <-- wrong
;
; Mismatch: lane 0 is wrong.
; This processor gives a wrong result too.
