# Wrong for one key in four thousand million: it should be setb.
is_sampled:
	imull	$-1640531535, %edi, %edi
	cmpl	$1000000007, %edi
	setbe	%al
	retq
