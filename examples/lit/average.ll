; A test as LLVM's suite has them. dagsim reads the RUN lines, and has no use for CHECK lines.
; RUN: llc < %s -mtriple=x86_64-- -mattr=+sse2 | FileCheck %s
; RUN: llc < %s -mtriple=x86_64-- -mattr=+sse4.1 | FileCheck %s
; RUN: llc < %s -mtriple=i686-- -mattr=+sse2 | FileCheck %s
; RUN: llc < %s -mtriple=arm64-apple-ios -stop-after=finalize-isel
; RUN: opt < %s -passes=instcombine -S | llc -mtriple=aarch64 | FileCheck %s

; CHECK-LABEL: rounded_up:
define <8 x i16> @rounded_up(<8 x i16> %a, <8 x i16> %b) {
  %x = zext <8 x i16> %a to <8 x i32>
  %y = zext <8 x i16> %b to <8 x i32>
  %sum = add <8 x i32> %x, %y
  %more = add <8 x i32> %sum, splat (i32 1)
  %half = lshr <8 x i32> %more, splat (i32 1)
  %r = trunc <8 x i32> %half to <8 x i16>
  ret <8 x i16> %r
}

; CHECK-LABEL: rounded_down:
define <4 x i32> @rounded_down(<4 x i32> %a, <4 x i32> %b) {
  %x = sext <4 x i32> %a to <4 x i64>
  %y = sext <4 x i32> %b to <4 x i64>
  %sum = add <4 x i64> %x, %y
  %half = ashr <4 x i64> %sum, splat (i64 1)
  %r = trunc <4 x i64> %half to <4 x i32>
  ret <4 x i32> %r
}
