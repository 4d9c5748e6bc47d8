"""The names that `dagsim` makes public."""

import dagsim


def test_every_public_name_is_there():
    assert all(callable(getattr(dagsim, name)) for name in dagsim.__all__)
    assert set(dagsim.__all__) <= set(dir(dagsim))
    assert not hasattr(dagsim, "compile_modules")
