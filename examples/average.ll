; The mean of two rows of 12-bit samples.
define <8 x i16> @mean(<8 x i16> range(i16 0, 4096) %a, <8 x i16> range(i16 0, 4096) %b) {
  %sum = add <8 x i16> %a, %b
  %half = udiv <8 x i16> %sum, splat (i16 2)
  %mean = and <8 x i16> %half, splat (i16 4095)
  ret <8 x i16> %mean
}

; Here the sum may wrap.
define <4 x i32> @midpoint(<4 x i32> %low, <4 x i32> %high) {
  %sum = add <4 x i32> %low, %high
  %half = lshr <4 x i32> %sum, splat (i32 1)
  ret <4 x i32> %half
}
