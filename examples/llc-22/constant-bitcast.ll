; Mismatch on sse2. To repeat it:
;   dagsim check examples/llc-22/constant-bitcast.ll --mattr=sse2 --llc=llc-22 --function=f --inputs=1024 --seed=2212
;   dagsim run examples/llc-22/constant-bitcast.ll --mattr=sse2 --llc=llc-22 --function=f --arg '<3 x i32> <i32 0, i32 0, i32 -1>' --seed 2212
; Reduced from function 538 of `dagsim fuzz --seed=2212`.

define <3 x i32> @f(<3 x i32> %v7) {
entry:
  %v6 = bitcast <4 x i24> <i24 0, i24 0, i24 0, i24 1> to <3 x i32>
  %v8 = and <3 x i32> %v7, %v6
  ret <3 x i32> %v8
}

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         xorps   %xmm0, %xmm0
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
;         movd    %edx, %xmm1
;         movd    %esi, %xmm0
;         punpckldq       %xmm1, %xmm0            # xmm0 = xmm0[0],xmm1[0],xmm0[1],xmm1[1]
;         movd    %ecx, %xmm1
;         punpcklqdq      %xmm1, %xmm0            # xmm0 = xmm0[0],xmm1[0]
;         callq   f@PLT
;         movd    %xmm0, %eax
;         pshufd  $85, %xmm0, %xmm1               # xmm1 = xmm0[1,1,1,1]
;         movd    %xmm1, %ecx
;         pshufd  $238, %xmm0, %xmm0              # xmm0 = xmm0[2,3,2,3]
;         movd    %xmm0, %edx
;         movq    %rax, (%rbx)
;         movq    %rcx, 8(%rbx)
;         movq    %rdx, 16(%rbx)
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <3 x i32> <i32 0, i32 0, i32 -1>
;
; lane  type          expected             got
;    0   i32    0 (0x00000000)  0 (0x00000000)
;    1   i32    0 (0x00000000)  0 (0x00000000)
;    2   i32  256 (0x00000100)  0 (0x00000000)  <-- wrong
;
; Mismatch: lane 2 is wrong.
; This processor gives a wrong result too.
