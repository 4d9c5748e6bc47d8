; Mismatch on sse2. To repeat it:
;   dagsim check examples/llc-22/masked-store-of-nibbles.ll --mattr=sse2 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/masked-store-of-nibbles.ll --mattr=sse2 --llc=llc-22 --function=f --arg '<2 x i4> <i4 7, i4 -1>' --arg 'ptr @v10' --buffer v10=be938a3ce09b4fc61f6c66afff9e6532 --seed 0
; Reduced from a function of `dagsim fuzz`.

define ptr @f(<2 x i4> %v2, ptr %v10) {
entry:
  call void @llvm.masked.store.v2i4.p0(<2 x i4> %v2, ptr %v10, i32 1, <2 x i1> <i1 true, i1 false>)
  ret ptr %v10
}

declare void @llvm.masked.store.v2i4.p0(<2 x i4>, ptr, i32, <2 x i1>)

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         movq    %rdi, %rax
;         movd    %xmm0, %ecx
;         andb    $15, %cl
;         movb    %cl, (%rdi)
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
;         movq    %rdx, %xmm1
;         movq    %rsi, %xmm0
;         punpcklqdq      %xmm1, %xmm0            # xmm0 = xmm0[0],xmm1[0]
;         movq    %rcx, %rdi
;         callq   f@PLT
;         movq    %rax, (%rbx)
;         movq    %rbx, %rax
;         popq    %rbx
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <2 x i4> <i4 7, i4 -1>
; argument 2: ptr @v10
;
; lane  type            expected                 got
;    0   ptr  0x00005a0278de0000  0x00005a0278de0000
;
; @v10, 16 bytes (?? is not wholly defined)
;      +0 expected  b7 93 8a 3c e0 9b 4f c6 1f 6c 66 af ff 9e 65 32
;              got  07 93 8a 3c e0 9b 4f c6 1f 6c 66 af ff 9e 65 32
;                   ^^                                              <-- wrong
;
; Mismatch: byte 0 of @v10 is wrong.
; This processor gives a wrong result too.
