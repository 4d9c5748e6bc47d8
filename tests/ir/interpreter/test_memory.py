"""Loads, stores, objects and their bounds."""

import numpy as np
import pytest

from ir.errors import InputError
from ir.interpreter import Lanes, Region
from tests.ir.interpreter.running import BUFFER, answers, evaluate, interpreter, run, show

OUTSIDE = "the access is out of bounds"
LOCAL = "%p = alloca [4 x i8], align 4;"


def test_bounds_and_alignment_stop_single_inputs():
    text = "define i16 @f(ptr %p) { %v = load i16, ptr %p, align 2 ret i16 %v }"
    outcome = run(text, [BUFFER, BUFFER + 1, BUFFER + 4, BUFFER - 2, 0], memory=range(5))
    assert answers(outcome) == [0x100, "the access is misaligned", OUTSIDE, OUTSIDE, OUTSIDE]
    assert outcome.bad_size.tolist() == [0, 2, 2, 2, 2]
    assert outcome.bad_address[2] == BUFFER + 4
    assert outcome.memory[0].read[0].tolist() == [True, True, False, False, False]
    assert outcome.memory[0].alignment == 2


def test_each_input_has_its_own_bytes_and_pointers_may_overlap():
    text = """define i16 @f(ptr %p, ptr %q, i8 %x) {
        store i8 %x, ptr %p
        %v = load i16, ptr %q, align 1
        ret i16 %v }"""
    outcome = run(text, [BUFFER, BUFFER + 1, BUFFER + 2], [BUFFER], [7, 8, 9], memory=[1, 2, 3])
    assert answers(outcome) == [0x207, 0x801, 0x201]
    assert outcome.memory[0].bytes.bits.tolist() == [[7, 2, 3], [1, 8, 3], [1, 2, 9]]
    assert (outcome.memory[0].written == np.eye(3)).all()


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("<3 x i1> <i1 1, i1 0, i1 1>", ["?????101", 9, 9, 9]),
        ("<2 x i12> <i12 291, i12 1110>", [0x23, 0x61, 0x45, 9]),
        ("<3 x i8> <i8 poison, i8 undef, i8 1>", ["poison", "uuuuuuuu", 1, 9]),
        ("{i8, i16} {i8 1, i16 2}", [1, "uuuuuuuu", 2, 0]),
    ],
)
def test_layout(stored, expected):
    text = f"define void @f(ptr %p) {{ store {stored}, ptr %p ret void }}"
    assert show(run(text, [BUFFER], memory=[9] * 4).memory[0].bytes) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("load i8, ptr %p", "uuuuuuuu"),
        ("load i8, ptr %p, !noundef !{}", "the result is undef"),
        ("store i8 5, ptr %p; load i8, ptr %p, !range !{i8 0, i8 5}", "poison"),
        ("store i16 poison, ptr %p; store i8 1, ptr %p; load i8, ptr %p", 1),
        ("store i1 true, ptr %p; %b = load i1, ptr %p; zext i1 %b to i8", 1),
        ("store i8 3, ptr %p; %b = load i1, ptr %p; zext i1 %b to i8", "poison"),
        ("%q = getelementptr i8, ptr %p, i64 4; load i8, ptr %q", OUTSIDE),
        (
            "%q = getelementptr inbounds i8, ptr %p, i64 4;"
            "%c = icmp ugt ptr %q, %p; zext i1 %c to i8",
            1,
        ),
        ("%q = getelementptr inbounds i8, ptr %p, i64 5; ptrtoint ptr %q to i8", "poison"),
        ("ptrtoint ptr %p to i8", "????????"),
        ("call void @llvm.lifetime.end(ptr %p); load i8, ptr %p", "the object's lifetime is over"),
        (
            "store i8 1, ptr %p; call void @llvm.lifetime.start(i64 4, ptr %p); load i8, ptr %p",
            "uuuuuuuu",
        ),
        ("call void @llvm.memset(ptr %p, i8 7, i64 4, i1 false); load i8, ptr %p", 7),
        ("call void @llvm.memset(ptr %p, i8 7, i64 5, i1 false); load i8, ptr %p", OUTSIDE),
        ("call void @llvm.memcpy(ptr align 4 null, ptr %p, i64 0, i1 false); add i8 0, 0", 0),
    ],
)
def test_local_object(body, expected):
    assert answers(evaluate("i8", LOCAL + body)) == [expected]


