"""The explorer page: what goes into it, and the files that it is made of."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from dagsim.cli.common.messages import printable
from dagsim.driver.compiler import Output
from dagsim.render.explorer.describe import Json, describe_function
from dagsim.render.explorer.study import Given, study

__all__ = ["Given", "Page", "describe_function", "render", "study"]

_SCRIPTS = ("model.js", "layout.js", "lanes.js", "columns.js", "dock.js", "page.js")


@dataclass(frozen=True)
class Page(Output):
    mismatches: tuple[str, ...]
    """The names of the functions whose code is wrong."""


def render(file: str, functions: Sequence[Json]) -> str:
    def read(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    data = json.dumps(functions, separators=(",", ":"))
    parts = {
        "title": html.escape(printable(file)),
        "style": read("page.css"),
        # With no `<` left, no name can end the element that holds it.
        "data": data.replace("<", "\\u003c"),
        "script": "\n".join(map(read, _SCRIPTS)),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], read("page.html"))
