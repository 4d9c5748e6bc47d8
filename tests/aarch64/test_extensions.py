import re
import subprocess
from pathlib import Path

import pytest

from dagsim.cli import main
from tests.needs import needs

SOURCE = """
define <4 x i32> @f(i32 %sum, i64 %a, <4 x i32> %total) {
  %c = call i32 @llvm.aarch64.crc32cx(i32 %sum, i64 %a)
  %b = zext i32 %c to i64
  %p = call <16 x i8> @llvm.aarch64.neon.pmull64(i64 %a, i64 %b)
  %r = call <4 x i32> @llvm.aarch64.neon.sdot(<4 x i32> %total, <16 x i8> %p, <16 x i8> %p)
  ret <4 x i32> %r
}
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "extensions.ll").write_text(SOURCE)
    return str(path)


@pytest.mark.parametrize(
    ("features", "advice"),
    [
        ("neon", "lacks crc; add --mattr=+crc"),
        ("neon,crc", "lacks aes; add --mattr=+aes"),
        ("avx2", "it needs --mtriple=aarch64"),
    ],
)
def test_a_refusal_says_what_is_missing(file, features, advice, capsys):
    assert main(["compile", file, f"--mattr={features}"]) == 2
    assert advice in capsys.readouterr().err


@needs("llvm-mc-22")
def test_an_assembler_needs_no_flags_and_agrees_on_the_bytes(file, capsys):
    assert main(["compile", file, "--mattr=neon,crc,aes,dotprod", "--show-mc-encoding"]) == 0
    text, command = capsys.readouterr().out, ["llvm-mc-22", "-triple=aarch64", "-show-encoding"]
    bare = re.sub("//.*", "", text)
    done = subprocess.run(command, input=bare, text=True, capture_output=True, check=True)
    assert all(name in text for name in ("crc32cx", "pmull", "sdot"))
    assert re.findall("encoding: (.*)", text) == re.findall("encoding: (.*)", done.stdout)


@needs("llc-22")
@pytest.mark.parametrize(("function", "status"), [("unsigned_dot", 0), ("mask_sums", 1)])
def test_a_dot_product_is_right_unless_its_total_is_wrong(function, status):
    """llc 22 counts the true lanes of a mask as 1, even where they were extended to -1."""
    source = Path(__file__).parents[1] / "codegen" / "kernel_intrinsics.ll"
    flags = ["--mattr=neon,dotprod", "--llc=llc-22", f"--function={function}", "--inputs=64"]
    assert main(["check", str(source), *flags]) == status