@pytest.mark.parametrize(
    ("name", "last"), [("memmove", 0x03020101), ("memcpy", "the blocks of a memcpy overlap")]
)
def test_block_copies_of_varying_length(name, last):
    text = f"""define i32 @f(ptr %p, i64 %n) {{
        %q = getelementptr i8, ptr %p, i64 1
        call void @llvm.{name}(ptr %q, ptr %p, i64 %n, i1 false)
        %v = load i32, ptr %p
        ret i32 %v }}"""
    outcome = run(text, [BUFFER], [0, 1, -1, 3], memory=[1, 2, 3, 4])
    assert answers(outcome) == [0x04030201, 0x04030101, OUTSIDE, last]


@pytest.mark.parametrize("pointer", ["ptr align 2 %p", "ptr %p, i32 2"])
def test_a_lane_that_is_off_touches_nothing(pointer):
    text = f"""define i16 @f(ptr %p, <2 x i1> %m) {{
        %v = call <2 x i16> @llvm.masked.load({pointer}, <2 x i1> %m, <2 x i16> splat (i16 100))
        call void @llvm.masked.store(<2 x i16> zeroinitializer, {pointer}, <2 x i1> %m)
        %sum = call i16 @llvm.vector.reduce.add(<2 x i16> %v)
        ret i16 %sum }}"""
    pointers = [BUFFER + 2, BUFFER + 2, BUFFER - 2, 0, BUFFER + 1]
    outcome = run(text, pointers, [[1, 0], [1, 1], [0, 1], [0, 0], [1, 0]], memory=[1, 0, 2, 0])
    assert answers(outcome) == [102, OUTSIDE, 101, 200, "the access is misaligned"]
    assert outcome.memory[0].written[0].tolist() == [False, False, True, True]


GLOBALS = """
@table = constant [3 x i16] [i16 10, i16 undef, i16 30]
@holder = global {i8, ptr} {i8 1, ptr getelementptr (i16, ptr @table, i64 1)}
define i16 @f(i64 %i, i1 %write) {
    %middle = load ptr, ptr getelementptr (i8, ptr @holder, i64 8)
    %p = getelementptr i16, ptr %middle, i64 %i
    br i1 %write, label %change, label %done
change:
    store i16 0, ptr %p
    br label %done
done:
    %v = load i16, ptr %p
    ret i16 %v
}"""


def test_globals():
    outcome = run(GLOBALS, [-1, 0, 1, 2, 1], [0, 0, 0, 0, 1])
    assert answers(outcome) == [10, "u" * 16, 30, OUTSIDE, "the memory is constant"]


def test_a_region_replaces_a_global():
    prepared = interpreter(GLOBALS)
    assert prepared.initial_regions()["table"].data.tolist() == [[10, 0, 0, 0, 30, 0]]
    other = Region(prepared.addresses["table"], np.ones((1, 6), np.uint8))
    assert answers(prepared.run(1, [Lanes.of(64, [[0]]), Lanes.of(1, [[0]])], [other])) == [0x101]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("nonnull", ["poison", 0, 3]),
        ("align 2", [0, 0, "poison"]),
        ("noundef align 2", [0, 0, "%p is poison"]),
        ("dereferenceable(2)", [OUTSIDE, 0, OUTSIDE]),
        ("dereferenceable_or_null(2)", [0, 0, OUTSIDE]),
    ],
)
def test_pointer_attributes(attributes, expected):
    text = f"define i8 @f(ptr {attributes} %p) {{ %v = ptrtoint ptr %p to i8 ret i8 %v }}"
    assert answers(run(text, [0, BUFFER, BUFFER + 3], memory=[0] * 4)) == expected


def test_byval_is_a_copy():
    text = "define i8 @f(ptr byval(i8) %p) { %v = load i8, ptr %p store i8 0, ptr %p ret i8 %v }"
    outcome = run(text, [BUFFER], memory=[5])
    assert (answers(outcome), show(outcome.memory[0].bytes)) == ([5], [5])


def test_regions_must_not_overlap():
    regions = [Region(BUFFER + offset, np.zeros((1, 4), np.uint8)) for offset in (0, 3)]
    with pytest.raises(InputError, match="overlap"):
        interpreter("define void @f() { ret void }").run(1, [], regions)
