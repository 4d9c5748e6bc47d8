"""What a test needs installed. Without it the test is skipped, or in CI, fails."""

import os
import platform
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

STRICT = "DAGSIM_TESTS_NEED_ALL"
SIMDE = "/usr/include/simde/x86/xop.h"

needs = pytest.mark.needs
"""`require`, as a mark for a test, a module or a parameter."""


def lacks(what):
    if os.environ.get(STRICT):
        pytest.fail(f"needs {what}, and {STRICT} is set", pytrace=False)
    pytest.skip(f"needs {what}")


def require(*names):
    """Each is a program on the path, or the absolute path of a file."""
    if missing := [name for name in names if not _is_installed(name)]:
        lacks(", ".join(missing))


def first_of(*programs):
    """The path of the first that is installed."""
    return next(filter(None, map(shutil.which, programs)), None) or lacks(" or ".join(programs))


def require_keystone():
    if find_spec("keystone") is None:
        if platform.machine() not in ("x86_64", "AMD64"):
            pytest.skip("Keystone has no wheel for this processor")
        lacks("Keystone")


def _is_installed(name):
    return Path(name).exists() if Path(name).is_absolute() else shutil.which(name)
