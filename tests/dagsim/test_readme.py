"""The README's transcripts are run, so that they cannot go stale. `...` stands for any lines."""

import re
import shlex
from pathlib import Path

import pytest

from dagsim.cli import main

ROOT = Path(__file__).parents[2]
PAGES = "".join(
    (ROOT / name).read_text() for name in ("README.md", "docs/passes.md", "docs/vectorizer.md")
)
TRANSCRIPTS = re.findall(r"```console\n\$ dagsim (.*)\n([^`]*)```", PAGES)


@pytest.mark.parametrize(("command", "shown"), TRANSCRIPTS, ids=lambda text: text.split()[0])
def test_transcript(command, shown, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    main(shlex.split(command))
    pattern = ".*".join(map(re.escape, shown.split("...\n")))
    assert re.fullmatch(pattern, capsys.readouterr().out, re.DOTALL)


def test_the_python_example_runs(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"```python\n([^`]*)```", Path("docs/commands.md").read_text())[1])
    assert "'verdict': 'pass'" in capsys.readouterr().out
