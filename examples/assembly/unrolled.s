# Eight words at a time, which reads too many if n is not a multiple of 8.
sum:
    pxor    xmm0, xmm0
    pxor    xmm1, xmm1
next:
    paddd   xmm0, [rdi]
    paddd   xmm1, [rdi + 16]
    add     rdi, 32
    sub     esi, 8
    ja      next
    paddd   xmm0, xmm1
    pshufd  xmm1, xmm0, 0x4e
    paddd   xmm0, xmm1
    pshufd  xmm1, xmm0, 0xb1
    paddd   xmm0, xmm1
    movd    eax, xmm0
    ret
