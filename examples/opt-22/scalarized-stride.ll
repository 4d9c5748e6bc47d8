; Mismatch after opt-22 -passes=scalarizer<load-store>. To repeat it:
;   dagsim tv examples/opt-22/scalarized-stride.ll --mattr=neon '--opt=opt-22 -passes=scalarizer<load-store>' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/scalarized-stride.ll --mattr=neon '--opt=opt-22 -passes=scalarizer<load-store>' --function=f --arg 'ptr @p' --buffer p=feff6c9a5eb5c196bd813529e6deaf3e16e573c0bf455884fe77d644b7210dc7 --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x i96> @f(ptr %p) {
  %r = load <2 x i96>, ptr %p, align 1
  ret <2 x i96> %r
}

; It becomes:
;
; define <2 x i96> @f(ptr %p) "target-features"="+neon" {
;   %r.i0 = load i96, ptr %p, align 1
;   %p.i1 = getelementptr i96, ptr %p, i32 1
;   %r.i1 = load i96, ptr %p.i1, align 1
;   %r.upto0 = insertelement <2 x i96> poison, i96 %r.i0, i64 0
;   %r = insertelement <2 x i96> %r.upto0, i96 %r.i1, i64 1
;   ret <2 x i96> %r
; }

; argument 1: ptr @p
;
; lane  type                                                     expected                                                         got
;    0   i96   12753571153688806473430007806 (0x293581bd96c1b55e9a6cfffe)  12753571153688806473430007806 (0x293581bd96c1b55e9a6cfffe)
;    1   i96  -38269426365237585509146960154 (0x845845bfc073e5163eafdee6)  21304257449869900427505689878 (0x44d677fe845845bfc073e516)  <-- wrong
;
; Mismatch: lane 1 was -38269426365237585509146960154 (0x845845bfc073e5163eafdee6), and is now 21304257449869900427505689878 (0x44d677fe845845bfc073e516).
