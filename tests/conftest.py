from tests.needs import require


def pytest_addoption(parser):
    parser.addoption(
        "--every-form",
        action="store_true",
        help="run the model engine on every form of each x86 instruction, and not on a sample",
    )


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        require(*mark.args)
