; Mismatch on sse2. To repeat it:
;   dagsim check examples/llc-22/frexp-exponents.ll --mattr=sse2 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/frexp-exponents.ll --mattr=sse2 --llc=llc-22 --function=f --arg '<2 x double> <double 4.940656e-324, double 0.000000e+00>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x i32> @f(<2 x double> %v6) {
entry:
  %v7 = call { <2 x double>, <2 x i32> } @llvm.frexp.v2f64.v2i32(<2 x double> %v6)
  %v9 = extractvalue { <2 x double>, <2 x i32> } %v7, 1
  ret <2 x i32> %v9
}

declare { <2 x double>, <2 x i32> } @llvm.frexp.v2f64.v2i32(<2 x double>)

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         subq    $56, %rsp
;         movaps  %xmm0, 16(%rsp)                 # 16-byte Spill
;         leaq    12(%rsp), %rdi
;         callq   frexp@PLT
;         movaps  %xmm0, 32(%rsp)                 # 16-byte Spill
;         movaps  16(%rsp), %xmm0                 # 16-byte Reload
;         movhlps %xmm0, %xmm0                    # xmm0 = xmm0[1,1]
;         leaq    8(%rsp), %rdi
;         callq   frexp@PLT
;         movaps  32(%rsp), %xmm1                 # 16-byte Reload
;         movlhps %xmm0, %xmm1                    # xmm1 = xmm1[0],xmm0[0]
;         movaps  %xmm1, %xmm0
;         addq    $56, %rsp
;         retq
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <2 x double> <double 4.940656e-324, double 0.000000e+00>
;
; lane  type            expected                      got
;    0   i32  -1073 (0xfffffbcf)           0 (0x00000000)  <-- wrong
;    1   i32      0 (0x00000000)  1071644672 (0x3fe00000)  <-- wrong
;
; Mismatch: lane 0 is wrong.
; This processor gives a wrong result too.
