; Turns four BGRA pixels into RGBA, and brightens them without wrapping round.
define void @brighten(ptr %to, ptr %from, <16 x i8> %amount) {
  %bgra = load <16 x i8>, ptr %from, align 1
  %rgba = shufflevector <16 x i8> %bgra, <16 x i8> poison,
          <16 x i32> <i32 2, i32 1, i32 0, i32 3, i32 6, i32 5, i32 4, i32 7,
                      i32 10, i32 9, i32 8, i32 11, i32 14, i32 13, i32 12, i32 15>
  %sum = add <16 x i8> %rgba, %amount
  %wrapped = icmp ult <16 x i8> %sum, %rgba
  %bright = select <16 x i1> %wrapped, <16 x i8> splat (i8 -1), <16 x i8> %sum
  store <16 x i8> %bright, ptr %to, align 1
  ret void
}

; The mean of two rows of pixels, rounded up.
define <16 x i8> @blend(<16 x i8> %a, <16 x i8> %b) {
  %wide.a = zext <16 x i8> %a to <16 x i16>
  %wide.b = zext <16 x i8> %b to <16 x i16>
  %sum = add <16 x i16> %wide.a, %wide.b
  %rounded = add <16 x i16> %sum, splat (i16 1)
  %half = lshr <16 x i16> %rounded, splat (i16 1)
  %mean = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %mean
}
