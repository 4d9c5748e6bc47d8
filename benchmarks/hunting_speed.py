"""Measures `fuzz --llc` and `check --llc` against another checkout, in processor time.

The time includes that of llc. Make the other checkout with `git worktree add`.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def timed(checkout: Path, *words: str) -> tuple[float, list[str]]:
    """The seconds that a command takes, and the lines that it prints."""
    before = os.times()
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, "-m", "dagsim", *words, "--json"],
            env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
            cwd=folder,
            capture_output=True,
            text=True,
        )
    after = os.times()
    if not done.stdout:
        sys.exit(f"{checkout}: {done.stderr}")
    seconds = sum(after[2:4]) - sum(before[2:4])
    return seconds, done.stdout.splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the checkout to compare with")
    parser.add_argument("files", type=Path, nargs="*", help=".ll files for check")
    parser.add_argument("--llc", default="llc-22")
    parser.add_argument("--mattr", default="avx2")
    parser.add_argument("--count", type=int, default=2000, help="functions for fuzz; 0 skips it")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    common = [f"--llc={flags.llc}", f"--mattr={flags.mattr}", f"--seed={flags.seed}"]
    files = [str(each.resolve()) for each in flags.files]
    for command in ["fuzz"] * bool(flags.count) + ["check"] * bool(files):
        rates = []
        for checkout in (flags.other, ROOT):
            if command == "fuzz":
                seconds, lines = timed(checkout, command, f"--count={flags.count}", *common)
                count, note = json.loads(lines[-1])["functions"], f"{len(lines) - 1} findings"
            else:
                # A version with no prover has no such flag.
                tests_only = ["--no-prove"] * (checkout / "difftest/prove").is_dir()
                seconds, lines = timed(checkout, command, *files, *tests_only, *common)
                passes = sum(json.loads(line)["verdict"] == "pass" for line in lines)
                count, note = len(lines), f"{passes} pass"
            rates.append(count / seconds)
            print(f"{command:5} {count:6} functions {seconds:7.1f} s  {note:14} {checkout}")
        print(f"{command:5} ratio {rates[1] / rates[0]:.2f}")


if __name__ == "__main__":
    main()
