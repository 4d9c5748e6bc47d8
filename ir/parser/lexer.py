"""Bytes to tokens, and a cursor over them. A token is its own text; the end is the empty one."""

from __future__ import annotations

import json
import re
from bisect import bisect_right

from ir.errors import InputError, Location, UnsupportedError
from ir.limits import MAX_FILE_BYTES, MAX_NESTING
from ir.parser.pasted import blank, unwrapped

_TOKEN = re.compile(
    r'[%@$!c]?"[^"]*":?|[%@!#^+]?[-\w$.\\]+(?:(?<=[eEpP])\+\d+)?:?|;.*|\S', re.ASCII
)
_BLOCK_COMMENT = re.compile(r'"[^"\n]*"|;[^\n]*|(/\*.*?(?:\*/|\Z))', re.DOTALL)
_CODE = re.compile(r'^(?:[^";]+|"[^"]*"?)*')
_ESCAPE = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_BITCODE = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def decode(source: str | bytes, file: str, kind: str = "textual LLVM IR") -> str:
    """The text of a file, with plain line ends."""
    if len(source) > MAX_FILE_BYTES:
        raise InputError(f"{file} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    data = source.encode("utf-8", "replace") if isinstance(source, str) else source
    if data.startswith(_BITCODE):
        raise InputError(f"{file} is LLVM bitcode; turn it into textual IR with llvm-dis")
    try:
        # JSON tells the forms of Unicode apart as any text that starts in ASCII can. A byte that
        # is not UTF-8 is carried along, since a string may hold it.
        text = data.decode(json.detect_encoding(data), "surrogateescape")
    except UnicodeDecodeError:
        raise InputError(f"{file} is a binary file, or damaged UTF-16") from None
    if "\0" in text or text.startswith("\x7fELF"):
        raise InputError(f"{file} is a binary file, not {kind}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _escaped(text: str) -> str:
    """With IR's spelling for each byte that is not UTF-8, so that it can be written again."""
    return _RAW_BYTE.sub(lambda byte: f"\\{ord(byte[0]) & 0xFF:02X}", text)


def string_bytes(token: str) -> bytes:
    """What stands between a token's quotes, with escapes undone."""
    body = token[token.index('"') + 1 : token.rindex('"')].encode()
    return _ESCAPE.sub(lambda m: b"\\" if m[1] == b"\\" else bytes([int(m[1], 16)]), body)


def name_of(token: str) -> str:
    """The name in `%x`, `@"x y"`, `"x"` or the label `x:`."""
    if '"' in token:
        return _RAW_BYTE.sub(_as_letter, string_bytes(token).decode(errors="surrogateescape"))
    return token[:-1] if token[-1] == ":" else token[1:]


def _as_letter(byte: re.Match[str]) -> str:
    return chr(ord(byte[0]) & 0xFF)


def is_name(token: str, sigil: str) -> bool:
    return len(token) > 1 and token[0] == sigil and token[-1] != ":"


def is_string(token: str) -> bool:
    return is_name(token, '"')


def _blank_comment(match: re.Match[str]) -> str:
    return blank(match[0]) if match[1] else match[0]


class Cursor:
    """Columns are worked out only when asked for, which keeps lexing to one call for each line."""

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.tokens: list[str] = []
        self.position = 0
        self._depth = 0
        if "/*" in text:
            text = _BLOCK_COMMENT.sub(_blank_comment, text)
        self._lines = unwrapped(text, file).rstrip().split("\n")
        self._first_tokens: list[int] = []
        self._columns: dict[int, list[int]] = {}
        for line in self._lines:
            self._first_tokens.append(len(self.tokens))
            found = _TOKEN.findall(line)
            if found and found[-1][0] == ";":
                found.pop()
            self.tokens += found if line.isascii() else map(_escaped, found)
        self._end = len(self.tokens)
        self.tokens += [""] * 4

    def location(self, position: int | None = None) -> Location:
        position = self.position if position is None else position
        if position >= self._end:
            return Location(self.file, len(self._lines), len(self._lines[-1]) + 1, self._lines[-1])
        row = bisect_right(self._first_tokens, position) - 1
        line, index = self._lines[row], position - self._first_tokens[row]
        if index == 0 and line.isascii():
            return Location(self.file, row + 1, line.index(self.tokens[position]) + 1, line)
        if row not in self._columns:
            self._columns[row] = [match.start() + 1 for match in _TOKEN.finditer(line)]
        return Location(self.file, row + 1, self._columns[row][index], line)

    def text(self, start: int, end: int) -> str:
        """These tokens as they were written, but for comments."""
        if end - start <= 1:
            return "".join(self.tokens[start:end])
        first, last = self.location(start), self.location(end - 1)
        lines = self._lines[first.line - 1 : last.line]
        lines[-1] = lines[-1][: last.column - 1] + self.tokens[end - 1]
        lines[0] = lines[0][first.column - 1 :]
        return _escaped("\n".join(_CODE.findall(line)[0].rstrip() for line in lines))

    def error(self, message: str, position: int | None = None) -> InputError:
        return InputError(message, self.location(position))

    def unsupported(self, message: str, position: int | None = None) -> InputError:
        return UnsupportedError(message, self.location(position))

    def expected(self, what: str) -> InputError:
        token = self.peek()
        shown = repr(token if len(token) <= 40 else token[:40] + "...")
        found = {"": "the end of the input", '"': "a string with no closing quote"}
        return self.error(f"expected {what}, but found {found.get(token, shown)}")

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.position + ahead]

    def take(self) -> str:
        token = self.tokens[self.position]
        if not token:
            raise self.error("the input ends too early")
        self.position += 1
        return token

    def accept(self, token: str) -> bool:
        if self.tokens[self.position] == token:
            self.position += 1
            return True
        return False

    def expect(self, token: str) -> None:
        if self.tokens[self.position] != token:
            raise self.expected(f"'{token}'")
        self.position += 1

    def more(self, closer: str, first: bool) -> bool:
        """Whether a list goes on. Takes the comma, or the bracket that ends it."""
        token = self.tokens[self.position]
        if token == closer or (token == "," and not first):
            self.position += 1
        elif not first:
            raise self.expected(f"',' or '{closer}'")
        return token != closer

    def number(self, what: str = "a number") -> int:
        token = self.peek()
        if not (token.isascii() and token.isdigit() and len(token) <= 20):
            raise self.expected(what)
        self.position += 1
        return int(token)

    def string(self) -> str:
        if not is_string(self.peek()):
            raise self.expected("a quoted string")
        return name_of(self.take())

    def bracketed(self) -> str:
        """Passes over a bracket and all up to its partner, and gives the text between them."""
        start = self.position
        if self.peek() not in _CLOSERS:
            raise self.expected("an opening bracket")
        awaited = [_CLOSERS[self.take()]]
        while awaited:
            token = self.tokens[self.position]
            if token in _CLOSERS:
                awaited.append(_CLOSERS[token])
            elif token in (")", "]", "}", "", "define") and token != (closer := awaited.pop()):
                raise self.expected(f"'{closer}'")
            self.position += 1
        text = " ".join(self.tokens[start + 1 : self.position - 1])
        return text.replace(" ,", ",").replace("( ", "(").replace(" )", ")")

    def __enter__(self) -> None:
        """Goes one level into a nested construct."""
        if self._depth >= MAX_NESTING:
            raise self.unsupported(f"nesting is deeper than the limit of {MAX_NESTING} levels")
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
