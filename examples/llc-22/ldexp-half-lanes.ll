; Mismatch on avx512. To repeat it:
;   dagsim check examples/llc-22/ldexp-half-lanes.ll --mcpu=x86-64-v4 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/ldexp-half-lanes.ll --mcpu=x86-64-v4 --llc=llc-22 --function=f --arg '<2 x i32> <i32 -1, i32 0>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x half> @f(<2 x i32> %b) {
  %r = call <2 x half> @llvm.ldexp.v2f16.v2i32(<2 x half> zeroinitializer, <2 x i32> %b)
  ret <2 x half> %r
}

declare <2 x half> @llvm.ldexp.v2f16.v2i32(<2 x half>, <2 x i32>)

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:
;         vmovaps %xmm0, %xmm0
;         vxorps  %xmm1, %xmm1, %xmm1
;         vscalefps       %zmm0, %zmm1, %zmm0
;         vcvtps2ph       $4, %ymm0, %xmm0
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
;         vmovd   %esi, %xmm0
;         vpinsrd $1, %edx, %xmm0, %xmm0
;         callq   f@PLT
;         vpextrw $0, %xmm0, %eax
;         movzwl  %ax, %eax
;         vpsrld  $16, %xmm0, %xmm0
;         vpextrw $0, %xmm0, %ecx
;         movzwl  %cx, %ecx
;         movq    %rax, (%rbx)
;         movq    %rcx, 8(%rbx)
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <2 x i32> <i32 -1, i32 0>
;
; lane  type      expected           got
;    0  half  0.0 (0x0000)  nan (0xffff)  <-- wrong
;    1  half  0.0 (0x0000)  0.0 (0x0000)
;
; Mismatch: lane 0 is wrong.
