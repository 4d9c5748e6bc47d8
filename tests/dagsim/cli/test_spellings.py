"""Commands as each system writes them, and the names that are offered for wrong ones."""

import pytest

from difftest.llvm.command import split
from ir.suggestions import nearest


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"C:\LLVM\bin\llc.exe -O0", [r"C:\LLVM\bin\llc.exe", "-O0"]),
        (r'"C:\Program Files (x86)\llc.exe" -O0', [r"C:\Program Files (x86)\llc.exe", "-O0"]),
        (r"'C:\a b\llc'", [r"C:\a b\llc"]),
        (r"..\build\22\llc -load=.\_p.dll", [r"..\build\22\llc", r"-load=.\_p.dll"]),
        (r"\\server\share\llc", [r"\\server\share\llc"]),
        (r"C:\\LLVM\\llc", [r"C:\LLVM\llc"]),
        (r"my\ llvm\(2\)/llc -x=\"", ["my llvm(2)/llc", '-x="']),
    ],
)
def test_a_command_is_split_into_words(command, words):
    assert split(command) == words


def test_a_program_with_a_space_needs_no_quotes(tmp_path):
    program = tmp_path / "new llc"
    program.touch(0o755)
    assert split(f"{program} -O0 -x 1") == [str(program), "-O0", "-x", "1"]


def test_a_message_has_the_path_as_it_was_given(cli, file):
    status, _, errors = cli("check", file("define void @f() { ret void }"), r"--llc=C:\no\llc.exe")
    assert status == 2 and r"cannot run C:\no\llc.exe" in errors


@pytest.mark.parametrize(
    ("wrong", "offered"),
    [("fam", "fma"), ("SSE41", "sse4.1"), ("avx512", "avx512f"), ("haswel", "haswell")]
    + [(name, None) for name in ("a", "banana", "sve", "whatever", "")],
)
def test_only_what_is_near_is_offered(wrong, offered):
    known = ["fma", "fma4", "sse4.1", "sse4.2", "avx", "avx2", "avx512f", "avx512bw", "haswell"]
    assert nearest(wrong, known) == (f"; did you mean '{offered}'?" if offered else "")


@pytest.mark.parametrize(
    ("flag", "offered"),
    [
        ("-stop-after=finalize-isel", None),
        ("-print-after-all", None),
        ("-disable-lsr", None),
        ("-mtune=generic", None),
        ("--mcpu=m68020", None),
        ("--function=nothing", None),
        ("-mtripel=aarch64", "--mtriple"),
        ("-verify-machineinstr", "-verify-machineinstrs"),
    ],
)
def test_what_a_wrong_flag_is_offered(cli, file, flag, offered):
    status, _, errors = cli("compile", file("define void @mean() { ret void }"), flag)
    assert status == 2
    assert f"did you mean '{offered}'" in errors if offered else "did you mean" not in errors
