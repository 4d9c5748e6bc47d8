; RUN: dagsim compile %s --mattr=avx2 | filecheck %s
; RUN: dagsim compile %s --mattr=neon | filecheck %s --check-prefix=NEON

; CHECK-LABEL: breaks:
; CHECK:       int3
; CHECK:       retq
; NEON-LABEL:  breaks:
; NEON:        brk #0xf000
; NEON:        ret
define i8 @breaks(i8 %x) {
  %is_odd = trunc i8 %x to i1
  br i1 %is_odd, label %stop, label %done
stop:
  call void @llvm.debugtrap()
  br label %done
done:
  ret i8 %x
}

; CHECK-LABEL: rotates:
; CHECK:       jmp rotates
; NEON-LABEL:  rotates:
; NEON:        b rotates
define internal i64 @rotates(i4 %n, [9 x i64] %all, i64 %a, i64 %b) {
  %is_last = icmp eq i4 %n, 0
  br i1 %is_last, label %done, label %again
again:
  %less = sub i4 %n, 1
  %first = extractvalue [9 x i64] %all, 8
  %next = insertvalue [9 x i64] %all, i64 %a, 8
  %r = musttail call i64 @rotates(i4 %less, [9 x i64] %next, i64 %b, i64 %first)
  ret i64 %r
done:
  ret i64 %b
}

define internal void @clears(ptr %p) {
  store i8 0, ptr %p
  ret void
}

; CHECK-LABEL: leaves_ymm_clean:
; CHECK:       vzeroupper
; CHECK-NEXT:  jmp clears
define void @leaves_ymm_clean(ptr %p) {
  %v = load <8 x float>, ptr %p
  %w = fneg <8 x float> %v
  store <8 x float> %w, ptr %p
  musttail call void @clears(ptr %p)
  ret void
}

; CHECK-LABEL: dispatches:
; CHECK:       jmpq *%r11
; NEON-LABEL:  dispatches:
; NEON:        br x17
define i32 @dispatches(ptr %next) {
  %r = musttail call i32 %next(ptr %next)
  ret i32 %r
}

; CHECK-LABEL: without_red_zone:
; CHECK:       subq $8, %rsp
; CHECK-NOT:   -{{[0-9]+}}(%rsp)
; CHECK:       retq
define i16 @without_red_zone(i16 %x) noredzone {
  %cell = alloca i16
  store volatile i16 %x, ptr %cell
  %r = load volatile i16, ptr %cell
  ret i16 %r
}

; CHECK-LABEL: distrusts_its_caller:
; CHECK:       andq $-16, %rsp
; NEON-LABEL:  distrusts_its_caller:
; NEON:        and sp, x16, #0xfffffffffffffff0
define i64 @distrusts_its_caller([8 x i64] %first, i64 %x) "stackrealign" {
  %cell = alloca i64
  store volatile i64 %x, ptr %cell
  call void @clears(ptr %cell)
  %r = load volatile i64, ptr %cell
  %s = add i64 %r, %x
  ret i64 %s
}

; CHECK-LABEL: aligns_more:
; CHECK:       andq $-64, %rsp
define void @aligns_more(ptr %p) alignstack(64) {
  call void @clears(ptr %p)
  ret void
}

; CHECK-LABEL: keeps_a_frame_pointer:
; CHECK:       pushq %rbp
; CHECK:       movq %rsp, %rbp
; NEON-LABEL:  keeps_a_frame_pointer:
; NEON:        mov x29, sp
define i32 @keeps_a_frame_pointer(i32 %x) "frame-pointer"="all" {
  ret i32 %x
}

; CHECK-LABEL: leaf_needs_none:
; CHECK-NOT:   %rbp
; CHECK:       retq
define i32 @leaf_needs_none(i32 %x) "frame-pointer"="non-leaf" {
  ret i32 %x
}

; CHECK-LABEL: guarded:
; CHECK:       subq $4096, %rsp
; CHECK-NEXT:  movq $0, (%rsp)
; CHECK:       movq %fs:40, %r10
; CHECK:       callq __stack_chk_fail@PLT
; NEON-LABEL:  guarded:
; NEON-NEXT:   hint #27
; NEON:        str xzr, [sp]
; NEON:        hint #31
; NEON:        bl __stack_chk_fail
define i8 @guarded(i8 %x, i13 %at) sspstrong "probe-stack"="inline-asm"
    "sign-return-address"="non-leaf" "sign-return-address-key"="b_key" {
  %room = alloca [9000 x i8]
  %index = zext i13 %at to i64
  %cell = getelementptr i8, ptr %room, i64 %index
  store volatile i8 %x, ptr %cell
  %r = load volatile i8, ptr %cell
  ret i8 %r
}
