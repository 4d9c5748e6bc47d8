"""Opens pages as files, in headless Chromium. No test may cause an error or a request."""

import pytest
from playwright.sync_api import expect, sync_playwright

from dagsim.cli import main
from tests.needs import first_of

expect.set_options(timeout=60_000)  # The default would test the machine's speed.

OFFLINE = """--disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync""".split()


@pytest.fixture(scope="module")
def tab():
    """One serves a whole module, since starting one takes longer than most tests."""
    path = first_of("chromium", "chromium-browser")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=OFFLINE)
        yield browser.new_page(viewport={"width": 1366, "height": 768})
        browser.close()


@pytest.fixture
def browse(tab):
    messages, requests, files = [], set(), set()
    listeners = {
        "console": lambda message: messages.append(message.text),
        "pageerror": lambda error: messages.append(error.stack),
        "request": lambda request: requests.add(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_file(file, place=""):
        files.add(file.as_uri())
        tab.goto(file.as_uri() + place)
        return tab

    yield open_file
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert messages == []
    assert requests == files


@pytest.fixture
def explore(browse, tmp_path):
    def open_page(*words, status=0):
        file = tmp_path / "page.html"
        assert main(["explore", *map(str, words), "--inputs=256", "-o", str(file)]) == status
        return browse(file)

    return open_page
