; RUN: dagsim compile %s | filecheck %s

target triple = "aarch64-unknown-linux-gnu"

; CHECK-LABEL: by_halves:
; CHECK-NOT:   ldr {{[xwdq]}}
; CHECK:       ldrh
; CHECK-NOT:   {{(ld|st)r [xwdq]}}
; CHECK:       ret
define void @by_halves(ptr %from, ptr %to) "target-features"="+strict-align" {
  %v = load <3 x float>, ptr %from, align 2
  %w = fneg <3 x float> %v
  store <3 x float> %w, ptr %to, align 2
  ret void
}

; CHECK-LABEL: spares:
; CHECK-NOT:   {{[xw](9|10)}}
; CHECK:       ret
define i32 @spares(i32 %a, i32 %b, i32 %c) "target-features"="+reserve-x9,+reserve-x10" {
  %p = mul i32 %a, %b
  %q = mul i32 %b, %c
  %r = mul i32 %c, %a
  %s = or i32 %p, %q
  %t = and i32 %p, %r
  %u = xor i32 %s, %t
  ret i32 %u
}

; CHECK-LABEL: erratum:
; CHECK-NEXT:  ldr
; CHECK-NEXT:  nop
; CHECK-NEXT:  madd
define i64 @erratum(ptr %p, i64 %a, i64 %b) "target-features"="+fix-cortex-a53-835769" {
  %c = load i64, ptr %p
  %product = mul i64 %a, %b
  %r = add i64 %product, %c
  ret i64 %r
}
