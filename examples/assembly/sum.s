sum:
    pxor    xmm0, xmm0
next:
    paddd   xmm0, [rdi]
    add     rdi, 16
    sub     esi, 4
    ja      next
    pshufd  xmm1, xmm0, 0x4e
    paddd   xmm0, xmm1
    pshufd  xmm1, xmm0, 0xb1
    paddd   xmm0, xmm1
    movd    eax, xmm0
    ret
