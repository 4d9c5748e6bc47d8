"""IR with what Markdown, mail, browsers and terminals put around it."""

import re
import subprocess

import pytest

from ir.errors import InputError
from ir.parser import parse_module
from ir.printer import print_module
from tests.needs import require

IR = """target triple = "x86_64-unknown-linux-gnu"
@text = constant [5 x i8] c"a\xa0>`"

define <2 x i32> @"f\xa0g"(<2 x i32> %v) {
  br label %1

1:
  %r = add <2 x i32> %v, <i32 -1, i32 2>
  ret <2 x i32> %r
}
"""
ONE = "define i8 @one() {\n  ret i8 1\n}\n"
TWO = "define i8 @two() {\n  ret i8 2\n}\n"


def margin(text, form):
    return "".join(form.format(n) + line for n, line in enumerate(text.splitlines(True), 8))


FORMS = {
    "fence": lambda ir: f"```llvm\n{ir}```\n",
    "bare fence": lambda ir: f"```\n{ir}```",
    "tildes": lambda ir: f"~~~~ ll title=a.ll\n{ir}~~~~\n",
    "half a fence": lambda ir: f"{ir}```\nThanks!\n",
    "list item": lambda ir: "1. Save this:\n" + margin(f"```ll\n{ir}```\n", "   "),
    "bug report": lambda ir: (
        f"It's \"wrong; we define it so:\n```c\nint f();\n```\n<details>\n\n```\n{ir}```\n"
        "</details>\n@someone, see\n```console\n$ llc a.ll\nf:\n  retq\n```\n"
    ),
    "no-break spaces": lambda ir: ir.replace("  ", "\xa0 ").replace("i32 ", "i32\xa0"),
    "other spaces": lambda ir: ir.replace("  ", "\u2003\u200b").replace("}\n", "}\ufeff\n"),
    "typography": lambda ir: re.sub('"(x86.*)"', r"“\1”", ir).replace("-1", "\u22121"),
    "quotation": lambda ir: f"On Monday, you wrote:\n{margin(ir, '> ')}\nI see it too.\n",
    "quoted twice": lambda ir: margin(ir, "> >\xa0"),
    "quoted fence": lambda ir: margin(f"Try:\n```\n{ir}```\n", ">"),
    "line numbers": lambda ir: margin(ir, "{:6}\t"),
    "grep -n": lambda ir: margin(ir, "{}:"),
    "prompt": lambda ir: f"$ cat a.ll\n{ir}me@box:~/x$ llc a.ll\n",
    "banner": lambda ir: f"*** IR Dump After InstCombinePass on f ***\n{ir}",
    "old banner": lambda ir: f"warning: x\n*** IR Dump Before Module Verifier (verify) ***:\n{ir}",
    "unchanged": lambda ir: (
        f"*** IR Dump At Start ***\n{ir}*** IR Pass PassManager<Function> on f ignored ***\n"
        "*** IR Dump After SROAPass on f omitted because no change ***\n"
    ),
    "explorer": lambda ir: f"# Compilation provided by Compiler Explorer\n{ir}Compiler returned: 0",
}


@pytest.mark.parametrize("form", FORMS)
def test_the_module_is_the_same(form):
    module = parse_module(FORMS[form](IR))
    assert print_module(module) == print_module(parse_module(IR))
    assert list(module.functions) == ["f\xa0g"] and r'c"a\C2\A0>`"' in print_module(module)


@pytest.mark.parametrize("form", FORMS)
def test_an_error_has_its_place_in_the_file(form):
    text = FORMS[form](IR.replace("%v,", "%absent,"))
    [function] = parse_module(text).functions.values()
    _, line, column, _ = function.error.location
    assert text.split("\n")[line - 1][column - 1 :].startswith("%absent")


@pytest.mark.parametrize(
    "text",
    [
        f"```\n{ONE}```\nand\n```\n{TWO}```",
        f"*** IR Dump After P on one ***\n{ONE}; *** IR Dump After P on two ***\n{TWO}",
        "`define i8 @one() { ret i8 1 }`\n```define i8 @two() { ret i8 2 }```",
        f"/*\n```\n*/\n{ONE}; ```\n{TWO}",
    ],
)
def test_pieces_make_one_module(text):
    functions = parse_module(text).functions
    assert {name: each.error for name, each in functions.items()} == {"one": None, "two": None}


def test_colours_go_unless_they_are_data():
    coloured = re.sub(r"\w+", "\x1b[1;34m\\g<0>\x1b[0m", IR)
    assert print_module(parse_module(coloured)) == print_module(parse_module(IR))
    assert r'c"\1B[0m"' in print_module(parse_module('@s = constant [4 x i8] c"\x1b[0m"'))


def test_a_line_of_ir_may_start_like_a_margin():
    text = "define <1 x i8> @f() {\n  ret <1 x i8> <i8\n7\n>\n}"
    assert "7" in print_module(parse_module(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"*** IR Dump Before P ***\n{ONE}*** IR Dump After P ***\n{ONE}", ":6:11: @one .* dump"),
        (f"; *** IR Dump Before P ***\n{ONE}; *** IR Dump After P ***\n{ONE}", "than one dump"),
        (f"```\n{ONE}```\nbecomes\n```\n{ONE}```", "more than one code block"),
        ("# *** IR Dump After P ***:\n# Machine code for function f: IsSSA\n", "machine IR"),
        ("*** IR Dump After LICMPass on loop ***\n\n; Preheader:\na:\n", "-print-module-scope"),
        ("```c\nint f();\n```", "no LLVM IR"),
        (f"```llvm\ndefin i8 @f()\n```\n```\n{ONE}```", ":2:1: expected LLVM IR"),
        ("define i8 @square(int)(i32 %n) {\n}", ":1:11: .*Demangle identifiers"),
        ("define i8 @example::square(i32 %n) {\n}", "Demangle identifiers"),
    ],
)
def test_what_cannot_be_read_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_module(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32"])
def test_each_form_of_unicode(encoding):
    assert print_module(parse_module(IR.encode(encoding))) == print_module(parse_module(IR))


def test_a_byte_that_is_not_utf8_is_kept():
    module = parse_module(b'; caf\xe9\n@s = constant [3 x i8] c"\xe9\xc3\xa9"\n')
    assert r'c"\E9\C3\A9"' in print_module(module)
    assert module.outline == ['@s = constant [3 x i8] c"\\E9é"']


@pytest.mark.parametrize("version", [14, 22])
def test_what_opt_dumps(version):
    require(opt := f"opt-{version}")
    flags = ["-passes=instcombine", "-print-after=instcombine", "-disable-output"]
    dump = subprocess.run([opt, *flags], input=(ONE + TWO).encode(), capture_output=True).stderr
    assert b"IR Dump" in dump and list(parse_module(dump).functions) == ["one", "two"]
