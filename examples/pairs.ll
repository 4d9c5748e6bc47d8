; Two folds of a subtraction, each as @src_NAME and @tgt_NAME. The second keeps a flag that it must drop.

define <2 x i8> @src_drops_flag(<2 x i8> %x, <2 x i8> %y) {
  %minus = sub <2 x i8> zeroinitializer, %y
  %r = sub nsw <2 x i8> %x, %minus
  ret <2 x i8> %r
}

define <2 x i8> @tgt_drops_flag(<2 x i8> %x, <2 x i8> %y) {
  %r = add <2 x i8> %x, %y
  ret <2 x i8> %r
}

define <2 x i8> @src_keeps_flag(<2 x i8> %x, <2 x i8> %y) {
  %minus = sub <2 x i8> zeroinitializer, %y
  %r = sub nsw <2 x i8> %x, %minus
  ret <2 x i8> %r
}

define <2 x i8> @tgt_keeps_flag(<2 x i8> %x, <2 x i8> %y) {
  %r = add nsw <2 x i8> %x, %y
  ret <2 x i8> %r
}
