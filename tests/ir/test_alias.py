import random
import re
import subprocess

import pytest

from ir.alias import declared_scopes, is_immutable, scopes, type_tag, types_may_alias
from ir.parser import parse_module
from tests.needs import needs

TYPES = """
!0 = !{!"C"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = !{!"int", !{!"another language"}, i64 0}
!6 = !{!"circular", !6, i64 0}
!7 = !{!"short", !1}
"""
INT, FLOAT, CHAR = (f"!{{!{n}, !{n}, i64 0}}" for n in (2, 3, 1))
FIRST, SECOND = (f"!{{!4, !2, i64 {offset}}}" for offset in (0, 4))


def source(tags, nodes):
    pointers = ", ".join(f"ptr %p{n}" for n in range(len(tags)))
    body = "".join(f"  store i8 {n}, ptr %p{n}, !tbaa {tag}\n" for n, tag in enumerate(tags))
    return f"define void @f({pointers}) {{\n{body}  ret void\n}}\n{nodes}"


def instructions(text):
    return parse_module(text).functions["f"].blocks[0].instructions[:-1]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (INT, FLOAT, False),
        (INT, CHAR, True),
        ("!{!7, !7, i64 0}", "!7", True),
        (FLOAT, "!7", False),
        ("!7", '!{!"short", !1, i64 1}', True),
        (FIRST, SECOND, False),
        (SECOND, INT, True),
        (SECOND, FLOAT, False),
        (FLOAT, "!{!5, !5, i64 0}", True),
        (FLOAT, "!{!6, !6, i64 0}", True),
        (FLOAT, "!{i64 0}", True),
    ],
)
def test_types(a, b, expected):
    first, second = map(type_tag, instructions(source([a, b], TYPES)))
    assert types_may_alias(first, second) == types_may_alias(second, first) == expected


def test_constant_memory():
    text = source([INT, "!{!2, !2, i64 0, i64 1}", '!{!"short", !1, i64 1}'], TYPES)
    text = text.replace("  ret", "%x = load i8, ptr %p0, !invariant.load !{} ret")
    assert list(map(is_immutable, instructions(text))) == [False, True, True, True]


def test_scopes():
    declaration, store = instructions("""
        define void @f(ptr %p) {
          call void @llvm.experimental.noalias.scope.decl(metadata !{!1})
          store i8 0, ptr %p, !alias.scope !{!1}, !noalias !{!2, !3}
          ret void
        }
        !0 = distinct !{!0}
        !1 = distinct !{!1, !0}
        !2 = distinct !{!2, !0}
        !3 = !{!"named", !{!"elsewhere"}}
    """)
    [own] = declared_scopes(declaration)
    assert scopes(store, "alias.scope") == {own} and not declared_scopes(store)
    others = scopes(store, "noalias")
    assert own not in others
    assert sorted(other.domain == own.domain for other in others) == [False, True]


def random_tags(rng, is_sized):
    """Every access to a scalar within some nested structs, over two trees of scalar types."""
    nodes, sizes = ['!{!"one"}', '!{!"two"}'], {}
    paths = {}
    for n in range(2, 8):
        parent = rng.choice([0, *range(n)])
        older, newer = f'!"s{n}", !{parent}, i64 0', f'!{parent}, i64 4, !"s{n}"'
        nodes.append(f"!{{{newer if is_sized else older}}}")
        paths[n], sizes[n] = [(n, 0)], 4
    for n in range(8, 12):
        fields, inside, size = "", [(n, 0)] * is_sized, 0
        for member in rng.choices(list(paths), k=rng.randint(1, 3)):
            fields += f", !{member}, i64 {size}" + f", i64 {sizes[member]}" * is_sized
            inside += [(accessed, size + offset) for accessed, offset in paths[member]]
            size += sizes[member]
        nodes.append(f'!{{{f"!2, i64 {size}, " * is_sized}!"t{n}"{fields}}}')
        paths[n], sizes[n] = inside, size
    tags = [
        f"!{{!{base}, !{accessed}, i64 {offset}{f', i64 {sizes[accessed]}' * is_sized}}}"
        for base in paths
        for accessed, offset in paths[base]
    ]
    tags += [] if is_sized else ["!3", "!6"]
    return tags, "".join(f"!{n} = {node}\n" for n, node in enumerate(nodes))


@needs("opt-22")
@pytest.mark.parametrize("is_sized", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_llvm_gives_the_same_answers(seed, is_sized):
    text = source(*random_tags(random.Random(seed), is_sized))
    flags = "-passes=aa-eval -aa-pipeline=tbaa -evaluate-aa-metadata -print-all-alias-modref-info"
    done = subprocess.run(
        ["opt-22", "-disable-output", *flags.split()], input=text, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    answers = re.findall(r"(No|May)Alias: +store i8 \S+ ptr %p(\d+).*<->.*%p(\d+)", done.stderr)
    tags = list(map(type_tag, instructions(text)))
    assert len(answers) == len(tags) * (len(tags) - 1) // 2
    for answer, a, b in answers:
        assert types_may_alias(tags[int(a)], tags[int(b)]) == (answer == "May"), (a, b)
