; Mismatch on sse2. To repeat it:
;   dagsim check examples/llc-22/one-lane-saturating-subtract.ll --mattr=sse2 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/one-lane-saturating-subtract.ll --mattr=sse2 --llc=llc-22 --function=f --arg '<1 x i33> <i33 -2>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <1 x i33> @f(<1 x i33> %v2) {
entry:
  %v3 = call <1 x i33> @llvm.usub.sat.v1i33(<1 x i33> %v2, <1 x i33> <i33 -1>)
  ret <1 x i33> %v3
}

declare <1 x i33> @llvm.usub.sat.v1i33(<1 x i33>, <1 x i33>)

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         xorl    %eax, %eax
;         movabsq $8589934591, %rcx               # imm = 0x1FFFFFFFF
;         subq    %rcx, %rdi
;         cmovaeq %rdi, %rax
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
;         shlq    $31, %rsi
;         sarq    $31, %rsi
;         movq    %rsi, %rdi
;         callq   f@PLT
;         movabsq $8589934591, %rcx               # imm = 0x1FFFFFFFF
;         andq    %rax, %rcx
;         movq    %rcx, (%rbx)
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <1 x i33> <i33 -2>
;
; lane  type         expected               got
;    0   i33  0 (0x000000000)  -1 (0x1ffffffff)  <-- wrong
;
; Mismatch: lane 0 is wrong.
; This processor gives a wrong result too.
