"""The code for wide lanes grows with their bytes, and not with the work on each."""

import pytest

from dagsim.cli import main


@pytest.mark.parametrize(
    ("type_", "operation", "most"),
    [
        ("<64 x i128>", "udiv T %a, %b", 1000),
        ("<64 x i128>", "srem T %a, splat (i128 1000003)", 1000),
        ("<64 x double>", "frem T %a, %b", 1000),
        ("i512", "urem T %a, %b", 2000),
    ],
)
def test_it_takes_a_loop(type_, operation, most, tmp_path, capsys):
    text = f"define T @f(T %a, T %b) {{\n%r = {operation}\nret T %r\n}}"
    (file := tmp_path / "long.ll").write_text(text.replace("T", type_))
    assert main(["compile", str(file)]) == 0
    assert capsys.readouterr().out.count("\n") < most
    assert main(["check", str(file), "--inputs", "32"]) == 0


def test_the_explorer_copes_with_the_unused_remainder(tmp_path):
    text = "define i72 @f(i72 %a, i72 %b) {\n%r = sdiv i72 %a, %b\nret i72 %r\n}"
    (file := tmp_path / "long.ll").write_text(text)
    assert main(["explore", str(file), "-o", str(tmp_path / "page.html")]) == 0
