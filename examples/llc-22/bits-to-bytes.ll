; Mismatch on avx2. To repeat it:
;   dagsim check examples/llc-22/bits-to-bytes.ll --mattr=avx2 --llc=llc-22 --function=f --inputs=1024 --seed=0
;   dagsim run examples/llc-22/bits-to-bytes.ll --mattr=avx2 --llc=llc-22 --function=f --arg 'i48 1' --seed 0
; Reduced from a function of `dagsim fuzz`.

define <48 x i8> @f(i48 %v5) {
entry:
  %v6 = bitcast i48 %v5 to <48 x i1>
  %v7 = sext <48 x i1> %v6 to <48 x i8>
  ret <48 x i8> %v7
}

;         .section        .rodata.cst32,"aM",@progbits,32
;         .p2align        5, 0x0                          # -- Begin function f
; .LCPI0_0:
;         .byte   0                               # 0x0
;         .byte   0                               # 0x0
;         .byte   0                               # 0x0
;         .byte   0                               # 0x0
;         .byte   0                               # 0x0
;         .byte   0                               # 0x0
;         .byte   0                               # 0x0
;         .byte   0                               # 0x0
;         .byte   9                               # 0x9
;         .byte   9                               # 0x9
;         .byte   9                               # 0x9
;         .byte   9                               # 0x9
;         .byte   9                               # 0x9
;         .byte   9                               # 0x9
;         .byte   9                               # 0x9
;         .byte   9                               # 0x9
;         .byte   2                               # 0x2
;         .byte   2                               # 0x2
;         .byte   2                               # 0x2
;         .byte   2                               # 0x2
;         .byte   2                               # 0x2
;         .byte   2                               # 0x2
;         .byte   2                               # 0x2
;         .byte   2                               # 0x2
;         .byte   11                              # 0xb
;         .byte   11                              # 0xb
;         .byte   11                              # 0xb
;         .byte   11                              # 0xb
;         .byte   11                              # 0xb
;         .byte   11                              # 0xb
;         .byte   11                              # 0xb
;         .byte   11                              # 0xb
;         .section        .rodata.cst8,"aM",@progbits,8
;         .p2align        3, 0x0
; .LCPI0_1:
;         .byte   1                               # 0x1
;         .byte   2                               # 0x2
;         .byte   4                               # 0x4
;         .byte   8                               # 0x8
;         .byte   16                              # 0x10
;         .byte   32                              # 0x20
;         .byte   64                              # 0x40
;         .byte   128                             # 0x80
;         .section        .rodata.cst16,"aM",@progbits,16
;         .p2align        4, 0x0
; .LCPI0_2:
;         .byte   4                               # 0x4
;         .byte   4                               # 0x4
;         .byte   4                               # 0x4
;         .byte   4                               # 0x4
;         .byte   4                               # 0x4
;         .byte   4                               # 0x4
;         .byte   4                               # 0x4
;         .byte   4                               # 0x4
;         .byte   13                              # 0xd
;         .byte   13                              # 0xd
;         .byte   13                              # 0xd
;         .byte   13                              # 0xd
;         .byte   13                              # 0xd
;         .byte   13                              # 0xd
;         .byte   13                              # 0xd
;         .byte   13                              # 0xd
;         .text
;         .globl  f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         pushq   %rbp
;         movq    %rsp, %rbp
;         andq    $-32, %rsp
;         subq    $64, %rsp
;         movq    %rdi, %rax
;         movl    %esi, %ecx
;         movl    %esi, 30(%rsp)
;         movl    %esi, 24(%rsp)
;         movl    %esi, 18(%rsp)
;         movl    %esi, 12(%rsp)
;         movl    %esi, 6(%rsp)
;         movl    %esi, (%rsp)
;         shrq    $32, %rsi
;         movw    %si, 28(%rsp)
;         movw    %si, 22(%rsp)
;         movw    %si, 16(%rsp)
;         movw    %si, 10(%rsp)
;         movw    %si, 4(%rsp)
;         movl    %ecx, 42(%rsp)
;         movl    %ecx, 36(%rsp)
;         movw    %si, 46(%rsp)
;         movw    %si, 40(%rsp)
;         movw    %si, 34(%rsp)
;         vmovdqa (%rsp), %ymm0
;         vpshufb .LCPI0_0(%rip), %ymm0, %ymm0    # ymm0 = ymm0[0,0,0,0,0,0,0,0,9,9,9,9,9,9,9,9,18,18,18,18,18,18,18,18,27,27,27,27,27,27,27,27]
;         vpbroadcastq    .LCPI0_1(%rip), %ymm1   # ymm1 = [1,2,4,8,16,32,64,128,1,2,4,8,16,32,64,128,1,2,4,8,16,32,64,128,1,2,4,8,16,32,64,128]
;         vpand   %ymm1, %ymm0, %ymm0
;         vpcmpeqb        %ymm1, %ymm0, %ymm0
;         vmovdqa 32(%rsp), %xmm2
;         vpshufb .LCPI0_2(%rip), %xmm2, %xmm2    # xmm2 = xmm2[4,4,4,4,4,4,4,4,13,13,13,13,13,13,13,13]
;         vpand   %xmm1, %xmm2, %xmm2
;         vpcmpeqb        %xmm1, %xmm2, %xmm1
;         vmovdqa %xmm1, 32(%rdi)
;         vmovdqa %ymm0, (%rdi)
;         movq    %rbp, %rsp
;         popq    %rbp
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
;         pushq   %rbp
;         movq    %rsp, %rbp
;         pushq   %rbx
;         andq    $-64, %rsp
;         subq    $128, %rsp
;         movq    %rdi, %rbx
;         movq    %rsp, %rdi
;         callq   f@PLT
;         vmovdqa (%rsp), %xmm0
;         vmovdqa 16(%rsp), %xmm1
;         vmovdqa 32(%rsp), %xmm2
;         vpextrb $0, %xmm0, %eax
;         movq    %rax, (%rbx)
;         vpextrb $15, %xmm2, %eax
;         movq    %rax, 376(%rbx)
;         vpextrb $14, %xmm2, %eax
;         movq    %rax, 368(%rbx)
;         vpextrb $13, %xmm2, %eax
;         movq    %rax, 360(%rbx)
;         vpextrb $12, %xmm2, %eax
;         movq    %rax, 352(%rbx)
;         vpextrb $11, %xmm2, %eax
;         movq    %rax, 344(%rbx)
;         vpextrb $10, %xmm2, %eax
;         movq    %rax, 336(%rbx)
;         vpextrb $9, %xmm2, %eax
;         movq    %rax, 328(%rbx)
;         vpextrb $8, %xmm2, %eax
;         movq    %rax, 320(%rbx)
;         vpextrb $7, %xmm2, %eax
;         movq    %rax, 312(%rbx)
;         vpextrb $6, %xmm2, %eax
;         movq    %rax, 304(%rbx)
;         vpextrb $5, %xmm2, %eax
;         movq    %rax, 296(%rbx)
;         vpextrb $4, %xmm2, %eax
;         movq    %rax, 288(%rbx)
;         vpextrb $3, %xmm2, %eax
;         movq    %rax, 280(%rbx)
;         vpextrb $2, %xmm2, %eax
;         movq    %rax, 272(%rbx)
;         vpextrb $1, %xmm2, %eax
;         movq    %rax, 264(%rbx)
;         vpextrb $0, %xmm2, %eax
;         movq    %rax, 256(%rbx)
;         vpextrb $15, %xmm1, %eax
;         movq    %rax, 248(%rbx)
;         vpextrb $14, %xmm1, %eax
;         movq    %rax, 240(%rbx)
;         vpextrb $13, %xmm1, %eax
;         movq    %rax, 232(%rbx)
;         vpextrb $12, %xmm1, %eax
;         movq    %rax, 224(%rbx)
;         vpextrb $11, %xmm1, %eax
;         movq    %rax, 216(%rbx)
;         vpextrb $10, %xmm1, %eax
;         movq    %rax, 208(%rbx)
;         vpextrb $9, %xmm1, %eax
;         movq    %rax, 200(%rbx)
;         vpextrb $8, %xmm1, %eax
;         movq    %rax, 192(%rbx)
;         vpextrb $7, %xmm1, %eax
;         movq    %rax, 184(%rbx)
;         vpextrb $6, %xmm1, %eax
;         movq    %rax, 176(%rbx)
;         vpextrb $5, %xmm1, %eax
;         movq    %rax, 168(%rbx)
;         vpextrb $4, %xmm1, %eax
;         movq    %rax, 160(%rbx)
;         vpextrb $3, %xmm1, %eax
;         movq    %rax, 152(%rbx)
;         vpextrb $2, %xmm1, %eax
;         movq    %rax, 144(%rbx)
;         vpextrb $1, %xmm1, %eax
;         movq    %rax, 136(%rbx)
;         vpextrb $0, %xmm1, %eax
;         movq    %rax, 128(%rbx)
;         vpextrb $15, %xmm0, %eax
;         movq    %rax, 120(%rbx)
;         vpextrb $14, %xmm0, %eax
;         movq    %rax, 112(%rbx)
;         vpextrb $13, %xmm0, %eax
;         movq    %rax, 104(%rbx)
;         vpextrb $12, %xmm0, %eax
;         movq    %rax, 96(%rbx)
;         vpextrb $11, %xmm0, %eax
;         movq    %rax, 88(%rbx)
;         vpextrb $10, %xmm0, %eax
;         movq    %rax, 80(%rbx)
;         vpextrb $9, %xmm0, %eax
;         movq    %rax, 72(%rbx)
;         vpextrb $8, %xmm0, %eax
;         movq    %rax, 64(%rbx)
;         vpextrb $7, %xmm0, %eax
;         movq    %rax, 56(%rbx)
;         vpextrb $6, %xmm0, %eax
;         movq    %rax, 48(%rbx)
;         vpextrb $5, %xmm0, %eax
;         movq    %rax, 40(%rbx)
;         vpextrb $4, %xmm0, %eax
;         movq    %rax, 32(%rbx)
;         vpextrb $3, %xmm0, %eax
;         movq    %rax, 24(%rbx)
;         vpextrb $2, %xmm0, %eax
;         movq    %rax, 16(%rbx)
;         vpextrb $1, %xmm0, %eax
;         movq    %rax, 8(%rbx)
;         movq    %rbx, %rax
;         leaq    -8(%rbp), %rsp
;         popq    %rbx
;         popq    %rbp
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: i48 1
;
; lane  type   expected        got
;    0    i8  -1 (0xff)  -1 (0xff)
;    1    i8   0 (0x00)   0 (0x00)
;    2    i8   0 (0x00)   0 (0x00)
;    3    i8   0 (0x00)   0 (0x00)
;    4    i8   0 (0x00)   0 (0x00)
;    5    i8   0 (0x00)   0 (0x00)
;    6    i8   0 (0x00)   0 (0x00)
;    7    i8   0 (0x00)   0 (0x00)
;    8    i8   0 (0x00)   0 (0x00)
;    9    i8   0 (0x00)   0 (0x00)
;   10    i8   0 (0x00)   0 (0x00)
;   11    i8   0 (0x00)   0 (0x00)
;   12    i8   0 (0x00)   0 (0x00)
;   13    i8   0 (0x00)   0 (0x00)
;   14    i8   0 (0x00)   0 (0x00)
;   15    i8   0 (0x00)   0 (0x00)
;   16    i8   0 (0x00)  -1 (0xff)  <-- wrong
;   17    i8   0 (0x00)   0 (0x00)
;   18    i8   0 (0x00)   0 (0x00)
;   19    i8   0 (0x00)   0 (0x00)
;   20    i8   0 (0x00)   0 (0x00)
;   21    i8   0 (0x00)   0 (0x00)
;   22    i8   0 (0x00)   0 (0x00)
;   23    i8   0 (0x00)   0 (0x00)
;   24    i8   0 (0x00)   0 (0x00)
;   25    i8   0 (0x00)   0 (0x00)
;   26    i8   0 (0x00)   0 (0x00)
;   27    i8   0 (0x00)   0 (0x00)
;   28    i8   0 (0x00)   0 (0x00)
;   29    i8   0 (0x00)   0 (0x00)
;   30    i8   0 (0x00)   0 (0x00)
;   31    i8   0 (0x00)   0 (0x00)
;   32    i8   0 (0x00)  -1 (0xff)  <-- wrong
;   33    i8   0 (0x00)   0 (0x00)
;   34    i8   0 (0x00)   0 (0x00)
;   35    i8   0 (0x00)   0 (0x00)
;   36    i8   0 (0x00)   0 (0x00)
;   37    i8   0 (0x00)   0 (0x00)
;   38    i8   0 (0x00)   0 (0x00)
;   39    i8   0 (0x00)   0 (0x00)
;   40    i8   0 (0x00)   0 (0x00)
;   41    i8   0 (0x00)   0 (0x00)
;   42    i8   0 (0x00)   0 (0x00)
;   43    i8   0 (0x00)   0 (0x00)
;   44    i8   0 (0x00)   0 (0x00)
;   45    i8   0 (0x00)   0 (0x00)
;   46    i8   0 (0x00)   0 (0x00)
;   47    i8   0 (0x00)   0 (0x00)
;
; Mismatch: lane 16 is wrong.
; This processor gives a wrong result too.
