; Mismatch on sse4.1. To repeat it:
;   dagsim check examples/llc-22/poison-in-packed-store.ll --mattr=sse4.1 --llc=llc-22 --function=f --inputs=1024 --seed=2212
;   dagsim run examples/llc-22/poison-in-packed-store.ll --mattr=sse4.1 --llc=llc-22 --function=f --arg 'ptr @v5' --arg '<3 x float> <float 1.000000e+00, float -1.000000e+00, float 1.000000e+00>' --buffer v5=4883ad0af3e48c15107a1920db6a6716 --seed 2212
; Reduced from function 2908 of `dagsim fuzz --seed=2212`.

define void @f(ptr %v5, <3 x float> %v2) {
entry:
  %v3 = fptoui <3 x float> %v2 to <3 x i4>
  store <3 x i4> %v3, ptr %v5, align 4
  ret void
}

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         cvttps2dq       %xmm0, %xmm0
;         pextrb  $0, %xmm0, %eax
;         pextrb  $4, %xmm0, %ecx
;         shll    $4, %ecx
;         orl     %eax, %ecx
;         pextrw  $4, %xmm0, %eax
;         shll    $8, %eax
;         orl     %ecx, %eax
;         movw    %ax, (%rdi)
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
;         movd    %edx, %xmm0
;         movd    %ecx, %xmm1
;         insertps        $16, %xmm1, %xmm0               # xmm0 = xmm0[0],xmm1[0],xmm0[2,3]
;         movd    %r8d, %xmm1
;         insertps        $32, %xmm1, %xmm0               # xmm0 = xmm0[0,1],xmm1[0],xmm0[3]
;         movq    %rsi, %rdi
;         callq   f@PLT
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: ptr @v5
; argument 2: <3 x float> <float 1.000000e+00, float -1.000000e+00, float 1.000000e+00>
;
; @v5, 16 bytes (?? is not wholly defined)
;      +0 expected  ?? ?? ad 0a f3 e4 8c 15 10 7a 19 20 db 6a 67 16
;              got  f1 0f ad 0a f3 e4 8c 15 10 7a 19 20 db 6a 67 16
;                      ^^                                           <-- wrong
;
; Mismatch: byte 1 of @v5 is wrong.
; This processor gives a wrong result too.
