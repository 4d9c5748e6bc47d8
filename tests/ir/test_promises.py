"""What the interpreter makes of metadata that promises something about a loaded value."""

import pytest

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
