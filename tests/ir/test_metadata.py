import subprocess

import pytest

from ir.intervals import are_apart, covering, pairs
from ir.parser import parse_module
from ir.printer import print_module
from ir.walk import isolated
from tests.needs import needs

RICH = """
@limit = global [8 x i32] zeroinitializer, section "tables"

define float @f(ptr %p, ptr %q, float %x) !prof !20 !dbg !30 {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !7)
  %r = load ptr, ptr %q, !align !{i64 32}, !dereferenceable !{i64 64}, !invariant.load !{}
  br label %loop
loop:
  %n = load i32, ptr @limit, !tbaa !3, !range !10, !alias.scope !7, !dbg !31
  store i32 %n, ptr %r, align 4, !nontemporal !11, !noalias !7
  %m = call i32 @other(), !range !10, !callees !{ptr @other}, !dbg !31
  %c = icmp eq i32 %n, %m
  br i1 %c, label %loop, label %done, !prof !12, !llvm.loop !13, !unpredictable !{}
done:
  %y = fdiv float 1.0, %x, !fpmath !{float 2.5}
  ret float %y
}

define void @unrelated(ptr %p) {
  store i8 0, ptr %p, !tbaa !{!4, !4, i64 0}
  ret void
}

declare i32 @other()
declare void @llvm.experimental.noalias.scope.decl(metadata)
!llvm.module.flags = !{!21, !22}
!1 = !{!"types"}
!2 = !{!"word", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"byte", !1, i64 0}
!5 = distinct !{!5, !"domain"}
!6 = distinct !{!6, !5, !"scope"}
!7 = !{!6}
!10 = !{i32 -9, i32 -4, i32 3, i32 6}
!11 = !{i32 1}
!12 = !{!"branch_weights", i32 9, i32 1}
!13 = distinct !{!13, !31, !14}
!14 = !{!"llvm.loop.unroll.disable"}
!20 = !{!"function_entry_count", i64 5}
!21 = !{i32 8, !"PIC Level", i32 2}
!22 = !{i32 5, !"CG Profile", !{!{ptr @f, ptr @other, i64 7}}}
!30 = distinct !DISubprogram(name: "f")
!31 = !DILocation(line: 1, scope: !30)
"""


def alone(source):
    module = parse_module(source)
    assert module.functions["f"].error is None
    return print_module(isolated(module, module.functions["f"]))


def test_a_function_takes_along_the_metadata_that_it_needs():
    text = alone(RICH)
    for kept in """!tbaa !alias.scope !noalias !nontemporal !prof !llvm.loop !unpredictable !fpmath
        !invariant.load scope.decl(metadata "word" "domain" "PIC function_entry_count
        unroll.disable "tables" """.split():
        assert kept in text
    assert "!align !{i64 32}, !dereferenceable !{i64 64}" in text
    assert text.count("!range !{i32 -9, i32 -4, i32 3, i32 6}") == 2
    for dropped in ('"byte"', "!dbg", "!DI", "!callees", "CG Profile", "range(", "align 8"):
        assert dropped not in text
    assert alone(text) == text


@needs("opt-22")
def test_llvm_accepts_what_is_printed():
    done = subprocess.run(["opt-22", "-S"], input=alone(RICH), text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "!nontemporal" in done.stdout


def test_equal_nodes_are_one_unless_they_are_distinct():
    body = "".join(f"store i8 0, ptr null, !x !{n}\n" for n in range(4))
    nodes = '!0 = !{!4} !1 = !{!{!"a", i8 1}} !2 = distinct !{!4} !3 = !{!3} !4 = !{!"a", i8 1}'
    module = parse_module(f"define void @f() {{ {body} ret void }} {nodes}")
    a, b, c, d = (x.metadata[0][1] for x in module.functions["f"].blocks[0].instructions[:4])
    assert a is b and a is not c and d.operands == (d,)


def test_a_long_chain_of_nodes_needs_no_recursion():
    chain = "".join(f"!{n} = !{{!{n + 1}}}\n" for n in range(5000))
    text = alone(f"define void @f() {{ ret void, !x !0 }}\n{chain}!5000 = !{{!0}}")
    assert text.count(" = !{") == 5001


@pytest.mark.parametrize(
    ("attachment", "message"),
    [
        ("!range !9", "not defined"),
        ("!range !{i8 1}", "pairs"),
        ("!range !{i8 0, i8 100, i8 5, i8 10}", "overlap"),
        ("!align !{i64 3}", "power of two"),
        ("!dereferenceable !{}", "one integer"),
    ],
)
def test_a_malformed_promise_is_an_error(attachment, message):
    module = parse_module(f"define void @f() {{ %x = load i8, ptr null, {attachment} ret void }}")
    assert message in module.functions["f"].error.message


def test_the_covering_interval_holds_every_value_at_three_bits():
    def members(low, high):
        return {(low + step) % 8 for step in range((high - low) % 8)}

    for number in range(8**4):
        bounds = tuple(number >> shift & 7 for shift in (0, 3, 6, 9))
        first, second = (members(*interval) for interval in pairs(bounds))
        assert are_apart(bounds) == bool(first and second and not first & second)
        if are_apart(bounds):
            assert first | second <= (members(*covering(bounds)) or set(range(8)))


@pytest.mark.parametrize("word", ["prefix", "prologue"])
def test_data_beside_the_code_is_refused(word):
    module = parse_module(f"define void @f() {word} i8 144 {{ ret void }}")
    assert f"{word} data is not supported" in module.functions["f"].error.message
