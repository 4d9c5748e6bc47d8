"""The code, files and pages that the manual quotes or names are as it says."""

import re
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", ["architecture.md", "passes.md"])
def test_quoted_code_is_in_the_file_that_it_names(page):
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / "docs" / page).read_text())
    assert blocks
    for block in blocks:
        name, code = block.removeprefix("# ").split("\n", 1)
        source = (ROOT / name).read_text()
        assert any(f"\n{textwrap.indent(code, indent)}" in source for indent in ("", "    ")), code


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@each_page
def test_named_paths_exist(page):
    paths = re.findall(r"`(\w+/(?:[\w./-]*(?:\.py|\.ll|/))?)`", prose(page))
    ours = [path for path in paths if (ROOT / path.split("/")[0]).is_dir()]
    assert [path for path in ours if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("target", ["x86", "aarch64"])
def test_each_target_has_the_files_that_a_new_one_is_told_to_have(target):
    names = re.findall(r"`(\w+\.py)`", prose(ROOT / "docs/adding-a-target.md"))
    assert names and [name for name in names if not (ROOT / target / name).exists()] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.*?\]\((docs/.*?)\)", prose(PAGES[0]).partition("## Manual")[2])
    assert sorted(ROOT / name for name in listed) == PAGES[1:]
