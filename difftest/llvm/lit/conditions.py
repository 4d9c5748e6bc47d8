"""The conditions after REQUIRES, UNSUPPORTED, XFAIL and `%if`."""

from __future__ import annotations

import re
from collections.abc import Set

from ir.errors import InputError

_NAME = r"(?:[-+=.\w]|\{\{.+?\}\})+"
_TOKEN = re.compile(rf"&&|\|\||{_NAME}|\S")
_MOST_TOKENS = 200
_ALWAYS = "true shell native object-emission default_triple".split()
_BACK_ENDS = {
    "x86-64": "x86",
    "amdgcn": "amdgpu",
    "ppc64": "powerpc",
    "riscv64": "riscv",
    "wasm32": "webassembly",
    "loongarch64": "loongarch",
}


def features_of(banner: str) -> frozenset[str]:
    """Those that lit would find in the build whose `--version` prints this."""
    found = [*_ALWAYS, *["asserts"] * ("with assertions" in banner)]
    for name in re.findall(r"(?m)^ +(\S+) +- ", banner):
        found.append(f"{_BACK_ENDS.get(name, name)}-registered-target")
    for triple in re.findall(r"Default target: *(\S+)", banner):
        found += [f"target={triple}", f"target-{triple.partition('-')[0]}"]
        found += [f"system-{name}" for name in ("linux", "darwin", "windows") if name in triple]
        found += ["x86_64-linux"] * bool(re.match("x86_64-.*linux", triple))
    return frozenset(found)


def holds(condition: str, features: Set[str]) -> bool:
    tokens = _TOKEN.findall(condition)[::-1]
    unreadable = InputError(f"cannot read the condition '{condition.strip()[:80]}'")

    def accept(token: str) -> bool:
        return tokens[-1:] == [token] and bool(tokens.pop())

    def either() -> bool:
        values = [both()]
        while accept("||"):
            values.append(both())
        return any(values)

    def both() -> bool:
        values = [single()]
        while accept("&&"):
            values.append(single())
        return all(values)

    def single() -> bool:
        if accept("!"):
            return not single()
        if accept("("):
            value = either()
            if accept(")"):
                return value
        elif tokens and re.fullmatch(_NAME, tokens[-1]):
            parts = re.split(r"\{\{(.+?)\}\}", tokens.pop())
            pattern = "".join(f"(?:{x})" if n % 2 else re.escape(x) for n, x in enumerate(parts))
            return any(re.fullmatch(pattern, feature) for feature in features)
        raise unreadable

    if len(tokens) > _MOST_TOKENS:
        raise unreadable
    try:
        result = either()
    except re.error:
        raise unreadable from None
    if tokens:
        raise unreadable
    return result
