	.text
	.globl	squares, half, calling, positive, widened
squares:
	movl	%esi, %eax
	vpxor	%xmm0, %xmm0, %xmm0
	xorl	%ecx, %ecx
.Lloop:
	vmovdqu	(%rdi), %xmm1
	vpmulld	%xmm1, %xmm1, %xmm1
	vpaddd	%xmm1, %xmm0, %xmm0
	addq	$16, %rdi
	incq	%rcx
	cmpq	%rax, %rcx
	jb	.Lloop
	vpextrd	$1, %xmm0, %eax
	retq

half:
	movl	%edi, %eax
	shrl	%eax
	retq

calling:
	pushq	%rbx
	movl	%edi, %ebx
	callq	half
	leal	5(%rax), %edi
	callq	outside
	xorl	%ebx, %eax
	popq	%rbx
	retq

positive:
	vpxor	%xmm2, %xmm2, %xmm2
	vpcmpgtd	%ymm2, %ymm0, %k1
	vpshufd	$27, %ymm1, %ymm1
	vpermq	$78, %ymm1, %ymm1
	vmovdqu32	%ymm1, (%rdi) {%k1}
	vzeroupper
	retq

widened:
	movzbl	%dil, %eax
	retq
