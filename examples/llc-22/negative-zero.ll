; Mismatch on sse4.1. To repeat it:
;   dagsim check examples/llc-22/negative-zero.ll --mattr=sse4.1 --llc=llc-22 --function=f --inputs=1024 --seed=2212
;   dagsim run examples/llc-22/negative-zero.ll --mattr=sse4.1 --llc=llc-22 --function=f --arg '<1 x double> <double -0.000000e+00>' --arg 'ptr @a2+48' --buffer a2=b70cf1273e60117e2ead7e83af47e49907a0e84a398fcdcefedb648d71ab75505c7f3b9f46993fa5b2b84dbb1f2187612114b43cabe26d771ec3f0e8f3a86928 --seed 2212
; Reduced from function 2184 of `dagsim fuzz --seed=2212`.

define <1 x i1> @f(<1 x double> %a1, ptr %a2) {
entry:
  %v3 = fcmp nnan ole <1 x double> zeroinitializer, %a1
  %v4 = select <1 x i1> %v3, <1 x double> %a1, <1 x double> zeroinitializer
  store <1 x double> %v4, ptr %a2, align 16
  ret <1 x i1> %v3
}

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         xorpd   %xmm1, %xmm1
;         ucomisd %xmm1, %xmm0
;         setae   %al
;         maxsd   %xmm1, %xmm0
;         movsd   %xmm0, (%rdi)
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
;         movq    %rsi, %xmm0
;         movq    %rdx, %rdi
;         callq   f@PLT
;         movzbl  %al, %eax
;         andl    $1, %eax
;         movq    %rax, (%rbx)
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <1 x double> <double -0.000000e+00>
; argument 2: ptr @a2+48
;
; lane  type  expected   got
;    0    i1      true  true
;
; @a2, 64 bytes (?? is not wholly defined)
;     +48 expected  00 00 00 00 00 00 00 80 1e c3 f0 e8 f3 a8 69 28
;              got  00 00 00 00 00 00 00 00 1e c3 f0 e8 f3 a8 69 28
;                                        ^^                         <-- wrong
;
; Mismatch: byte 55 of @a2 is wrong.
; This processor gives a wrong result too.
