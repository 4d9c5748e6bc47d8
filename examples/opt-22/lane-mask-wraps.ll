; Mismatch after opt-22 -passes=instsimplify. To repeat it:
;   dagsim tv examples/opt-22/lane-mask-wraps.ll '--opt=opt-22 -passes=instsimplify' --function=f --inputs=1024 --seed=0
;   dagsim run examples/opt-22/lane-mask-wraps.ll '--opt=opt-22 -passes=instsimplify' --function=f --seed 0
; Reduced from a function of `dagsim fuzz`.

define <2 x i1> @f() {
  %r = call <2 x i1> @llvm.get.active.lane.mask.v2i1.i64(i64 -1, i64 1)
  ret <2 x i1> %r
}

declare <2 x i1> @llvm.get.active.lane.mask.v2i1.i64(i64, i64)

; It becomes:
;
; define <2 x i1> @f() {
;   ret <2 x i1> <i1 false, i1 true>
; }

; lane  type  expected    got
;    0    i1     false  false
;    1    i1     false   true  <-- wrong
;
; Mismatch: lane 1 was false, and is now true.
