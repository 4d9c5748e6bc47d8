"""Finding things on the explorer page."""

from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples"


def column(page, title):
    return page.locator(f'.column[data-title="{title}"]')


def marked(page, title):
    return column(page, title).locator(".marked")
