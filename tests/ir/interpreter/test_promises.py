"""What the interpreter makes of metadata that makes promises about a value, and of bundles."""

import pytest

from ir.interpreter import Status
from tests.ir.interpreter.running import BUFFER, answers, run


def loaded(type_, size, metadata, values):
    text = f"define {type_} @f(ptr %p) {{ %v = load {type_}, ptr %p, {metadata} ret {type_} %v }}"
    memory = b"".join(value.to_bytes(size, "little") for value in values)
    outcomes = (run(text, [BUFFER + size * n], memory=memory) for n in range(len(values)))
    return [answers(outcome)[0] for outcome in outcomes]


@pytest.mark.parametrize(
    ("bounds", "allowed"),
    [((0, 2, 100, 102), (0, 1, 100, 101)), ((1, 3, 127, -127), (1, 2, 127, 128))],
)
def test_a_value_between_the_intervals_is_poison(bounds, allowed):
    values = [0, 1, 2, 3, 99, 100, 101, 102, 127, 128, 129, 255]
    metadata = f"!range !{{{', '.join(f'i8 {bound}' for bound in bounds)}}}"
    assert loaded("i8", 1, metadata, values) == [x if x in allowed else "poison" for x in values]


def test_a_misaligned_pointer_is_poison():
    assert loaded("ptr", 8, "!align !{i64 16}", [32, 40]) == [32, "poison"]


def test_an_excluded_class_is_poison():
    one, nan = 0x3F80_0000, 0x7FC0_0000
    assert loaded("float", 4, "!nofpclass !{i32 3}", [one, nan]) == [one, "poison"]


def test_a_pointer_to_too_few_bytes_is_undefined():
    values, outside = [BUFFER, BUFFER + 16, 0], "the access is out of bounds"
    assert loaded("ptr", 8, "!dereferenceable !{i64 9}", values) == [BUFFER, outside, outside]
    assert loaded("ptr", 8, "!dereferenceable_or_null !{i64 9}", values) == [BUFFER, outside, 0]


@pytest.mark.parametrize(
    ("bundle", "kept", "broken"),
    [
        ('"align"(ptr %p, i64 16)', (BUFFER + 16, 0), (BUFFER + 8, 0)),
        ('"align"(ptr %p, i32 16, i64 %n)', (BUFFER + 20, 4), (BUFFER + 16, 4)),
        ('"align"(ptr %p, i64 %n)', (0, 3), (BUFFER, 3)),
        ('"cold"(), "nonnull"(ptr %p)', (BUFFER, 0), (0, 0)),
        ('"dereferenceable"(ptr %p, i64 8)', (BUFFER + 24, 0), (BUFFER + 25, 0)),
        ('"dereferenceable"(ptr %p, i64 %n)', (0, 0), (BUFFER, 33)),
        ('"dereferenceable_or_null"(ptr %p, i64 %n)', (0, 40), (BUFFER, 40)),
        ('"separate_storage"(ptr %p, ptr %q)', (BUFFER, 0), (BUFFER, BUFFER + 8)),
        ('"noundef"(i64 %doubled)', (0, 1), (0, 1 << 63)),
    ],
)
def test_an_input_that_breaks_a_bundle_is_undefined(bundle, kept, broken):
    text = f"""define i8 @f(ptr %p, i64 %n) {{
      %q = inttoptr i64 %n to ptr
      %doubled = shl nuw i64 %n, 1
      call void @llvm.assume(i1 true) [ {bundle} ]
      ret i8 7
    }}"""
    good, bad = (run(text, [p], [n], memory=bytes(32)) for p, n in (kept, broken))
    assert answers(good) == [7] and bad.stop(0).status == Status.UNDEFINED
