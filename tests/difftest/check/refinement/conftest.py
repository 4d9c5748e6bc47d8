import pytest

import dagsim


@pytest.fixture
def judge():
    """`pass`, or what is wrong. A mismatch must repeat on its own input."""

    def run(head, before, after, around="", new_head=None, new_around=None):
        heads, arounds = (head, new_head or head), (around, new_around or around)
        old, new = (
            dagsim.parse_module(f"{outer}\ndefine {first} {{\n{body.replace(';', chr(10))}\n}}")
            for first, outer, body in zip(heads, arounds, (before, after))
        )
        options = dagsim.Options(functions="f")
        [checked] = dagsim.validate_module(old, options, after=new, inputs=1024)
        if (example := checked.verdict.counterexample) is None:
            return f"{checked.verdict.verdict}: {checked.verdict.reason}".removesuffix(": None")
        given = {"buffers": example.buffers, "seed": example.seed, "after": new}
        assert dagsim.run_function(old, example.args, options, **given).mismatch == example.mismatch
        return f"{example.mismatch.kind}: {example.mismatch.reason}"

    return run
