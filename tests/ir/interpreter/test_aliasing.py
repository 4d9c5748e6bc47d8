"""An input that breaks a promise about memory is undefined, and no other is."""

import pytest

from tests.ir.interpreter.running import BUFFER, answers, run

NODES = """
!0 = !{!"root"}  !1 = !{!"char", !0, i64 0}  !2 = !{!"int", !1, i64 0}  !3 = !{!"float", !1, i64 0}
!4 = !{!1, !1, i64 0}  !5 = !{!2, !2, i64 0}  !6 = !{!3, !3, i64 0}
!7 = distinct !{!7}  !8 = distinct !{!8, !7}  !9 = !{!8}
"""
DECLARE = "call void @llvm.experimental.noalias.scope.decl(metadata !9)"
HELPER = (
    "define i8 @g(ptr noalias %a, ptr %b) { store i8 7, ptr %a  %r = load i8, ptr %b  ret i8 %r }"
)


def outcomes(body, parameters="ptr %p, ptr %q", attributes=""):
    """For pointers that are equal, and then apart: in a batch, and each alone in a loop."""
    text = f"{NODES} {HELPER} define i8 @f({parameters}) {attributes} {{ {body} ret i8 %r }}"
    loop = "{ br label %a  a: br i1 false, label %a, label %b  b: "
    alone = text.replace("{ " + body, loop + body)
    seconds, memory = [BUFFER, BUFFER + 4], bytes(8)
    found = answers(run(text, [BUFFER] * 2, seconds, memory=memory))
    assert found == [answers(run(alone, [BUFFER], [x], memory=memory))[0] for x in seconds]
    return found


def copy(stored="", loaded="", between=""):
    return f"store i8 7, ptr %p {stored} {between} %r = load i8, ptr %q {loaded}"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (copy(", !tbaa !5", ", !tbaa !6"), "!tbaa"),
        (copy(", !alias.scope !9", ", !noalias !9"), "alias scopes"),
        (DECLARE + copy(", !noalias !9", ", !alias.scope !9"), "alias scopes"),
        (copy("", ", !invariant.load !{}"), "constant"),
        ("%r = call i8 @g(ptr %p, ptr %q)", "noalias %a"),
    ],
)
def test_accesses_that_are_said_to_be_apart(body, words):
    same, apart = outcomes(body)
    assert words in same and apart == 0


@pytest.mark.parametrize(
    "body",
    [
        copy(", !tbaa !5", ", !tbaa !5"),
        copy(", !tbaa !5", ", !tbaa !4"),
        copy(", !tbaa !5"),
        copy(", !alias.scope !9", ", !alias.scope !9"),
        DECLARE + copy(", !alias.scope !9", ", !noalias !9", between=DECLARE),
        "%s = getelementptr i8, ptr %p, i8 1  call i8 @g(ptr %p, ptr %s)  %r = load i8, ptr %q",
    ],
)
def test_accesses_that_may_meet(body):
    assert outcomes(body) == [7, 0]


def test_reads_alone_break_nothing():
    body = "%x = load i8, ptr %p, !tbaa !5  %r = load i8, ptr %q, !tbaa !6"
    assert outcomes(body, "ptr noalias %p, ptr %q") == [0, 0]


@pytest.mark.parametrize(
    "way",
    [
        "%s = getelementptr i8, ptr %p, i8 0",
        "%slot = alloca ptr  store ptr %p, ptr %slot  %s = load ptr, ptr %slot",
    ],
)
def test_noalias_follows_what_a_pointer_is_based_on(way):
    own = f"{way}  store i8 7, ptr %p  %r = load i8, ptr %s"
    assert outcomes(own, "ptr noalias %p, ptr %q") == [7, 7]
    same, apart = outcomes(
        f"{way}  store i8 7, ptr %s  %r = load i8, ptr %q", "ptr noalias %p, ptr %q"
    )
    assert "noalias %p" in same and apart == 0


def test_a_pointer_of_either_origin_is_judged_where_they_cannot_meet():
    text = """define i8 @f(ptr noalias %p, ptr %q, i1 %c) {
      %s = select i1 %c, ptr %p, ptr %q  store i8 7, ptr %s  %r = load i8, ptr %s  ret i8 %r }"""
    assert answers(run(text, [BUFFER], [0], [1], memory=bytes(8))) == [7]


def test_what_is_only_read_must_not_be_written():
    assert all("readonly %p" in x for x in outcomes(copy(), "ptr readonly %p, ptr %q"))
    assert outcomes(copy(), "ptr %p, ptr readonly %q") == [7, 0]
    assert all("only reads" in x for x in outcomes(copy(), attributes="memory(argmem: read)"))


def test_an_address_does_not_lead_from_one_object_into_another():
    text = """@g = global i8 5
    define i8 @f(ptr %p) {
      %from = ptrtoint ptr %p to i64  %distance = sub i64 ptrtoint (ptr @g to i64), %from
      %q = getelementptr i8, ptr %p, i64 %distance  %r = load i8, ptr %q  ret i8 %r }"""
    assert answers(run(text, [BUFFER], memory=bytes(8))) == ["the address has several values"]
