"""Takes away what Markdown, mail, a browser or a terminal put around IR.

All that goes is replaced by spaces, so lines and columns stay those of the file. Only colour
codes are cut out, as they take no room on a screen. Nothing here matches valid IR.

The patterns that a plain file never needs are left as text, to be compiled on first use.
"""

from __future__ import annotations

import re

from ir.errors import InputError, Location

_SPACES = "[\xa0\udca0\u1680\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]"
"""Those of no width are among them, and so is Latin-1's no-break space."""
_DASHES = "[\u2010\u2011\u2013\u2212]"
_PIECE = r'("[^"\n]*"?|;.*)|[“”„]([^“”"\n]*)[“”"]|[^\x00-\x7f]'
"""A string or a comment; a string in curly quotes; any other character that is not ASCII."""
_COLOUR = r"\x1b\[[\d;]*[mK]"
_CODE_SPAN = r"(?m)^[ \t]*`+(?=define )|(?<=\})`+(?=[ \t]*$)"

_ITEM = r"""(?: de(?:fine|clare)\ [^@\n]*@[^\n(]*\( | target\ \w+\ *= | source_filename\ *=
    | module\ asm\ " | attributes\ \# | [@!$^](?:[-\w$.]+|"[^"\n]*")\ *= | %\S+\ =\ type\b )"""
"""How something at the top level of a file begins."""
_HAS_ITEM = re.compile(rf"(?mx)^[ \t]*{_ITEM}")
_MARGINS = (r"[ \t]*>(?:[ \t]*>)*", r"[ \t]*\d+(?:[ \t]*[:|]|(?=[ \t]|$))")
"""A quotation, and the numbers of lines."""
_PROMPT = re.compile(r"(?m)^(?:[\w.-]+@[\w.-]+:\S*)?[$%] [a-z./].*")

_FENCE = r"(?:`{3,}|~{3,})[ \t]*(?P<language>[^\s`]*+)[^`\n]*"
_BANNER = r"(?:[;#] )?(?P<banner>\*\*\* IR (?:Dump|Pass|Deleted) .*\*\*\*).*"
_DIVIDER = rf"(?m)^[ \t]*(?:{_FENCE}|{_BANNER})$"
_LANGUAGES = ("llvm", "ll", "llvm-ir", "ir")
_DEFINITION = r'(?m)^[ \t]*define [^@\n]*(@(?:[-\w$.]+|"[^"\n]*"))\('
_MACHINE_CODE = r"(?m)^[ \t]*# Machine code for function"
_LOOP = r"\A\s*; (?:Preheader|Loop):"

_EXPLORER_NOTE = re.compile(r"(?m)^(?:# Compilation provided by .*|Compiler returned: -?\d+)")
_DEMANGLED = re.compile(
    r"(?m)^[ \t]*de(?:fine|clare) [^@;\n]*(@[\w.$]+(?:::|<[^\n(]*>\(|\([^\n()\"]*\)\())"
)


def unwrapped(text: str, file: str) -> str:
    if "\x1b" in text and re.search(r'(?m)^[^";\n]*\x1b', text):  # Not just within a string.
        text = re.sub(_COLOUR, "", text)
    text = in_ascii(text)
    for margin in _MARGINS:
        text = _without_margin(text, margin)
    if "`" in text:
        text = re.sub(_CODE_SPAN, lambda found: found[0].replace("`", " "), text)
    for note in (_PROMPT, _EXPLORER_NOTE):
        text = note.sub(lambda found: blank(found[0]), text)
    text = _only_ir(text, file)
    if name := _DEMANGLED.search(text):
        message = "this name is demangled; in Compiler Explorer, turn off 'Demangle identifiers'"
        raise _error(message, text, name.start(1), file)
    return text


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def in_ascii(text: str) -> str:
    """With plain spaces, dashes and quotes, except within strings and comments."""
    return text if text.isascii() else re.sub(_PIECE, _in_ascii, text)


def _in_ascii(piece: re.Match[str]) -> str:
    if piece[2] is not None:
        return f'"{piece[2]}"'
    return piece[1] or re.sub(_DASHES, "-", re.sub(_SPACES, " ", piece[0]))


def _without_margin(text: str, margin: str) -> str:
    """If the IR has this at the start of its lines. The paragraphs around it are a letter."""
    if _HAS_ITEM.search(text) or not re.search(rf"(?mx)^{margin}[ \t]*{_ITEM}", text):
        return text
    marked = re.compile(f"(?m)^({margin})(.*)")
    first, *_, last = [*marked.finditer(text)] * 2
    # A line that was wrapped has no margin.
    stop = last.end() + len(text[last.end() :].partition("\n\n")[0])
    inside = marked.sub(lambda line: blank(line[1]) + line[2], text[first.start() : stop])
    return blank(text[: first.start()]) + inside


def _only_ir(text: str, file: str) -> str:
    """Fences and banners divide the text. A part with no IR is prose, or in another language."""
    dividers = list(re.finditer(_DIVIDER, text)) if re.search(r"```|~~~|\*\*\* IR ", text) else []
    if not dividers:
        return text
    starts = [0, *(each.end() for each in dividers)]
    stops = [*(each.start() for each in dividers), len(text)]
    pieces, defined = list[str](), dict[str, int]()
    for divider, start, stop in zip([None, *dividers], starts, stops):
        part = text[start:stop]
        language, banner = divider.group("language", "banner") if divider else (None, None)
        is_loop = re.match(_LOOP, part)
        if divider and banner and (is_loop or re.search(_MACHINE_CODE, part)):
            what = "one loop; -print-module-scope gives all" if is_loop else "machine IR"
            raise _error(f"this is a dump of {what}", text, divider.start("banner"), file)
        is_ir = (language or "").lower() in _LANGUAGES or _HAS_ITEM.search(part)
        pieces += [blank(divider[0]) if divider else "", part if is_ir else blank(part)]
        for name in re.compile(_DEFINITION).finditer(text, start, stop):
            if defined.setdefault(name[1], start) != start:
                kind = "dump" if banner else "code block"
                message = f"{name[1]} is in more than one {kind}; keep only the one that you mean"
                raise _error(message, text, name.start(1), file)
    if not (kept := "".join(pieces)).strip():
        raise _error("there is no LLVM IR here", text, dividers[0].start(), file)
    return kept


def _error(message: str, text: str, offset: int, file: str) -> InputError:
    start = text.rfind("\n", 0, offset) + 1
    line = text[start:].partition("\n")[0]
    place = Location(file, text.count("\n", 0, start) + 1, offset - start + 1, line)
    return InputError(message, place)
