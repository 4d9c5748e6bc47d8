"""In memory, a vector's lanes follow each other with no padding, whatever their width."""

import pytest

import dagsim

PAGE = 4096
TARGETS = ("sse2", "avx2", "neon")


def options(target):
    return dagsim.Options(dagsim.TargetFlags(features=(target,)))


def run(text, target, arguments, **buffers):
    module = dagsim.parse_module(text)
    return dagsim.run_function(module, arguments, options(target), buffers=buffers).to_json()


@pytest.mark.parametrize(("lane", "offset"), [("i24", 9), ("i40", 15), ("i12", 6), ("i1", 3)])
@pytest.mark.parametrize("target", TARGETS)
def test_an_index_steps_by_the_bytes_that_a_lane_is_stored_in(target, lane, offset):
    text = f"""define i64 @f(i64 %i) {{
      %p = getelementptr <4 x {lane}>, ptr null, i64 0, i64 %i
      %r = ptrtoint ptr %p to i64
      ret i64 %r
    }}"""
    assert run(text, target, ["i64 3"])["got"] == [offset]


def test_so_does_one_in_an_initializer():
    text = """@lanes = global <4 x i24> <i24 1, i24 2, i24 3, i24 4>
    @third = global ptr getelementptr (<4 x i24>, ptr @lanes, i64 0, i64 2)
    define ptr @f() { ret ptr @third }"""
    assert "lanes+6" in dagsim.compile_module(dagsim.parse_module(text), options("sse2")).text


@pytest.mark.parametrize(
    ("bits", "on", "loaded", "left"),
    [
        (1, "0110000001000000", [0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0], [0x31, 0x10]),
        (4, "011000", [0, 3, 2, 0, 0, 0], [0x03, 0x10]),
        (12, "100", [0x233, 0, 0], [0x00, 0x10]),
    ],
)
@pytest.mark.parametrize("target", TARGETS)
def test_a_masked_access_touches_only_the_bytes_of_its_lanes(target, bits, on, loaded, left):
    """The page ends after two bytes."""
    vector, mask = f"<{len(on)} x i{bits}>", f"<{len(on)} x i1>"
    text = f"""define {vector} @f(ptr %p, {mask} %on) {{
      %old = call {vector} @llvm.masked.load(ptr %p, {mask} %on, {vector} zeroinitializer)
      call void @llvm.masked.store({vector} zeroinitializer, ptr %p, {mask} %on)
      ret {vector} %old
    }}"""
    arguments = [f"ptr @page+{PAGE - 2}", f"{mask} <{', '.join(f'i1 {bit}' for bit in on)}>"]
    result = run(text, target, arguments, page=bytes([0x33, 0x12]) * (PAGE // 2))
    assert result["got"] == loaded
    assert result["buffers"]["page"]["got"][-2:] == left


@pytest.mark.parametrize("kinds", [("load", "store"), ("expandload", "compressstore")])
@pytest.mark.parametrize(("count", "bits"), [(1, 1), (8, 1), (3, 1), (5, 7), (4, 24), (2, 68)])
@pytest.mark.parametrize("target", TARGETS)
def test_masked_accesses_agree_with_the_interpreter(target, count, bits, kinds):
    vector, mask = f"<{count} x i{bits}>", f"<{count} x i1>"
    module = dagsim.parse_module(f"""
      define {vector} @read(ptr %p, {mask} %on, {vector} %v) {{
        %r = call {vector} @llvm.masked.{kinds[0]}(ptr %p, {mask} %on, {vector} %v)
        ret {vector} %r
      }}
      define void @write(ptr %p, {mask} %on, {vector} %v) {{
        call void @llvm.masked.{kinds[1]}({vector} %v, ptr %p, {mask} %on)
        ret void
      }}""")
    checked = dagsim.check_module(module, options(target), inputs=256)
    assert [each.verdict.verdict for each in checked] == ["pass", "pass"]
