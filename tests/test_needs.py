"""A missing program skips a test, unless the run is strict. Other skips stay skips."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.needs import STRICT

SAMPLE = """
import sys
import pytest
from tests.needs import needs, require

@needs(sys.executable)
def test_present(): pass

@needs(sys.executable, "no-such-program")
def test_marked(): pass

def test_required(): require("/no/such/header.h")

@needs("no-such-program")
@pytest.mark.skipif(True, reason="the processor lacks XOP")
def test_for_another_processor(): pass
"""


@pytest.mark.parametrize(
    ("strict", "summary"),
    [("", "1 passed, 3 skipped"), ("1", "1 failed, 1 passed, 1 skipped, 1 error")],
)
def test_strictness(strict, summary, tmp_path):
    (tmp_path / "test_sample.py").write_text(SAMPLE)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.conftest", "-c", "pyproject.toml", tmp_path],
        cwd=Path(__file__).parents[1],
        env=os.environ | {STRICT: strict},
        capture_output=True,
        text=True,
    )
    assert f" {summary} in " in done.stdout
    assert done.returncode == bool(strict)
