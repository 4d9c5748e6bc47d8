import json

import pytest

from dagsim.cli import main


@pytest.fixture
def cli(capsys):
    def run(*words):
        status = main([str(word) for word in words])
        return (status, *capsys.readouterr())

    return run


@pytest.fixture
def file(tmp_path):
    def write(contents, name="in.ll"):
        (tmp_path / name).write_bytes(
            contents if isinstance(contents, bytes) else contents.encode()
        )
        return tmp_path / name

    return write


@pytest.fixture
def check(cli, file):
    """The exit status, and then each verdict."""

    def run(text, *flags):
        status, output, _ = cli("check", file(text), "--json", "--inputs=128", *flags)
        return status, *map(json.loads, output.splitlines())

    return run
