; Mismatch on sse2. To repeat it:
;   dagsim check examples/llc-22/odd-width-result.ll --mattr=sse2 --llc=llc-22 --function=f --inputs=1024 --seed=2212
;   dagsim run examples/llc-22/odd-width-result.ll --mattr=sse2 --llc=llc-22 --function=f --arg '<24 x i33> <i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 -1, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0>' --seed 2212
; Reduced from function 43 of `dagsim fuzz --seed=2212`.

define <24 x i33> @f(<24 x i33> %v4) {
entry:
  ret <24 x i33> %v4
}

;         .text
;         .globl  f                               # -- Begin function f
;         .p2align        4
;         .type   f,@function
; f:                                      # @f
; # %bb.0:                                # %entry
;         pushq   %r14
;         pushq   %rbx
;         movq    %rdi, %rax
;         movq    152(%rsp), %r10
;         movq    168(%rsp), %r11
;         movabsq $8589934591, %rdi               # imm = 0x1FFFFFFFF
;         andq    %rdi, %rsi
;         movq    %rdx, %rbx
;         shlq    $33, %rbx
;         orq     %rsi, %rbx
;         movq    %r11, %rsi
;         shrq    $9, %rsi
;         movw    %si, 96(%rax)
;         movq    %rbx, (%rax)
;         shrl    $16, %esi
;         movb    %sil, 98(%rax)
;         movq    160(%rsp), %rsi
;         andq    %rdi, %rsi
;         shlq    $22, %rsi
;         movq    %r10, %rbx
;         shrq    $11, %rbx
;         andl    $4194303, %ebx                  # imm = 0x3FFFFF
;         orq     %rsi, %rbx
;         movq    136(%rsp), %rsi
;         shlq    $55, %r11
;         orq     %rbx, %r11
;         movq    %r11, 88(%rax)
;         movq    144(%rsp), %r11
;         andq    %rdi, %r11
;         shlq    $20, %r11
;         movq    %rsi, %rbx
;         shrq    $13, %rbx
;         andl    $1048575, %ebx                  # imm = 0xFFFFF
;         orq     %r11, %rbx
;         movq    120(%rsp), %r11
;         shlq    $53, %r10
;         orq     %rbx, %r10
;         movq    %r10, 80(%rax)
;         movq    128(%rsp), %r10
;         andq    %rdi, %r10
;         shlq    $18, %r10
;         movq    %r11, %r14
;         shrq    $15, %r14
;         andl    $262143, %r14d                  # imm = 0x3FFFF
;         orq     %r10, %r14
;         movq    104(%rsp), %rbx
;         shlq    $51, %rsi
;         orq     %r14, %rsi
;         movq    %rsi, 72(%rax)
;         movq    112(%rsp), %rsi
;         andq    %rdi, %rsi
;         shlq    $16, %rsi
;         movq    %rbx, %r10
;         shrq    $17, %r10
;         movzwl  %r10w, %r10d
;         orq     %rsi, %r10
;         movq    88(%rsp), %rsi
;         shlq    $49, %r11
;         orq     %r10, %r11
;         movq    %r11, 64(%rax)
;         movq    96(%rsp), %r10
;         andq    %rdi, %r10
;         shlq    $14, %r10
;         movq    %rsi, %r11
;         shrq    $19, %r11
;         andl    $16383, %r11d                   # imm = 0x3FFF
;         orq     %r10, %r11
;         movq    72(%rsp), %r10
;         shlq    $47, %rbx
;         orq     %r11, %rbx
;         movq    %rbx, 56(%rax)
;         movq    80(%rsp), %r11
;         andq    %rdi, %r11
;         shlq    $12, %r11
;         movq    %r10, %rbx
;         shrq    $21, %rbx
;         andl    $4095, %ebx                     # imm = 0xFFF
;         orq     %r11, %rbx
;         movq    56(%rsp), %r11
;         shlq    $45, %rsi
;         orq     %rbx, %rsi
;         movq    %rsi, 48(%rax)
;         movq    64(%rsp), %rsi
;         andq    %rdi, %rsi
;         shlq    $10, %rsi
;         movq    %r11, %rbx
;         shrq    $23, %rbx
;         andl    $1023, %ebx                     # imm = 0x3FF
;         orq     %rsi, %rbx
;         movq    40(%rsp), %rsi
;         shlq    $43, %r10
;         orq     %rbx, %r10
;         movq    %r10, 40(%rax)
;         movq    48(%rsp), %r10
;         andq    %rdi, %r10
;         shlq    $8, %r10
;         movq    %rsi, %rbx
;         shrq    $25, %rbx
;         movzbl  %bl, %ebx
;         orq     %r10, %rbx
;         movq    24(%rsp), %r10
;         shlq    $41, %r11
;         orq     %rbx, %r11
;         movq    %r11, 32(%rax)
;         movq    32(%rsp), %r11
;         andq    %rdi, %r11
;         shlq    $6, %r11
;         movq    %r10, %rbx
;         shrq    $27, %rbx
;         andl    $63, %ebx
;         orq     %r11, %rbx
;         shlq    $39, %rsi
;         orq     %rbx, %rsi
;         movq    %rsi, 24(%rax)
;         andq    %rdi, %r9
;         shlq    $4, %r9
;         movq    %r8, %rsi
;         shrq    $29, %rsi
;         andl    $15, %esi
;         orq     %r9, %rsi
;         shlq    $37, %r10
;         orq     %rsi, %r10
;         movq    %r10, 16(%rax)
;         andq    %rdi, %rcx
;         shrq    $31, %rdx
;         andl    $3, %edx
;         leaq    (%rdx,%rcx,4), %rcx
;         shlq    $35, %r8
;         orq     %rcx, %r8
;         movq    %r8, 8(%rax)
;         popq    %rbx
;         popq    %r14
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
;         pushq   %r15
;         pushq   %r14
;         pushq   %r13
;         pushq   %r12
;         pushq   %rbx
;         andq    $-128, %rsp
;         subq    $384, %rsp                      # imm = 0x180
;         movq    %rdi, %rbx
;         subq    $8, %rsp
;         leaq    8(%rsp), %rdi
;         pushq   160(%rbp)
;         pushq   152(%rbp)
;         pushq   144(%rbp)
;         pushq   136(%rbp)
;         pushq   128(%rbp)
;         pushq   120(%rbp)
;         pushq   112(%rbp)
;         pushq   104(%rbp)
;         pushq   96(%rbp)
;         pushq   88(%rbp)
;         pushq   80(%rbp)
;         pushq   72(%rbp)
;         pushq   64(%rbp)
;         pushq   56(%rbp)
;         pushq   48(%rbp)
;         pushq   40(%rbp)
;         pushq   32(%rbp)
;         pushq   24(%rbp)
;         pushq   16(%rbp)
;         callq   f@PLT
;         addq    $160, %rsp
;         movl    (%rsp), %eax
;         movl    4(%rsp), %ecx
;         movzbl  4(%rsp), %edx
;         shlq    $32, %rdx
;         orq     %rax, %rdx
;         movq    %rdx, 320(%rsp)                 # 8-byte Spill
;         movzbl  8(%rsp), %eax
;         shlq    $32, %rax
;         orq     %rcx, %rax
;         movq    %rax, 312(%rsp)                 # 8-byte Spill
;         movl    8(%rsp), %eax
;         movzbl  12(%rsp), %ecx
;         shlq    $32, %rcx
;         orq     %rax, %rcx
;         movq    %rcx, 304(%rsp)                 # 8-byte Spill
;         movl    12(%rsp), %eax
;         movzbl  16(%rsp), %ecx
;         shlq    $32, %rcx
;         orq     %rax, %rcx
;         movq    %rcx, 296(%rsp)                 # 8-byte Spill
;         movl    16(%rsp), %eax
;         movzbl  20(%rsp), %ecx
;         shlq    $32, %rcx
;         orq     %rax, %rcx
;         movq    %rcx, 288(%rsp)                 # 8-byte Spill
;         movl    20(%rsp), %eax
;         movzbl  24(%rsp), %ecx
;         shlq    $32, %rcx
;         orq     %rax, %rcx
;         movq    %rcx, 280(%rsp)                 # 8-byte Spill
;         movl    24(%rsp), %eax
;         movzbl  28(%rsp), %ecx
;         shlq    $32, %rcx
;         orq     %rax, %rcx
;         movq    %rcx, 272(%rsp)                 # 8-byte Spill
;         movl    28(%rsp), %eax
;         movzbl  32(%rsp), %ecx
;         shlq    $32, %rcx
;         orq     %rax, %rcx
;         movq    %rcx, 264(%rsp)                 # 8-byte Spill
;         movl    32(%rsp), %eax
;         movzbl  36(%rsp), %ecx
;         shlq    $32, %rcx
;         orq     %rax, %rcx
;         movq    %rcx, 256(%rsp)                 # 8-byte Spill
;         movl    36(%rsp), %eax
;         movzbl  40(%rsp), %ecx
;         shlq    $32, %rcx
;         orq     %rax, %rcx
;         movq    %rcx, 248(%rsp)                 # 8-byte Spill
;         movl    40(%rsp), %eax
;         movzbl  44(%rsp), %ecx
;         shlq    $32, %rcx
;         orq     %rax, %rcx
;         movq    %rcx, 240(%rsp)                 # 8-byte Spill
;         movzbl  48(%rsp), %ecx
;         shlq    $32, %rcx
;         movl    44(%rsp), %eax
;         orq     %rax, %rcx
;         movq    %rcx, 232(%rsp)                 # 8-byte Spill
;         movzbl  52(%rsp), %r13d
;         shlq    $32, %r13
;         movl    48(%rsp), %eax
;         orq     %rax, %r13
;         movzbl  56(%rsp), %r10d
;         shlq    $32, %r10
;         movl    52(%rsp), %eax
;         orq     %rax, %r10
;         movzbl  60(%rsp), %r9d
;         shlq    $32, %r9
;         movl    56(%rsp), %eax
;         orq     %rax, %r9
;         movzbl  64(%rsp), %r8d
;         shlq    $32, %r8
;         movl    60(%rsp), %eax
;         orq     %rax, %r8
;         movzbl  68(%rsp), %edi
;         shlq    $32, %rdi
;         movl    64(%rsp), %eax
;         orq     %rax, %rdi
;         movzbl  72(%rsp), %esi
;         shlq    $32, %rsi
;         movl    68(%rsp), %eax
;         orq     %rax, %rsi
;         movzbl  76(%rsp), %edx
;         shlq    $32, %rdx
;         movl    72(%rsp), %eax
;         orq     %rax, %rdx
;         movzbl  80(%rsp), %ecx
;         shlq    $32, %rcx
;         movl    76(%rsp), %eax
;         orq     %rax, %rcx
;         movzbl  84(%rsp), %eax
;         shlq    $32, %rax
;         movl    80(%rsp), %r11d
;         orq     %r11, %rax
;         movzbl  88(%rsp), %r11d
;         shlq    $32, %r11
;         movl    84(%rsp), %r14d
;         orq     %r14, %r11
;         movzbl  92(%rsp), %r14d
;         shlq    $32, %r14
;         movl    88(%rsp), %r15d
;         orq     %r15, %r14
;         movzbl  96(%rsp), %r15d
;         shlq    $32, %r15
;         movl    92(%rsp), %r12d
;         orq     %r12, %r15
;         movq    %r15, 184(%rbx)
;         movq    %r14, 176(%rbx)
;         movq    %r11, 168(%rbx)
;         movq    %rax, 160(%rbx)
;         movq    %rcx, 152(%rbx)
;         movq    %rdx, 144(%rbx)
;         movq    %rsi, 136(%rbx)
;         movq    %rdi, 128(%rbx)
;         movq    %r8, 120(%rbx)
;         movq    %r9, 112(%rbx)
;         movq    %r10, 104(%rbx)
;         movq    %r13, 96(%rbx)
;         movq    232(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, 88(%rbx)
;         movq    240(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, 80(%rbx)
;         movq    248(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, 72(%rbx)
;         movq    256(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, 64(%rbx)
;         movq    264(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, 56(%rbx)
;         movq    272(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, 48(%rbx)
;         movq    280(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, 40(%rbx)
;         movq    288(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, 32(%rbx)
;         movq    296(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, 24(%rbx)
;         movq    304(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, 16(%rbx)
;         movq    312(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, 8(%rbx)
;         movq    320(%rsp), %rax                 # 8-byte Reload
;         movq    %rax, (%rbx)
;         movq    %rbx, %rax
;         leaq    -40(%rbp), %rsp
;         popq    %rbx
;         popq    %r12
;         popq    %r13
;         popq    %r14
;         popq    %r15
;         popq    %rbp
;         retq
; .Lfunc_end1:
;         .size   call.f, .Lfunc_end1-call.f
;                                         # -- End function
;         .section        ".note.GNU-stack","",@progbits

; argument 1: <24 x i33> <i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 -1, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0, i33 0>
;
; lane  type          expected                  got
;    0   i33   0 (0x000000000)      0 (0x000000000)
;    1   i33   0 (0x000000000)      0 (0x000000000)
;    2   i33   0 (0x000000000)      0 (0x000000000)
;    3   i33   0 (0x000000000)      0 (0x000000000)
;    4   i33   0 (0x000000000)      0 (0x000000000)
;    5   i33   0 (0x000000000)      0 (0x000000000)
;    6   i33   0 (0x000000000)      0 (0x000000000)
;    7   i33   0 (0x000000000)      0 (0x000000000)
;    8   i33   0 (0x000000000)      0 (0x000000000)
;    9   i33   0 (0x000000000)      0 (0x000000000)
;   10   i33   0 (0x000000000)      0 (0x000000000)
;   11   i33  -1 (0x1ffffffff)  -2048 (0x1fffff800)  <-- wrong
;   12   i33   0 (0x000000000)   4095 (0x000000fff)  <-- wrong
;   13   i33   0 (0x000000000)      0 (0x000000000)
;   14   i33   0 (0x000000000)      0 (0x000000000)
;   15   i33   0 (0x000000000)      0 (0x000000000)
;   16   i33   0 (0x000000000)      0 (0x000000000)
;   17   i33   0 (0x000000000)      0 (0x000000000)
;   18   i33   0 (0x000000000)      0 (0x000000000)
;   19   i33   0 (0x000000000)      0 (0x000000000)
;   20   i33   0 (0x000000000)      0 (0x000000000)
;   21   i33   0 (0x000000000)      0 (0x000000000)
;   22   i33   0 (0x000000000)      0 (0x000000000)
;   23   i33   0 (0x000000000)      0 (0x000000000)
;
; Mismatch: lane 11 is wrong.
; This processor gives a wrong result too.
