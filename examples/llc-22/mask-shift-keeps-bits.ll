; Mismatch on avx512. To repeat it:
;   dagsim check examples/llc-22/mask-shift-keeps-bits.ll --mcpu=x86-64-v4 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/mask-shift-keeps-bits.ll --mcpu=x86-64-v4 --llc=llc-22 --function=f --arg '<8 x i8> <i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <8 x i1> @f(<8 x i8> %v2) {
entry:
  %v3 = icmp eq <8 x i8> %v2, zeroinitializer
  %v4 = shufflevector <8 x i1> %v3, <8 x i1> zeroinitializer, <8 x i32> <i32 poison, i32 poison, i32 poison, i32 7, i32 poison, i32 poison, i32 poison, i32 11>
  ret <8 x i1> %v4
}

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         vptestnmb       %xmm0, %xmm0, %k0
;         kshiftrw        $4, %k0, %k0
;         vpmovm2w        %k0, %xmm0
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
;         vmovd   %esi, %xmm0
;         vpinsrb $1, %edx, %xmm0, %xmm0
;         vpinsrb $2, %ecx, %xmm0, %xmm0
;         vpinsrb $3, %r8d, %xmm0, %xmm0
;         vpinsrb $4, %r9d, %xmm0, %xmm0
;         vpinsrb $5, 16(%rsp), %xmm0, %xmm0
;         vpinsrb $6, 24(%rsp), %xmm0, %xmm0
;         vpinsrb $7, 32(%rsp), %xmm0, %xmm0
;         callq   f@PLT
;         vpextrw $7, %xmm0, %eax
;         vpextrw $6, %xmm0, %ecx
;         vpextrw $5, %xmm0, %edx
;         vpextrw $4, %xmm0, %esi
;         vpextrw $3, %xmm0, %edi
;         vpextrw $2, %xmm0, %r8d
;         vpextrw $1, %xmm0, %r9d
;         vmovd   %xmm0, %r10d
;         andl    $1, %r10d
;         andl    $1, %r9d
;         andl    $1, %r8d
;         andl    $1, %edi
;         andl    $1, %esi
;         andl    $1, %edx
;         andl    $1, %ecx
;         andl    $1, %eax
;         movq    %r10, (%rbx)
;         movq    %r9, 8(%rbx)
;         movq    %r8, 16(%rbx)
;         movq    %rdi, 24(%rbx)
;         movq    %rsi, 32(%rbx)
;         movq    %rdx, 40(%rbx)
;         movq    %rcx, 48(%rbx)
;         movq    %rax, 56(%rbx)
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <8 x i8> <i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0>
;
; lane  type  expected   got
;    0    i1    poison  true
;    1    i1    poison  true
;    2    i1    poison  true
;    3    i1      true  true
;    4    i1    poison  true
;    5    i1    poison  true
;    6    i1    poison  true
;    7    i1     false  true  <-- wrong
;
; Mismatch: lane 7 is wrong.
