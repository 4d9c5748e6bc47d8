"""Opens pages as files, in headless Chromium. No test may cause an error or a request."""

import pytest
from playwright.sync_api import expect, sync_playwright

from dagsim.cli import main
from tests.needs import first_of

expect.set_options(timeout=60_000)  # The default would test the machine's speed.

OFFLINE = """--disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync""".split()


@pytest.fixture(scope="module")
def browser():
    path = first_of("chromium", "chromium-browser")
    with sync_playwright() as driver:
        yield (launched := driver.chromium.launch(executable_path=path, args=OFFLINE))
        launched.close()


@pytest.fixture
def browse(browser):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    messages, requests, files = [], set(), set()
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error.stack))
    page.on("request", lambda request: requests.add(request.url))

    def open_file(file, place=""):
        files.add(file.as_uri())
        page.goto(file.as_uri() + place)
        return page

    yield open_file
    page.close()
    assert messages == []
    assert requests == files


@pytest.fixture
def explore(browse, tmp_path):
    def open_page(*words, status=0):
        file = tmp_path / "page.html"
        assert main(["explore", *map(str, words), "--inputs=256", "-o", str(file)]) == status
        return browse(file)

    return open_page
