; Mismatch on sse2. To repeat it:
;   dagsim check examples/llc-22/reassociated-without-leave.ll --mattr=sse2 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/reassociated-without-leave.ll --mattr=sse2 --llc=llc-22 --function=f --arg '<2 x double> <double 0x4707D111F0000000, double 0x3E03BE4EAFFFFFFF>' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x double> @f(<2 x double> %v1) {
entry:
  %v2 = fadd <2 x double> %v1, <double 0.000000e+00, double -1.000000e+00>
  %v3 = fadd reassoc nsz <2 x double> %v2, <double 0.000000e+00, double -2.500000e-01>
  ret <2 x double> %v3
}

;         .section        .rodata.cst8,"aM",@progbits,8
;         .p2align        3, 0x0                          # -- Begin function f
; .LCPI0_0:
;         .quad   0xbff4000000000000              # double -1.25
;         .text
;         .globl  f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         xorpd   %xmm1, %xmm1
;         movhpd  .LCPI0_0(%rip), %xmm1           # xmm1 = xmm1[0],mem[0]
;         addpd   %xmm1, %xmm0
;         retq
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <2 x double> <double 0x4707D111F0000000, double 0x3E03BE4EAFFFFFFF>
;
; lane    type                                     expected                                          got
;    0  double  1.5457909063578667e+34 (0x4707d111f0000000)  1.5457909063578667e+34 (0x4707d111f0000000)
;    1  double     -1.2499999994253916 (0xbff3ffffffd88362)     -1.2499999994253919 (0xbff3ffffffd88363)  <-- wrong
;
; Mismatch: lane 1 is wrong.
; This processor gives a wrong result too.
