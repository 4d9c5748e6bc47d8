import re
import subprocess

import pytest

from difftest.llvm.dialect import adapt, drop_unnamed_features, layout_of, pointer_flags
from ir import keywords
from ir.errors import UnsupportedError
from ir.parser import parse_module
from ir.printer import print_module
from tests.needs import needs

TRIPLES = ("x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu")
VERSIONS = [pytest.param(n, marks=needs(f"llc-{n}")) for n in (13, 14, 15, 16, 19, 22)]
RECENT = """
%pair = type { i32, i32 }
@table = internal global [9 x i32] zeroinitializer, code_model "small"
@cursor = global ptr getelementptr ([9 x i32], ptr @table, i64 0, i64 2)

define i32 @f(ptr captures(none) initializes((0, 16)) %p, ptr %q, <4 x float> %v) #0 !prof !5 {
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %w = load <2 x i8>, ptr %q, !range !{i8 0, i8 4}, !noalias !2, !annotation !{!{!"a", !"b"}}
  store <4 x float> %v, ptr %p, align 16, !nontemporal !{i32 1}, !alias.scope !2
  %n = call range(i32 0, 9) i32 @pure(ptr @table) memory(argmem: read, errnomem: write)
  %slot = alloca %pair
  %held = alloca ptr
  %last = load ptr, ptr @cursor
  store volatile ptr %last, ptr %held
  store volatile i32 %n, ptr %slot
  %size = zext i32 %n to i64
  call void @llvm.assume(i1 true) ["align"(ptr %p, i64 32), "dereferenceable"(ptr %q, i64 %size)]
  call void @llvm.assume(i1 true) ["separate_storage"(ptr %p, ptr %q)]
  %c = icmp eq i32 %n, 3
  %s = select i1 %c, i32 5, i32 %n, !prof !5
  br i1 %c, label %a, label %b, !prof !{!"branch_weights", !"expected", i32 2000, i32 1}
a:
  ret i32 0
b:
  ret i32 %s
}

declare i32 @pure(ptr) memory(read, target_mem0: write) nocreateundeforpoison
declare void @llvm.experimental.noalias.scope.decl(metadata) memory(inaccessiblemem: readwrite)
attributes #0 = { uwtable(sync) mustprogress nofree "plain" align 64 }
!llvm.module.flags = !{!3, !4}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
!3 = !{i32 8, !"PIC Level", i32 2}
!4 = !{i32 8, !"cf-protection-branch", i32 1}
!5 = !{!"unknown", !"some pass"}
"""


def adapted(source, version):
    module = parse_module(source)
    assert not any(each.error for each in module.functions.values())
    adapt(module, version)
    return print_module(module)


def llc(version, text, *flags):
    command = [f"llc-{version}", *pointer_flags(text, version), *flags, "-o", "-"]
    return subprocess.run(command, input=text, text=True, capture_output=True)


@pytest.mark.parametrize("triple", TRIPLES)
@pytest.mark.parametrize("version", VERSIONS)
def test_the_layout_is_the_one_that_llc_uses(version, triple):
    done = llc(
        version, 'target datalayout = "E"', f"-mtriple={triple}", "-stop-after=finalize-isel"
    )
    assert f'datalayout = "{layout_of(triple, version)}"' in done.stdout


@pytest.mark.parametrize("version", VERSIONS)
def test_every_version_sees_what_shapes_its_code(version):
    done = llc(version, adapted(RECENT, version), f"-mtriple={TRIPLES[0]}")
    assert (done.returncode, done.stderr) == (0, "")
    assert "movntps" in done.stdout and "endbr64" in done.stdout
    assert re.search(r"\.p2align\s+6", done.stdout) and "table@GOT" not in done.stdout


@pytest.mark.parametrize("version", VERSIONS[:-1])
def test_every_attribute_that_is_kept_is_a_word_of_that_version(version):
    # Where a word is known, it may well be out of place. That is another message.
    words = keywords.ATTRIBUTES - keywords.TYPE_ATTRIBUTES - keywords.NUMBER_ATTRIBUTES
    for word in sorted(words - {"range", "denormal_fpenv"}):
        is_kept = word in adapted(f"declare void @f() {word}", version)
        done = llc(version, f"attributes #0 = {{ {word} }}", "-filetype=null")
        assert is_kept == ("unterminated attribute group" not in done.stderr), word


@pytest.mark.parametrize(
    ("version", "effects", "expected"),
    [
        (15, "none", "readnone"),
        (15, "argmem: read", "readonly argmemonly"),
        (15, "argmem: write, inaccessiblemem: read", "inaccessiblemem_or_argmemonly"),
        (15, "read, argmem: none", "readonly"),
        (15, "errnomem: write", "writeonly"),
        (15, "read, argmem: write", ""),
        (19, "argmem: read, errnomem: write", "memory(write, argmem: read, inaccessiblemem: none)"),
    ],
)
def test_memory_effects_are_respelled(version, effects, expected):
    text = adapted(f"declare void @f() memory({effects})", version)
    assert text.partition("@f()")[2].strip() == expected


def test_promises_take_their_older_forms():
    text = adapted(RECENT, 16)
    assert "ptr nocapture %p" in text and "!range !{i32 0, i32 9}" in text
    assert '[ "align"(ptr %p, i64 32), "ignore"(' in text
    assert '!{!"branch_weights", i32 2000, i32 1}' in text


SPLICES = """
define <4 x i32> @f(<4 x i32> %a, <4 x i32> %b) "frame-pointer"="non-leaf-no-reserve" {
  %l = call <4 x i32> @llvm.vector.splice.left.v4i32(<4 x i32> %a, <4 x i32> %b, i32 1)
  %m = call <4 x i32> @llvm.vector.splice.right.v4i32(<4 x i32> %l, <4 x i32> %a, i32 3)
  %n = call <4 x i32> @llvm.vector.splice.right.v4i32(<4 x i32> %b, <4 x i32> %m, i32 0)
  %r = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %n)
  ret <4 x i32> %r
}
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_every_version_knows_the_names_that_it_is_given(version):
    done = llc(version, adapted(SPLICES, version), f"-mtriple={TRIPLES[1]}")
    assert (done.returncode, done.stderr) == (0, "")
    assert "llvm." not in done.stdout


def test_a_splice_from_the_right_gets_a_negative_offset():
    text = adapted(SPLICES, 16)
    assert "experimental.vector.splice.v4i32(<4 x i32> %l, <4 x i32> %a, i32 -3)" in text
    assert "experimental.vector.splice.v4i32(<4 x i32> %m, <4 x i32> %b, i32 0)" in text


def test_an_intrinsic_that_a_version_lacks_is_refused():
    source = "define i8 @f(i8 %x) {\n%r = call i8 @llvm.clmul.i8(i8 %x, i8 3)\nret i8 %r\n}"
    with pytest.raises(UnsupportedError, match="LLVM 19 lacks llvm.clmul"):
        adapted(source, 19)


def test_a_feature_is_dropped_only_where_it_is_implied():
    for listed, kept in (("+neon,+v8a", "+neon"), ("+crc32,+sse4.2", "+sse4.2"), ("+crc32",) * 2):
        attributes = {"target-features": listed}
        drop_unnamed_features(attributes, 13)
        assert attributes == {"target-features": kept}


def test_a_constant_address_keeps_its_offset():
    address = "getelementptr ({i8, [3 x i16]}, ptr @a, i32 -1, i32 1, i64 2)"
    text = adapted(f"@a = global i64 0\n@b = global ptr {address}", 13)
    assert "getelementptr (i8, ptr bitcast (i64* @a to ptr), i64 -2)" in text
