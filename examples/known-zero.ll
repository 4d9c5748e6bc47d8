; Both functions turn four numbers into 16-bit samples, with a zero above each.
; Known bits say that those zeros are there already. In only one function is that always so.

; A float that does not fit makes its own sample poison, but the zero beside it is still defined.
define <8 x i16> @from_floats(<4 x float> %levels) {
  %samples = fptoui <4 x float> %levels to <4 x i16>
  %padded = shufflevector <4 x i16> %samples, <4 x i16> zeroinitializer,
                          <8 x i32> <i32 0, i32 4, i32 1, i32 4, i32 2, i32 4, i32 3, i32 4>
  ret <8 x i16> %padded
}

; Nothing here can be poison, so the blend with zero goes.
define <8 x i16> @from_integers(<4 x i32> %levels) {
  %top = lshr <4 x i32> %levels, splat (i32 20)
  %scaled = shl <4 x i32> %top, splat (i32 3)
  %samples = trunc <4 x i32> %scaled to <4 x i16>
  %padded = shufflevector <4 x i16> %samples, <4 x i16> zeroinitializer,
                          <8 x i32> <i32 0, i32 4, i32 1, i32 4, i32 2, i32 4, i32 3, i32 4>
  ret <8 x i16> %padded
}
