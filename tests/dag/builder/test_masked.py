"""A lane that is switched off never touches memory, even beside a page that is not mapped."""

import pytest

import dagsim
from dagsim.targets import ALL_TARGETS, flags_of

PAGE = 4096
KERNEL = """
define <8 x i32> @f(ptr %p, <8 x i1> %on) {{
  %each = getelementptr i32, ptr %p, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %old = call <8 x i32> @llvm.masked.{0}({2}, <8 x i1> {3}, <8 x i32> splat (i32 9))
  call void @llvm.masked.{1}(<8 x i32> splat (i32 -1), {2}, <8 x i1> {3})
  ret <8 x i32> %old
}}
"""  # noqa: E501
KINDS = [
    ("load", "store", "ptr %p"),
    ("gather", "scatter", "<8 x ptr> %each"),
    ("expandload", "compressstore", "ptr %p"),
]


def run(kind, target, lanes_on, is_constant=False):
    """Only three lanes fit before the end of the buffer."""
    mask = f"<{', '.join(f'i1 {int(lane < lanes_on)}' for lane in range(8))}>"
    module = dagsim.parse_module(KERNEL.format(*kind, mask if is_constant else "%on"), "masked")
    return dagsim.run_function(
        module,
        [f"ptr @page+{PAGE - 12}", f"<8 x i1> {mask}"],
        dagsim.Options(flags_of(target)),
        buffers={"page": bytes([1, 0, 0, 0]) * (PAGE // 4)},
    ).to_json()


@pytest.mark.parametrize("is_constant", [False, True])
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind[0])
@pytest.mark.parametrize("target", ALL_TARGETS)
def test_lanes_past_the_page_are_not_touched(target, kind, is_constant):
    result = run(kind, target, 3, is_constant)
    assert result["got"] == [1, 1, 1, 9, 9, 9, 9, 9]
    assert result["buffers"]["page"]["got"][-16:] == [1, 0, 0, 0] + [255] * 12


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind[0])
@pytest.mark.parametrize("target", ["sse2", "avx2"])
def test_one_more_lane_does_fault(target, kind):
    assert run(kind, target, 4)["got"] == [None] * 8
