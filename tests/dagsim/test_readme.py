"""The transcripts in the README and the manual are run, so that they cannot go stale.

`...` stands for any text. The line numbers of dagsim's own files may drift.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from dagsim.cli import main
from tests.needs import require

ROOT = Path(__file__).parents[2]
TUTORIAL = "docs/tutorial.md"
PAGES = sorted(
    {"README.md", *(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))} - {TUTORIAL}
)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def commands(block):
    """Each with what it is shown to print."""
    return [part.split("\n", 1) for part in re.split(r"(?m)^\$ dagsim ", block)[1:]]


def assert_matches(shown, printed):
    shown, printed = (re.sub(r"\.py:\d+", ".py", text).rstrip() for text in (shown, printed))
    pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n|\.\.\.", shown)))
    assert re.fullmatch(pattern, printed, re.DOTALL), printed


def require_llc(command):
    require(*re.findall(r"--opt '?([\w-]+)", command))
    require(*re.findall(r"--llc (\S+)", command))
    require(*["llvm-mc-22", "llvm-mca-22"] * ("--asm" in command))
    require(*(f"{x}-{n}" for n in re.findall(r"--llvm (\d+)", command) for x in ("llc", "opt")))


TRANSCRIPTS = [
    pair
    for page in PAGES
    for language, block in blocks(page)
    if language == "console"
    for pair in commands(block)
]


@pytest.mark.parametrize(
    ("command", "shown"), TRANSCRIPTS, ids=[x.split()[0] for x, _ in TRANSCRIPTS]
)
def test_transcript(command, shown, capsys, monkeypatch, tmp_path):
    require_llc(command)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    main(shlex.split(command))
    captured = capsys.readouterr()
    assert_matches(shown, captured.out or captured.err)


@pytest.mark.parametrize(
    "command", re.findall(r"^\| `dagsim (\w+ FILE[^`]*)`", (ROOT / "README.md").read_text(), re.M)
)
def test_the_table_of_commands(command, monkeypatch, tmp_path):
    require_llc(command)
    (tmp_path / "FILE").write_text("define i32 @f(i32 %x) {\n  ret i32 %x\n}\n")
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(command)) == 0


def test_the_tutorial(tmp_path):
    """In a copy of the checkout. Each Python block is the last thing in the file that it names."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for name in [*settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"], "examples"]:
        shutil.copytree(ROOT / name, tmp_path / name)
    for language, block in blocks(TUTORIAL):
        if language == "python":
            file = block.split()[1]
            (tmp_path / file).write_text(f"{(ROOT / file).read_text()}\n\n{block}")
        elif language == "llvm":
            assert block in (ROOT / "examples/average.ll").read_text()
        for command, shown in commands(block):
            words = [sys.executable, "-m", "dagsim", *shlex.split(command)]
            environment = os.environ | {"PYTHONPATH": str(tmp_path)}
            done = subprocess.run(
                words, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert_matches(shown, done.stdout + done.stderr)
    assert "average-of-sum" in (tmp_path / "average.html").read_text()


def test_the_python_example_runs(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(dict(blocks("docs/commands.md"))["python"])
    assert "'verdict': 'pass'" in capsys.readouterr().out
