; A division that could trap keeps its branch when the loop is vectorised.
;
;   dagsim cost examples/predicated-division.ll --force-vector-width 2

; Each lane divides numbers of its own. %scaled serves the division alone, and a 64-bit multiply is
; dear in a vector, so it is sunk into the predicated block.
define void @percentages(ptr noalias %parts, ptr noalias %wholes, i64 %n) {
entry:
  br label %next
next:
  %row = phi i64 [ 0, %entry ], [ %row.next, %write ]
  %part.at = getelementptr inbounds i64, ptr %parts, i64 %row
  %whole.at = getelementptr inbounds i64, ptr %wholes, i64 %row
  %part = load i64, ptr %part.at
  %whole = load i64, ptr %whole.at
  %is.empty = icmp eq i64 %whole, 0
  br i1 %is.empty, label %write, label %divide
divide:
  %scaled = mul i64 %part, 100
  %ratio = udiv i64 %scaled, %whole
  br label %write
write:
  %percent = phi i64 [ 0, %next ], [ %ratio, %divide ]
  store i64 %percent, ptr %part.at
  %row.next = add nuw i64 %row, 1
  %more = icmp ult i64 %row.next, %n
  br i1 %more, label %next, label %end
end:
  ret void
}

; Every lane would divide the same numbers, so one division serves them all: it is scalar after
; vectorisation, and gets no discount. Its block holds nothing else, and is still predicated.
define void @fill_gaps(ptr %amounts, i32 %budget, i32 %shares, i64 %n) {
entry:
  br label %next
next:
  %row = phi i64 [ 0, %entry ], [ %row.next, %write ]
  %at = getelementptr inbounds i32, ptr %amounts, i64 %row
  %given = load i32, ptr %at
  %is.missing = icmp slt i32 %given, 0
  br i1 %is.missing, label %divide, label %write
divide:
  %share = sdiv i32 %budget, %shares
  br label %write
write:
  %amount = phi i32 [ %given, %next ], [ %share, %divide ]
  store i32 %amount, ptr %at
  %row.next = add nuw i64 %row, 1
  %more = icmp ult i64 %row.next, %n
  br i1 %more, label %next, label %end
end:
  ret void
}
