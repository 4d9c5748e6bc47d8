; Mismatch after opt-22 -passes=vector-combine. To repeat it:
;   dagsim tv examples/opt-22/undef-lane-of-load.ll --mattr=+avx '--opt=opt-22 -passes=vector-combine' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/undef-lane-of-load.ll --mattr=+avx '--opt=opt-22 -passes=vector-combine' --function=f --arg 'ptr @v13+63' --arg 'ptr @v2' --buffer v2=cc755568515f8863235d8edd8bfbdb29 --buffer v13=82da3de368db7b2e09b07bfc26ab8cdeee73b73898734e6d94612e45b9264480eebb0e91bee8e7d1c8359e09a7e190e43e1679e3e117c4ac0bf584df10ae8d94f0cae7d182da3de368db7b2e09b07bfc --seed 0
; Reduced from a function of `dagsim fuzz`.

define void @f(ptr %v13, ptr %v2) {
entry:
  %v3 = load <4 x half>, ptr %v2, align 1
  %v4 = shufflevector <4 x half> %v3, <4 x half> undef, <2 x i32> <i32 4, i32 2>
  store <2 x half> %v4, ptr %v13, align 1
  ret void
}

; It becomes:
;
; define void @f(ptr %v13, ptr %v2) "target-features"="+avx" {
; entry:
;   %0 = load <3 x half>, ptr %v2, align 1
;   %v4 = shufflevector <3 x half> %0, <3 x half> poison, <2 x i32> <i32 4, i32 2>
;   store <2 x half> %v4, ptr %v13, align 1
;   ret void
; }

; argument 1: ptr @v13+63
; argument 2: ptr @v2
;
; @v13, 80 bytes (?? is not wholly defined)
;     +48 expected  3e 16 79 e3 e1 17 c4 ac 0b f5 84 df 10 ae 8d ??
;              got  3e 16 79 e3 e1 17 c4 ac 0b f5 84 df 10 ae 8d ??
;                                                                ^^ <-- wrong
;     +64 expected  ?? 51 5f d1 82 da 3d e3 68 db 7b 2e 09 b0 7b fc
;              got  ?? 51 5f d1 82 da 3d e3 68 db 7b 2e 09 b0 7b fc
;                   ^^                                              <-- wrong
;
; Mismatch: byte 63 of @v13 was undef, and is now poison.
