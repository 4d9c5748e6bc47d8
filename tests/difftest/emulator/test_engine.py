"""Settings that Unicorn needs, and that no result would reveal."""

import pytest
from unicorn.x86_const import UC_X86_REG_MXCSR

from difftest.emulator.engine import Engine


@pytest.mark.parametrize("architecture", ["x86-64", "aarch64"])
def test_the_translation_buffer_is_small(architecture):
    assert Engine(architecture)._unicorn.ctl_get_tcg_buffer_size() <= 16 << 20


def test_floating_point_exceptions_are_masked():
    assert Engine("x86-64")._unicorn.reg_read(UC_X86_REG_MXCSR) == 0x1F80
