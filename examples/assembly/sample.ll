; Keeps about one key in four, by its hash.
define i1 @is_sampled(i32 %key) {
  %hash = mul i32 %key, -1640531535
  %kept = icmp ult i32 %hash, 1000000007
  ret i1 %kept
}
