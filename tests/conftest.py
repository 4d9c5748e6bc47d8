from tests.needs import require


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        require(*mark.args)
