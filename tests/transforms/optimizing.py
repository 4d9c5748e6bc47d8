"""Runs passes on text."""

import subprocess
from pathlib import Path

import dagsim
from ir.printer import format_instruction

EXAMPLES = Path(__file__).parents[2] / "examples"


def optimize(text, passes, inputs=512, **options):
    """Fails unless every function is run, and is refined."""
    module, chosen = dagsim.parse_module(text), dagsim.Options(passes=passes, **options)
    output = dagsim.optimize_module(module, chosen, verify=True, inputs=inputs)
    assert not output.failures
    assert [each for each in output.verified if each.verdict.verdict != "pass"] == []
    return output.text


def lines_of(text, name="f"):
    blocks = dagsim.parse_module(text).functions[name].blocks
    return [format_instruction(each) for block in blocks for each in block.instructions]


def llvm_opt(text, passes="verify"):
    command = ["opt-22", "-S", f"-passes={passes}"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout
