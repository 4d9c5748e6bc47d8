"""Which findings are taken for one fault, and which functions are kept for steering."""

import pytest

from difftest.fuzz import traces
from difftest.fuzz.causes import Cause, telling
from difftest.fuzz.steering import Parent, Steering

FIRST = Cause("llc x86-64", "wrong value", "fcmp select", "x86-isel", (19, 22), (16,), ("max",))


@pytest.mark.parametrize(
    ("changes", "is_like"),
    [
        ({"operations": "fcmp fneg select store"}, True),
        ({"instructions": ("blendv",)}, True),
        ({"where": "llc aarch64", "guilty": "aarch64-isel", "instructions": ("fmax",)}, True),
        ({"wrong_in": (22,), "right_in": (16, 19)}, False),
        ({"guilty": "machine-cse"}, False),
        ({"symptom": "fault"}, False),
        ({"operations": "fshl", "instructions": ("psll", "por")}, False),
    ],
)
def test_causes_go_by_pass_versions_and_instructions(changes, is_like):
    other = FIRST._replace(**changes)
    assert FIRST.is_like(other) == other.is_like(FIRST) == is_like


def test_encodings_sizes_and_moves_tell_nothing():
    assert telling(["vmovaps", "vmaxps", "ret"]) == telling(["movq", "maxsd"]) == {"max"}


def test_a_new_pair_of_old_instructions_is_kept_for_the_next_round():
    steering = Steering()
    for code in ("add mul", "add mul", "mul", "mul add"):
        steering.consider(Parent(code), traces.of_code(code.split()))
    assert steering.parents == []
    steering.end_round()
    assert [each.text for each in steering.parents] == ["add mul", "mul add"]
