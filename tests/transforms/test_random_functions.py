"""Passes on generated functions: those of `dagsim fuzz`, and dense ones that many rules match."""

from random import Random

import pytest

import dagsim
from difftest.fuzz.functions import random_function

WIDTHS = {"i1": 1, "i4": 4, "i8": 8, "half": 16, "i16": 16, "float": 32}
FLOATS = ["0.0", "-0.0", "1.0", "2.0", "0x7FF0000000000000", "0x7FF8000000000000"]
FLAGS = {"add": "nsw nuw", "sub": "nsw nuw", "mul": "nsw nuw", "shl": "nsw nuw", "or": "disjoint"}
FLAGS |= {"lshr": "exact", "ashr": "exact", "udiv": "exact", "and": "", "xor": "", "urem": ""}
FLOAT_FLAGS = "nnan ninf nsz"


class Dense:
    """Few types, few constants, and operands that are mostly recent."""

    def __init__(self, number):
        self.rng = rng = Random(number)
        self.elements = ["i1", *rng.sample(list(WIDTHS), rng.choice([1, 2]))]
        self.counts = rng.choice([[0], [2], [0, 2], [0, 2, 4], [0, 3]])
        self.parameters, self.lines, self.values = ["ptr %p"], [], []

    def text(self):
        type_ = self.rng.choice(self.elements), self.rng.choice(self.counts)
        result = self.value(type_, self.rng.choice([2, 3, 4]), fresh=True)
        body = "\n".join([*self.lines, f"ret {result}"])
        return f"define {spell(type_)} @f({', '.join(self.parameters)}) {{\n{body}\n}}\n"

    def flags(self, words):
        return " ".join(word for word in words.split() if self.rng.random() < 0.35)

    def constant(self, type_):
        element, count = type_
        numbers = FLOATS if is_float(type_) else ["0", "0", "1", "-1", "2", "7", "-8"]
        numbers = ["true", "false"] if element == "i1" else numbers
        common = self.rng.choice(numbers)
        choices = [common] * 12 + [self.rng.choice(numbers), "undef", "poison"]
        lanes = [f"{element} {self.rng.choice(choices)}" for _ in range(count or 1)]
        return f"{spell(type_)} <{', '.join(lanes)}>" if count else lanes[0]

    def value(self, type_, depth, fresh=False):
        rng, known = self.rng, [text for each, text in self.values if each == type_]
        if not fresh and known and rng.random() < 0.45:
            return rng.choice(known[-3:])
        if not fresh and rng.random() < 0.25:
            return self.constant(type_)
        operation = (
            self.operation(type_, lambda each: self.value(each, depth - 1)) if depth else None
        )
        name = f"%v{len(self.values)}"
        if operation:
            self.lines.append(f"{name} = {operation}")
        else:
            self.parameters.append(f"{spell(type_)} {'noundef' * (rng.random() < 0.2)} {name}")
        self.values.append((type_, f"{spell(type_)} {name}"))
        return self.values[-1][1]

    def operation(self, type_, value):
        rng, (element, count) = self.rng, type_
        other, longer = (rng.choice(self.elements), count), rng.choice(self.counts)
        index = f"i64 {rng.randrange(max(count or longer, 1))}"
        match rng.choice(
            "binary binary select select compare cast lane shuffle load freeze".split()
        ):
            case "select":
                flags = self.flags(FLOAT_FLAGS) if is_float(type_) else ""
                arms = [value(type_), value(type_)]
                return f"select {flags} {value(('i1', count))}, {', '.join(rng.sample(arms, 2))}"
            case "compare" if element == "i1":
                kinds = "oeq une olt uge" if is_float(other) else "eq ne slt sle ugt uge"
                head = f"{'fcmp' if is_float(other) else 'icmp'} {rng.choice(kinds.split())}"
                return f"{head} {value(other)}, {bare(value(other), other)}"
            case "cast" if other != type_:
                return f"{self.cast(other, type_)} {value(other)} to {spell(type_)}"
            case "lane" if count:
                return f"insertelement {value(type_)}, {value((element, 0))}, {index}"
            case "lane" if longer:
                return f"extractelement {value((element, longer))}, {index}"
            case "shuffle" if count and longer:
                picks = [rng.choice([*range(2 * longer), 0, "poison"]) for _ in range(count)]
                mask = f"<{count} x i32> <{', '.join(f'i32 {pick}' for pick in picks)}>"
                second = value((element, longer)), f"{spell((element, longer))} poison"
                return f"shufflevector {value((element, longer))}, {rng.choice(second)}, {mask}"
            case "load" if count and WIDTHS[element] >= 8:
                operands = f"ptr %p, {value(('i1', count))}, {value(type_)}"
                return f"call {spell(type_)} @llvm.masked.load({operands})"
            case "freeze":
                return f"{'fneg' if is_float(type_) else 'freeze'} {value(type_)}"
        opcode = rng.choice(["fadd", "fsub", "fmul", "fdiv"] if is_float(type_) else list(FLAGS))
        flags = self.flags(FLAGS.get(opcode, FLOAT_FLAGS))
        return f"{opcode} {flags} {value(type_)}, {bare(value(type_), type_)}"

    def cast(self, source, result):
        growth = WIDTHS[result[0]] - WIDTHS[source[0]]
        if not growth:
            return "bitcast"
        if is_float(source) != is_float(result):
            return "fptosi" if is_float(source) else self.rng.choice(["sitofp", "uitofp"])
        if is_float(source):
            return "fpext" if growth > 0 else "fptrunc"
        return self.rng.choice(["zext", "sext"] if growth > 0 else ["trunc", "trunc nuw"])


def spell(type_):
    return f"<{type_[1]} x {type_[0]}>" if type_[1] else type_[0]


def bare(operand, type_):
    return operand.removeprefix(spell(type_))


def is_float(type_):
    return type_[0][0] != "i"


def verified(text, passes):
    module, options = dagsim.parse_module(text), dagsim.Options(passes=passes)
    output = dagsim.optimize_module(module, options, verify=True, inputs=256)
    assert not output.failures, text
    [found] = output.verified
    assert found.verdict.verdict in ("pass", "inconclusive"), (text, found)
    return found.verdict.verdict == "pass"


def test_dense_functions_are_refined():
    passes = "instcombine,scalarizer<min-bits=16>,instcombine"
    assert sum(verified(Dense(number).text(), passes) for number in range(300)) > 200


@pytest.mark.parametrize("bits", [0, 32])
def test_fuzzed_functions_are_refined(bits):
    passes = f"instcombine,scalarizer<load-store;min-bits={bits}>,dce"
    assert sum(verified(random_function(bits, number), passes) for number in range(60)) > 45
