"""Joins the descriptions, the style and the scripts into one file."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Sequence
from importlib.resources import files

from dagsim.escaping import printable
from dagsim.render.explorer.describe import describe_function
from dagsim.render.explorer.study import Study

_SCRIPTS = """elements column dag/model dag/layout dag/lanes dag/columns dag/dock dag/view
    trace/model trace/columns trace/dock trace/view page""".split()


def render_page(file: str, studies: Sequence[Study]) -> str:
    def read(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    data = json.dumps([describe_function(each) for each in studies], separators=(",", ":"))
    parts = {
        "title": html.escape(printable(file)),
        "style": read("page.css"),
        # With no `<` left, no name can end the element that holds it.
        "data": data.replace("<", "\\u003c"),
        "script": "\n".join(read(f"scripts/{name}.js") for name in _SCRIPTS),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], read("page.html"))
