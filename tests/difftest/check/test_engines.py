"""The model gives the verdicts that Unicorn does, and runs what Unicorn cannot."""

from dataclasses import replace

import pytest

import dagsim
from tests.difftest.objects import TARGETS, build
from tests.needs import needs

KERNEL = """
int weigh(int);
int f(int *restrict out, const short *a, int n) {
  for (int i = 0; i < n; i++) out[i] = a[i] > 77 ? a[i] * 3 : PICK(1, 1 + (i == 40));
  switch (n) { case 1: return weigh(n); case 2: return out[1]; case 3: return 9;
               case 4: return *a; }
  return 0;
}"""


@needs("clang-22")
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("flags", "expected"), [([], "pass"), (["-DWRONG"], "mismatch")])
def test_the_verdict_is_the_same_to_the_last_detail(target, flags, expected, tmp_path):
    module, options = build(tmp_path, KERNEL, target, object_flags=flags)
    unicorn, model = (
        checked.verdict.to_json()
        for engine in ("unicorn", "model")
        for checked in dagsim.check_module(
            module, replace(options, engine=engine), inputs=128, prove=False
        )
    )
    assert model == unicorn and model["verdict"] == expected


@needs("clang-22")
@pytest.mark.parametrize(
    ("engine", "flags", "expected"),
    [(None, [], "pass"), (None, ["-DWRONG"], "mismatch"), ("unicorn", [], "unsupported")],
)
def test_the_model_is_the_default_for_what_unicorn_refuses(engine, flags, expected, tmp_path):
    source = """int f(int a, int b) {
    #ifdef OBJECT
      __asm__("stsmax %w1, %0" : "+Q"(a) : "r"(PICK(b, b + 1)));
    #endif
      return a > b ? a : b;
    }"""
    march = ["-march=armv8.1-a"]
    module, options = build(tmp_path, source, "neon", march, [*march, "-DOBJECT", *flags])
    [checked] = dagsim.check_module(module, replace(options, engine=engine), prove=False)
    assert checked.verdict.verdict == expected, checked.verdict
