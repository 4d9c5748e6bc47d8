"""The generator, and the reducer against checks that fail for a known reason."""

import re

from difftest.findings import Verdict
from difftest.fuzz.functions import random_function
from difftest.reduce import reduce_function
from ir.parser import parse_module
from ir.printer import print_function, print_module


def test_generated_functions_are_valid_varied_and_repeatable():
    texts = [random_function(7, number) for number in range(400)]
    assert [parse_module(text).functions["f"].error for text in texts] == [None] * 400
    assert len(set(texts)) > 380
    assert texts[5] == random_function(7, 5) != random_function(8, 5)
    for wanted in ("<3 x ", " x i1>", "poison", "undef", ".sat", "phi", "store", "range("):
        assert any(wanted in text for text in texts), wanted


def reduced(text, pattern):
    def check(module, function):
        if re.search(pattern, print_function(function), re.DOTALL):
            return Verdict("f", "", "error", reason="it is there")
        return Verdict("f", "", "error", reason="something else")

    module = parse_module(text)
    function = module.functions["f"]
    return reduce_function(module, function, check(module, function), check).text


def test_instructions_lanes_flags_and_constants_go():
    text = """
    @unused = global i32 0
    define <4 x i32> @f(<4 x i32> noundef %a, <4 x i32> %b, ptr %p) nounwind {
      %s = add nsw <4 x i32> %a, %b
      store <4 x i32> %s, ptr %p
      %m = mul nuw nsw <4 x i32> %s, <i32 5, i32 6, i32 7, i32 8>
      %r = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %m, <4 x i32> %b)
      ret <4 x i32> %r
    }"""
    assert reduced(text, r"mul[ nuw]* nsw.*i32 7").splitlines() == [
        "define <1 x i32> @f(<1 x i32> %s) {",
        "  %m = mul nsw <1 x i32> %s, <i32 7>",
        "  ret <1 x i32> %m",
        "}",
    ]
    assert "declare <1 x i32> @llvm.smax.v1i32" in reduced(text, "smax")


def test_branches_and_loops_go():
    text = """
    define i32 @f(i32 %a, i1 %c) {
    entry:
      br i1 %c, label %loop, label %end
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %next = xor i32 %i, %a
      %again = icmp ult i32 %next, 9
      br i1 %again, label %loop, label %end
    end:
      %r = phi i32 [ 1, %entry ], [ %next, %loop ]
      ret i32 %r
    }"""
    assert re.findall(r"^  (?:%\w+ = )?(\w+)", reduced(text, "xor"), re.MULTILINE) == ["xor", "ret"]


def test_only_the_metadata_that_matters_is_left():
    def check(module, function):
        text = print_module(module)
        is_there = "!nontemporal" in text and "PIC Level" in text
        return Verdict("f", "", "error", reason="it is there" if is_there else "something else")

    module = parse_module("""
        define void @f(ptr %p, i32 %x) {
          store i32 %x, ptr %p, !nontemporal !{i32 1}, !tbaa !{!"int", !{!"root"}}
          ret void
        }
        !llvm.module.flags = !{!0, !1}
        !0 = !{i32 1, !"wchar_size", i32 4}
        !1 = !{i32 8, !"PIC Level", i32 2}
    """)
    function = module.functions["f"]
    text = reduce_function(module, function, check(module, function), check).text
    assert re.findall(r'!"?[a-zA-Z][\w.]*', text) == ["!nontemporal", "!llvm.module.flags", '!"PIC']
