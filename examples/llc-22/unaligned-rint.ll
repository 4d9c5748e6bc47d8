; Mismatch on sse4.1. To repeat it:
;   dagsim check examples/llc-22/unaligned-rint.ll --mattr=sse4.1 --llc=llc-22 --function=f --inputs=1024 --seed=2212
;   dagsim run examples/llc-22/unaligned-rint.ll --mattr=sse4.1 --llc=llc-22 --function=f --arg 'ptr @a1' --arg 'ptr @v1+63' --buffer v1=f6576bf9e334a4dac6c0cd7c69979d722d9e584f82ecda90ca956ca425f1f1bf106e3dfe7dcb77c5ca3163d0247cc3b87792a294cb2ad3599f3b0e8ab0bcbf000000000000008000000080000080bfb3 --buffer a1=e5ddee5c1c1c022b558fc1e5f84c32d9 --seed 2212
; Reduced from function 1257 of `dagsim fuzz --seed=2212`.

define void @f(ptr %a1, ptr %v1) {
entry:
  %v2 = load <4 x float>, ptr %v1, align 1
  %v3 = call <4 x float> @llvm.rint.v4f32(<4 x float> %v2)
  %v4 = fptosi <4 x float> %v3 to <4 x i32>
  store <4 x i32> %v4, ptr %a1, align 32
  ret void
}

declare <4 x float> @llvm.rint.v4f32(<4 x float>)

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         cvtps2dq        (%rsi), %xmm0
;         movapd  %xmm0, (%rdi)
;         retq
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: ptr @a1
; argument 2: ptr @v1+63
;
; @a1, 16 bytes (?? is not wholly defined)
;      +0 expected  00 00 00 00 00 00 00 00 00 00 00 00 ff ff ff ff
;              got  ?? ?? ?? ?? ?? ?? ?? ?? ?? ?? ?? ?? ?? ?? ?? ??
;
; Mismatch: the machine code faults: misaligned access at 0x5a0278de003f (@v1+63).
; This processor gives a wrong result too.
