; llc 22 makes this select a maxsd, which gives +0.0 where the IR gives -0.0.
; RUN: llc < %s -mtriple=x86_64-- -mattr=+sse4.1 | FileCheck %s

; CHECK-LABEL: at_least_zero:
define <1 x i1> @at_least_zero(<1 x double> %x, ptr %out) {
  %keeps = fcmp nnan ole <1 x double> zeroinitializer, %x
  %r = select <1 x i1> %keeps, <1 x double> %x, <1 x double> zeroinitializer
  store <1 x double> %r, ptr %out, align 8
  ret <1 x i1> %keeps
}
