; Five ways to address a byte. None is consecutive, and no target gathers bytes.
;
;   dagsim cost examples/address-costs.ll --force-vector-width 4 --mattr=neon

define i8 @checksum(ptr %palette, ptr %pixels, ptr %records, ptr %key, i64 %pitch, i64 %n) {
entry:
  br label %next
next:
  %row = phi i64 [ 0, %entry ], [ %row.next, %next ]
  %pixel.at = phi ptr [ %pixels, %entry ], [ %below, %next ]
  %total = phi i8 [ 0, %entry ], [ %total.4, %next ]

  ; The stride is known only at run time.
  %column = load i8, ptr %pixel.at
  %below = getelementptr i8, ptr %pixel.at, i64 %pitch

  ; There is no stride.
  %entry.number = zext i8 %column to i64
  %colour.at = getelementptr i8, ptr %palette, i64 %entry.number
  %indexed = load i8, ptr %colour.at

  ; Constant strides, of 24 and of 100 bytes.
  %near.at = getelementptr [24 x i8], ptr %records, i64 %row
  %near = load i8, ptr %near.at
  %far.at = getelementptr [100 x i8], ptr %records, i64 %row
  %far = load i8, ptr %far.at

  ; Every lane has the same address.
  %same = load i8, ptr %key

  %total.1 = add i8 %total, %indexed
  %total.2 = add i8 %total.1, %near
  %total.3 = add i8 %total.2, %far
  %total.4 = add i8 %total.3, %same
  %row.next = add nuw i64 %row, 1
  %more = icmp ult i64 %row.next, %n
  br i1 %more, label %next, label %end
end:
  ret i8 %total.4
}
