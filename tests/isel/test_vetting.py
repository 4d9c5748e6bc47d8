"""What is neither honoured nor harmless is refused with its line, and only where it matters."""

import re
from pathlib import Path

import pytest

import dagsim
from ir import keywords
from isel import vocabulary
from tests.needs import needs

PLAIN = "define i8 @plain(i8 %x) { ret i8 %x }\n"
IN_CODE = {
    'define void @f() "made-up"="1" { ret void }': '"made-up"="1"',
    'define void @f() "frame-pointer"="most" { ret void }': '"frame-pointer"="most"',
    'define void @f() "patchable-function-entry"="2" { ret void }': "patchable",
    "define void @f() safestack { ret void }": "'safestack'",
    "define void @f(ptr nest %p) { ret void }": "'nest'",
    "define coldcc void @f() { ret void }": "coldcc",
    'define void @f() gc "shadow-stack" { ret void }': "garbage collection",
    "define void @f(ptr %g) { call ghccc void %g() ret void }": "ghccc",
    "define void @f(ptr %g) { call cc 11 void %g() ret void }": "cc11",
    "define void @f(ptr %g) { call void %g(ptr swiftself %g) ret void }": "'swiftself'",
    'define void @f() { call void @llvm.trap() "trap-func-name"="g" ret void }': "trap-func-name",
    'declare void @g() "dontcall-error" define void @f() { call void @g() ret void }': "dontcall",
    "define void @f(...) { musttail call void (...) @f(...) ret void }": "forwarding",
}
IN_LINKING = {
    "$f = comdat largest define void @f() comdat { ret void }": "largest",
    'define void @f() partition "p" { ret void }': "partition",
    'define void @f() section "a\\0Ab" { ret void }': "section",
    'define void @f() "probe-stack"="probe" { ret void }': "probe",
    "define void @f() personality ptr @plain { ret void }": "personality",
    "define void @f() !kcfi_type !{i32 1} { ret void }": "!kcfi_type",
    "@v = appending global [1 x i8] [i8 1]": "appending",
    '@v = global i8 1, section ".bss.v"': "only zeros",
    '@v = global i8 1, code_model "large"': "code_model",
    "@v = global i8 1, sanitize_memtag": "sanitize_memtag",
    "@llvm.novel = appending global [1 x i8] [i8 1]": "special global",
    '!0 = !{i32 1, !"Code Model", i32 4} !llvm.module.flags = !{!0}': "Code Model",
    '!0 = !{i32 1, !"novel", i32 1} !llvm.module.flags = !{!0}': "novel",
    '!llvm.dependent-libraries = !{!0} !0 = !{!"m"}': "dependent-libraries",
}


def errors_of(text):
    try:
        return [x.error for x in dagsim.compile_module(dagsim.parse_module(text)).failures]
    except dagsim.InputError as error:
        return [error]


def verdicts_of(text, **options):
    checked = dagsim.check_module(dagsim.parse_module(text), dagsim.Options(**options), inputs=16)
    return {each.verdict.verdict for each in checked}


@pytest.mark.parametrize(("line", "cause"), (IN_CODE | IN_LINKING).items())
def test_a_refusal_names_its_cause_and_line(line, cause):
    [error] = errors_of(PLAIN + line)
    assert isinstance(error, dagsim.UnsupportedError)
    assert cause in error.message and error.location.line == 2


@pytest.mark.parametrize("line", IN_LINKING)
def test_what_only_the_linker_sees_does_not_stop_a_check(line):
    text = PLAIN + line.replace("void @f", "i8 @f").replace("ret void", "ret i8 1")
    assert verdicts_of(text) == {"pass"}


@needs("llc-22")
def test_another_compiler_is_not_held_to_these_lists():
    text = 'define i8 @f(i8 %x) "patchable-function-entry"="2" "made-up" { ret i8 %x }'
    assert verdicts_of(text) == {"unsupported"}
    assert verdicts_of(text, llc="llc-22") == {"pass"}


def test_how_a_callee_is_built_is_not_its_callers_concern():
    assert not errors_of("declare void @g() naked define void @f() { call void @g() ret void }")


def test_a_misplaced_musttail_is_an_error():
    [error] = errors_of("define i8 @f(i8 %x) { %r = musttail call i8 @f(i8 %x) ret i8 %x }")
    assert "followed by a ret" in error.message


def test_a_weak_alias_is_checked_as_its_aliasee():
    text = """
    @other = weak alias i8 (i8), ptr @plain
    @cell = global i8 0
    @twin = weak alias i8, ptr @cell
    define i8 @f(i8 %x) {
      %y = call i8 @other(i8 %x)
      store i8 %y, ptr @twin
      %r = load i8, ptr @cell
      ret i8 %r
    }"""
    assert verdicts_of(PLAIN + text) == {"pass"}


def test_nonlazybind_calls_through_the_offset_table():
    text = "declare void @g() nonlazybind define void @f() { call void @g() ret void }"
    assert "g@GOTPCREL" in dagsim.compile_module(dagsim.parse_module(text)).text


def test_endbr64_is_shown_with_its_own_encoding_and_announced():
    text = PLAIN + '!llvm.module.flags = !{!0} !0 = !{i32 8, !"cf-protection-branch", i32 1}'
    shown = dagsim.compile_module(dagsim.parse_module(text), show_encoding=True).text
    assert "plain:\n\tendbr64 # encoding: [0xf3,0x0f,0x1e,0xfa]" in shown
    assert "0xc0000002, 4, 1, 0" in shown and verdicts_of(text) == {"pass"}


@pytest.mark.parametrize(
    ("body", "levels"),
    [
        ("%p = alloca i64 store i64 1, ptr %p", {"sspreq"}),
        ("%p = alloca i64 store ptr %p, ptr %out", {"sspreq", "sspstrong"}),
        ("%p = alloca {i8, [7 x i8]}", {"sspreq", "sspstrong"}),
        ("%p = alloca i8, i32 8", {"sspreq", "sspstrong", "ssp"}),
    ],
)
def test_which_frames_get_a_canary(body, levels):
    for level in ("sspreq", "sspstrong", "ssp", "nounwind"):
        module = dagsim.parse_module(f"define void @f(ptr %out) {level} {{ {body} ret void }}")
        assert ("__stack_chk_fail" in dagsim.compile_module(module).text) == (level in levels)


def test_the_manual_lists_every_word():
    manual = (Path(__file__).parents[2] / "docs/linking.md").read_text()
    lists = [x for x in vars(vocabulary).values() if isinstance(x, vocabulary.Words)]
    words = {*keywords.ATTRIBUTES, *keywords.LINKAGES, *(x for y in lists for z in y for x in z)}
    assert sorted(words - set(re.findall(r"`([^`\n]+)`", manual))) == []
