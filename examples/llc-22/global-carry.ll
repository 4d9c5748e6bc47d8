; Mismatch on sse2. To repeat it:
;   dagsim check examples/llc-22/global-carry.ll --mattr=sse2 '--llc=llc-22 -global-isel' --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/global-carry.ll --mattr=sse2 '--llc=llc-22 -global-isel' --function=f --arg 'i128 0' --arg 'i128 0' --seed 0
; Reduced from a function of `dagsim fuzz`.

define i128 @f(i128 %a0, i128 %a1) {
entry:
  %v1 = sub i128 %a1, %a0
  ret i128 %v1
}

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         movq    %rdx, %rax
;         subq    %rdi, %rax
;         setb    %dl
;         cmpb    $1, %dl
;         sbbq    %rsi, %rcx
;         movq    %rcx, %rdx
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
;         orq     $0, %rdi
;         orq     $0, %rcx
;         movq    %rdx, %rsi
;         movq    %rcx, %rdx
;         movq    %r8, %rcx
;         callq   f
;         movq    %rax, (%rbx)
;         movq    %rdx, 8(%rbx)
;         movq    %rax, 16(%rbx)
;         movq    %rax, 24(%rbx)
;         movq    %rax, 32(%rbx)
;         movq    %rax, 40(%rbx)
;         movq    %rax, 48(%rbx)
;         movq    %rax, 56(%rbx)
;         movq    %rax, 64(%rbx)
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: i128 0
; argument 2: i128 0
;
; lane  type                                expected                                                         got
;    0  i128  0 (0x00000000000000000000000000000000)  -18446744073709551616 (0xffffffffffffffff0000000000000000)  <-- wrong
;
; Mismatch: lane 0 is wrong.
; This processor gives a wrong result too.
