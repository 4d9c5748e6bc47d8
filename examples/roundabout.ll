; Each byte, with its bits smeared one place to the right.
define <16 x i8> @smear(<16 x i8> %x) {
  %half = lshr <16 x i8> %x, splat (i8 1)
  %r = or <16 x i8> %x, %half
  ret <16 x i8> %r
}

; What is left of a sum without its lesser part.
define <8 x i16> @rest(<8 x i16> %x, <8 x i16> %y) {
  %lesser = call <8 x i16> @llvm.smin.v8i16(<8 x i16> %x, <8 x i16> %y)
  %sum = add <8 x i16> %x, %y
  %r = sub <8 x i16> %sum, %lesser
  ret <8 x i16> %r
}
