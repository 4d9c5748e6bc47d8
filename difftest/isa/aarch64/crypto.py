"""The steps of hashes and ciphers that need no table."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import xor

import bv
from bv import Term
from difftest.isa.aarch64.step import Rules, Step, rotated, spell

RULES = Rules()


def _left(a: Term, amount: int) -> Term:
    return rotated(a, -amount)


def _mixed(a: Term, *amounts: int) -> Term:
    """The exclusive or of its rotations to the right."""
    return reduce(xor, (rotated(a, each) for each in amounts))


def _choice(a: Term, b: Term, c: Term) -> Term:
    return a & b | ~a & c


def _majority(a: Term, b: Term, c: Term) -> Term:
    return a & b | (a | b) & c


def _parity(a: Term, b: Term, c: Term) -> Term:
    return a ^ b ^ c


def _on_words(mnemonics: str, width: int) -> Callable[[Callable[..., list[Term]]], None]:
    """The function gets the words of every operand, the destination first."""

    def register(function: Callable[..., list[Term]]) -> None:
        @RULES.add(mnemonics)
        def rule(step: Step) -> None:
            step.give(function(*(bv.lanes(step[n], width) for n in range(len(step.operands)))))

    return register


RULES.lanewise("rax1", lambda a, b: a ^ _left(b, 1))
RULES.lanewise("xar", lambda a, b, amount: rotated(a ^ b, amount))
RULES.lanewise("sha1h", lambda a: _left(a, 30))


@RULES.add("aesmc aesimc")
def mix_columns(step: Step) -> None:
    def times(byte: Term, factor: int) -> Term:
        if factor == 1:
            return byte
        rest = times(byte << 1 ^ bv.select(byte[7], bv.constant(0x1B, 8), 0), factor >> 1)
        return rest ^ byte if factor & 1 else rest

    state, factors = step.lanes(1), (2, 3, 1, 1) if step.mnemonic == "aesmc" else (14, 11, 13, 9)
    step.give(
        reduce(xor, (times(state[n & 12 | (n + k) & 3], each) for k, each in enumerate(factors)))
        for n in range(16)
    )


@RULES.add("sha1c sha1p sha1m")
def sha1_rounds(step: Step) -> None:
    function = {"c": _choice, "p": _parity, "m": _majority}[step.mnemonic[-1]]
    (a, b, c, d), e = bv.lanes(step[0], 32), step[1]
    for word in step.lanes(2):
        a, b, c, d, e = e + _left(a, 5) + function(b, c, d) + word, a, _left(b, 30), c, d
    step.give([a, b, c, d])


RULES.add("sha1su0")(
    lambda step: step.give(bv.concat([step[0][64:], step[1][:64]]) ^ step[0] ^ step[2])
)


@RULES.add("sha1su1")
def sha1_schedule(step: Step) -> None:
    words = [_left(each, 1) for each in bv.lanes(step[0] ^ step[1] >> 32, 32)]
    step.give([*words[:3], words[3] ^ _left(words[0], 1)])


@RULES.add("sha256h sha256h2")
def sha256_rounds(step: Step) -> None:
    is_second = step.mnemonic == "sha256h2"
    (a, b, c, d), (e, f, g, h) = (bv.lanes(step[n ^ is_second], 32) for n in (0, 1))
    for word in step.lanes(2):
        shared = h + _mixed(e, 6, 11, 25) + _choice(e, f, g) + word
        e, f, g, h = shared + d, e, f, g
        a, b, c, d = shared + _mixed(a, 2, 13, 22) + _majority(a, b, c), a, b, c
    step.give([e, f, g, h] if is_second else [a, b, c, d])


@_on_words("sha256su0", 32)
def _(d: list[Term], n: list[Term]) -> list[Term]:
    return [old + (_mixed(x, 7, 18) ^ x >> 3) for old, x in zip(d, [*d[1:], n[0]])]


@_on_words("sha256su1", 32)
def _(d: list[Term], n: list[Term], m: list[Term]) -> list[Term]:
    words = m[2:]
    for old, x in zip(d, [*n[1:], m[0]]):
        words.append(old + x + (_mixed(words[-2], 17, 19) ^ words[-2] >> 10))
    return words[2:]


@_on_words("sha512h", 64)
def _(d: list[Term], n: list[Term], m: list[Term]) -> list[Term]:
    high = _choice(m[1], n[0], n[1]) + _mixed(m[1], 14, 18, 41) + d[1]
    return [_choice(high + m[0], m[1], n[0]) + _mixed(high + m[0], 14, 18, 41) + d[0], high]


@_on_words("sha512h2", 64)
def _(d: list[Term], n: list[Term], m: list[Term]) -> list[Term]:
    high = _majority(n[0], m[1], m[0]) + _mixed(m[0], 28, 34, 39) + d[1]
    return [_majority(high, m[0], m[1]) + _mixed(high, 28, 34, 39) + d[0], high]


@_on_words("sha512su0", 64)
def _(d: list[Term], n: list[Term]) -> list[Term]:
    return [old + (_mixed(x, 1, 8) ^ x >> 7) for old, x in zip(d, [d[1], n[0]])]


RULES.accumulating("sha512su1", lambda old, a, b: old + (_mixed(a, 19, 61) ^ a >> 6) + b)


@_on_words("sm3ss1", 32)
def _(_: list[Term], n: list[Term], m: list[Term], a: list[Term]) -> list[Term]:
    return [bv.constant(0, 96), _left(_left(n[3], 12) + m[3] + a[3], 7)]


@RULES.add(spell("sm3tt", "1 2", "a b"))
def sm3_round(step: Step) -> None:
    (d, c, b, a), is_first = step.lanes(0), step.mnemonic[-2] == "1"
    function = _parity if step.mnemonic[-1] == "a" else _majority if is_first else _choice
    total, given = function(a, b, c) + d + step[2], step.lanes(1)[3]
    if is_first:
        step.give([c, _left(b, 9), a, total + (given ^ _left(a, 12))])
    else:
        step.give([c, _left(b, 19), a, _mixed(total + given, 0, -9, -17)])


@_on_words("sm3partw1", 32)
def _(d: list[Term], n: list[Term], m: list[Term]) -> list[Term]:
    words = m[1:]
    for a, b in zip(d, n):
        words.append(_mixed(a ^ b ^ _left(words[-3], 15), 0, -15, -23))
    return words[3:]


@_on_words("sm3partw2", 32)
def _(d: list[Term], n: list[Term], m: list[Term]) -> list[Term]:
    words = [a ^ _left(b, 7) for a, b in zip(n, m)]
    words[3] ^= _mixed(_left(words[0], 15), 0, -15, -23)
    return list(map(xor, d, words))
