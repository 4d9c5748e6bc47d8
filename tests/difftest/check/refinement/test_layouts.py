import pytest

FIELD = "%q = getelementptr {i32, i64}, ptr %p, i32 0, i32 1; %r = load i8, ptr %q; ret i8 %r"
BYTE = "%q = getelementptr i8, ptr %p, i32 {}; %r = load i8, ptr %q; ret i8 %r"
LOW = "%w = load i32, ptr %p, align 1; %r = trunc i32 %w to i8; ret i8 %r"
LANE = """%w = load <2 x i16>, ptr %p, align 1; %v = bitcast <2 x i16> %w to <4 x i8>
    %r = extractelement <4 x i8> %v, i32 1; ret i8 %r"""
SECOND_POINTER = "%q = getelementptr ptr, ptr %p, i64 1; %r = load i8, ptr %q; ret i8 %r"


@pytest.mark.parametrize(
    ("layout", "body", "right", "wrong"),
    [
        ("e-i64:64", FIELD, 8, 4),
        ("e-i64:32", FIELD, 4, 8),
        ("e", LOW, 0, 3),
        ("E", LOW, 3, 0),
        ("E", LANE, 1, 0),
        ("e-p:32:32", SECOND_POINTER, 4, 8),
    ],
)
def test_the_layout_says_where_a_byte_lies(judge, layout, body, right, wrong):
    head, around = "i8 @f(ptr %p)", f'target datalayout = "{layout}"'
    assert judge(head, body, BYTE.format(right), around) == "pass"
    assert judge(head, body, BYTE.format(wrong), around).startswith(("lane", "undefined"))


def test_other_address_spaces_are_run(judge):
    head = "i8 @f(ptr addrspace(1) %s)"
    direct = "%r = load i8, ptr addrspace(1) %s; ret i8 %r"
    cast = "%p = addrspacecast ptr addrspace(1) %s to ptr;" + BYTE
    assert judge(head, direct, cast.format(0)) == "pass"
    assert judge(head, direct, cast.format(1)).startswith(("lane", "undefined"))


def test_what_depends_on_the_width_of_an_address_is_not_judged(judge):
    around, head = 'target datalayout = "p:32:32"', "i1 @f(ptr %p)"
    before = "%r = icmp eq ptr %p, null; ret i1 %r"
    after = "%n = ptrtoint ptr %p to i32; %r = icmp eq i32 %n, 0; ret i1 %r"
    assert judge(head, before, after, around).startswith("inconclusive")
    load = "%q = load ptr, ptr %p; ret i1 0"
    assert judge(head, load, "ret i1 0", around).startswith("unsupported")
