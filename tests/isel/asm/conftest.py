import pytest

from tests.isel.asm.toolchain import ARCHITECTURES, Toolchain


@pytest.fixture(params=ARCHITECTURES)
def tools(request, tmp_path):
    return Toolchain(request.param, tmp_path)
