; Mismatch on sse4.1. To repeat it:
;   dagsim check examples/llc-22/undef-funnel-count.ll --mattr=sse4.1 --llc=llc-22 --function=f --inputs=1024 --seed=2212
;   dagsim run examples/llc-22/undef-funnel-count.ll --mattr=sse4.1 --llc=llc-22 --function=f --arg 'ptr @a1+31' --arg '<2 x i8> <i8 0, i8 0>' --buffer a1=08543b2bf61d8e77c3f70c3e36aec21ef6f83e26b6ed28f2c7a6038c8aa5ceaa451b75fb4eaa25d66537fcf116da0724 --seed 2212
; Reduced from function 2112 of `dagsim fuzz --seed=2212`.

define <2 x i8> @f(ptr %a1, <2 x i8> %v1) {
entry:
  %v2 = call <2 x i8> @llvm.fshr.v2i8(<2 x i8> %v1, <2 x i8> zeroinitializer, <2 x i8> <i8 0, i8 undef>)
  store <2 x i8> %v2, ptr %a1, align 1
  ret <2 x i8> %v1
}

declare <2 x i8> @llvm.fshr.v2i8(<2 x i8>, <2 x i8>, <2 x i8>)

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         movw    $-1, (%rdi)
;         retq
; .Lfunc_end0:
;         .size   f, .Lfunc_end0-f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: ptr @a1+31
; argument 2: <2 x i8> <i8 0, i8 0>
;
; lane  type  expected       got
;    0    i8  0 (0x00)  0 (0x00)
;    1    i8  0 (0x00)  0 (0x00)
;
; @a1, 48 bytes (?? is not wholly defined)
;     +16 expected  f6 f8 3e 26 b6 ed 28 f2 c7 a6 03 8c 8a a5 ce 00
;              got  f6 f8 3e 26 b6 ed 28 f2 c7 a6 03 8c 8a a5 ce ff
;                                                                ^^ <-- wrong
;
; Mismatch: byte 31 of @a1 is wrong.
; This processor gives a wrong result too.
