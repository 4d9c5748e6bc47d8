"""Random graphs of blocks, irreducible ones among them, against the interpreter.

Values of many types stay alive across loops and calls, so that phis swap and registers spill.
"""

import random

import pytest

import dagsim
from dagsim.driver.compiler import Compiler
from dagsim.targets import ALL_TARGETS, flags_of
from difftest.check.function import check_function

TYPES = [
    *("i1", "i8", "i32", "i64", "i64", "i128", "float", "double"),
    *("<4 x i1>", "<16 x i1>", "<3 x i16>", "<1 x i64>", "<2 x i128>", "<4 x i32>"),
    *("<8 x i32>", "<24 x i32>", "<8 x float>"),
]
PREDICATES = ["eq", "ne", "ult", "sgt", "ule"]


def is_real(type_):
    return "float" in type_ or "double" in type_


def with_lanes_of(type_, lane):
    return f"{type_.split(' x ')[0]} x {lane}>" if "<" in type_ else lane


class Graph:
    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.types = [*rng.sample(TYPES, rng.randint(1, 4)), "i32", "i64"]
        self.count = 0
        size = rng.randint(3, 8)
        # The first successor is further on. The others may be anywhere, while fuel lasts.
        self.edges = [
            [block + 1, *(rng.randrange(1, size) for _ in range(rng.choice([0, 1, 1, 1, 4])))]
            for block in range(size - 1)
        ] + [[]]
        self.values = [[] for _ in range(size)]
        self.values[0] = [(type_, f"%a{i}") for i, type_ in enumerate(self.types * 3)]
        self.parameters = ", ".join(" ".join(pair) for pair in self.values[0])

    def dominators(self, block):
        def reaches(avoided):
            seen = [0] * (avoided != 0)
            for each in seen:
                seen += [x for x in dict.fromkeys(self.edges[each]) if x not in (*seen, avoided)]
            return block in seen

        return [other for other in range(block + 1) if not reaches(other)]

    def visible(self, block, type_):
        values = (pair for other in self.dominators(block) for pair in self.values[other])
        return [name for other, name in values if other == type_]

    def pick(self, block, type_):
        if self.random.random() < 0.1:
            lane = type_.strip("<>").split()[-1]
            number = "2.5" if is_real(type_) else "1"
            splat = f"splat ({lane} {number})" if "<" in type_ else number
            return self.random.choice(["zeroinitializer", splat])
        return self.random.choice(self.visible(block, type_))

    def define(self, lines, text):
        self.count += 1
        lines.append(f"  %v{self.count} = {text}")
        return f"%v{self.count}"

    def step(self, block, lines):
        rng, type_ = self.random, self.random.choice(self.types)
        a, b, c = (self.pick(block, type_) for _ in range(3))
        kind = rng.random()
        if kind < 0.05:
            text = f"call {type_} @callee({type_} {a}, i64 {self.pick(block, 'i64')}, {type_} {b})"
            text = text.replace("@callee", f"@callee{self.types.index(type_)}")
        elif kind < 0.25:
            compare = "fcmp olt" if is_real(type_) else f"icmp {rng.choice(PREDICATES)}"
            holds = self.define(lines, f"{compare} {type_} {a}, {b}")
            self.values[block].append((with_lanes_of(type_, "i1"), holds))
            text = f"select {with_lanes_of(type_, 'i1')} {holds}, {type_} {c}, {type_} {b}"
        elif kind < 0.45 and type_ == "i32":
            text = f"trunc i64 {self.pick(block, 'i64')} to i32"
        elif kind < 0.45 and type_ == "i64":
            amount = self.define(lines, f"and i64 {b}, 31")
            divisor = self.define(lines, f"add i64 {amount}, 1")
            text = f"{rng.choice(['shl', 'lshr', 'udiv', 'srem'])} i64 {a}, {divisor}"
        else:
            opcodes = ["fadd", "fsub"] if is_real(type_) else ["add", "sub", "xor", "and", "or"]
            text = f"{rng.choice(opcodes)} {type_} {a}, {b}"
        self.values[block].append((type_, self.define(lines, text)))

    def finish(self, block, lines):
        onward, *others = (f"label %b{successor}" for successor in self.edges[block])
        fuel = self.define(lines, f"icmp sgt i32 %left{block}, 0")
        bits = self.define(lines, f"and i32 {self.pick(block, 'i32')}, 7")
        if len(others) > 1:
            choice = self.define(lines, f"select i1 {fuel}, i32 {bits}, i32 9")
            cases = " ".join(f"i32 {i + i // 3}, {other}" for i, other in enumerate(others))
            lines.append(f"  switch i32 {choice}, {onward} [{cases}]")
        elif others:
            wants = self.define(lines, f"icmp ne i32 {bits}, 3")
            both = self.define(lines, f"and i1 {fuel}, {wants}")
            lines.append(f"  br i1 {both}, {others[0]}, {onward}")
        else:
            lines.append(f"  br {onward}")

    def give_back(self, block, lines):
        result = "poison"
        for index, type_ in enumerate(self.types):
            total, *others = self.visible(block, type_)
            for other in (other for other in others if self.random.random() < 0.7):
                opcode = "fsub" if is_real(type_) else "sub"
                total = self.define(lines, f"{opcode} {type_} {other}, {total}")
            text = f"insertvalue %result {result}, {type_} {total}, {index}"
            result = self.define(lines, text)
        lines.append(f"  ret %result {result}")

    def text(self):
        rng, bodies, phis = self.random, [], []
        for block, successors in enumerate(self.edges):
            types = rng.choices(self.types, k=rng.choice([0, 2, 6, 24]) * (block > 0))
            phis.append([(type_, f"%p{block}.{i}") for i, type_ in enumerate(types)])
            self.values[block] += phis[-1]
            lines = [f"  %left{block} = sub i32 {f'%fuel{block}' if block else 20}, 1"]
            for _ in range(rng.choice([0, 2, 10])):
                self.step(block, lines)
            (self.finish if successors else self.give_back)(block, lines)
            bodies.append(lines)
        lines = [f"%result = type {{ {', '.join(self.types)} }}"]
        lines.append(f"define %result @graph({self.parameters}) {{")
        for block, body in enumerate(bodies):
            sources = [x for x, edges in enumerate(self.edges) for to in edges if to == block]
            lines.append(f"b{block}:")
            for type_, name in [("i32", f"%fuel{block}")] * (block > 0) + phis[block]:
                taken = {
                    x: f"%left{x}" if "fuel" in name else self.pick(x, type_)
                    for x in dict.fromkeys(sources)
                }
                incoming = ", ".join(f"[{taken[x]}, %b{x}]" for x in sources)
                lines.append(f"  {name} = phi {type_} {incoming}")
            lines += body
        lines.append("}")
        for index, type_ in enumerate(self.types):
            lines.append(
                f"define {type_} @callee{index}({type_} %a, i64 %n, {type_} %b) {{\n"
                f"  %c = icmp slt i64 %n, 5\n  %r = select i1 %c, {type_} %a, {type_} %b\n"
                f"  ret {type_} %r\n}}"
            )
        return "\n".join(lines)


def verdict_for(seed, target):
    module = dagsim.parse_module(Graph(seed).text(), f"graph{seed}")
    compiler = Compiler(module, dagsim.Options(flags_of(target)))
    function = module.functions["graph"]
    return check_function(module, function, compiler.program(function), inputs=64)


@pytest.mark.parametrize("seed", range(14))
def test_random_graph(seed):
    verdict = verdict_for(seed, ALL_TARGETS[seed % len(ALL_TARGETS)])
    assert verdict.verdict == "pass", verdict.to_json()
