"""Random loops, and a comparison of each with its vectorised form on inputs that suit it."""

import random

import numpy as np

from ir.interpreter import Interpreter, Lanes, Region, Status
from ir.verifier import verify_flow, verify_instruction
from transforms.editing import copy_function, instructions
from transforms.vectorize import vectorize

BUFFER, BYTES, INPUTS = 0x5A00_0000_0000, 8192, 48
OPERATIONS = ["add", "sub", "mul", "and", "or", "xor"]
EXTREMES = ["smin", "smax", "umin", "umax"]


class EvenCosts:
    """A machine on which every instruction costs the same. It needs no back end."""

    register_bits = 128

    def __init__(self, masked=("load", "store", "gather", "scatter")):
        self.masked = masked

    def price(self, probe):
        return len(probe.blocks[1].instructions) - 1

    def has_masked(self, access, type_):
        return access in self.masked

    def latency(self, kind, type_):
        return 1

    def address_cost(self, stride):
        return 0


class RandomLoop:
    """All its data has one type. `carried` maps each phi to its kind and its value so far."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.lines, self.block, self.count = [], "loop", 0
        self.bits, self.counter_bits = rng.choice([8, 16, 32, 32, 64]), rng.choice([8, 32, 32, 64])
        self.type, self.counter = f"i{self.bits}", f"i{self.counter_bits}"
        self.index = rng.choice(["i64", "i64", "i32", "i8"])
        self.step = rng.choice([1, 1, 1, -1, -1, 2, -2, 3])
        self.noalias = rng.random() < 0.5
        self.strides = {base: rng.choice([1, 1, 1, 1, -1, -1, 2, 3, -2]) for base in "pq"}
        kinds = [*OPERATIONS, *EXTREMES, "last", "any", "recurrence", "recurrence"]
        self.carried = {f"%c{n}": rng.choice(kinds) for n in range(rng.choice([0, 0, 1, 1, 2]))}
        self.text = self._function()

    def emit(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def label(self):
        self.count += 1
        return f"b{self.count}"

    def enter(self, label):
        self.lines.append(f"{label}:")
        self.block = label

    def flags(self):
        return self.rng.choice(["", "", "nsw ", "nsw ", "nuw "])

    def resized(self, value, old, new):
        old_bits, new_bits = int(old[1:]), int(new[1:])
        cast = "trunc" if old_bits > new_bits else self.rng.choice(["sext", "sext", "zext"])
        return value if old == new else self.emit(f"{cast} {old} {value} to {new}")

    def address(self, values, base):
        rng, kind = self.rng, self.rng.random()
        if kind < 0.06:
            low_bits = self.emit(f"and {self.type} {rng.choice(values)}, 15")
            index = self.resized(low_bits, self.type, "i64")
        elif kind < 0.12:
            index = rng.randrange(-3, 9)
        elif kind < 0.25 and base == "p":
            return self.emit(f"getelementptr {self.type}, ptr %cursor, i64 {rng.randrange(-2, 3)}")
        else:
            stride = self.strides[base] if rng.random() < 0.85 else rng.choice([1, 2, -1, "%k"])
            index = self.emit(f"mul {self.flags()}{self.index} %j, {stride}")
            offset = rng.choice([0, 0, 0, 1, 1, 2, -1, 4, -5, 8, "%k"])
            index = self.emit(f"add {self.flags()}{self.index} {index}, {offset}")
            index = self.resized(index, self.index, "i64")
        return self.emit(f"getelementptr inbounds {self.type}, ptr %{base}, i64 {index}")

    def condition(self, values):
        if self.rng.random() < 0.1:
            return "%flag"
        left, right = self.rng.choice(values), self.rng.choice([*values, 0])
        predicate = self.rng.choice(["slt", "ugt", "sge", "ne"])
        return self.emit(f"icmp {predicate} {self.type} {left}, {right}")

    def update(self, values, state):
        rng, type_ = self.rng, self.type
        phi = rng.choice(list(state))
        kind = self.carried[phi] if rng.random() < 0.95 else rng.choice(OPERATIONS)
        value = "%x" if kind == "any" else rng.choice(values)
        if kind in OPERATIONS:
            state[phi] = self.emit(f"{kind} {type_} {state[phi]}, {value}")
        elif kind in EXTREMES:
            predicate = kind[0] + ("lt" if kind.endswith("min") else "ge")
            test = self.emit(f"icmp {predicate} {type_} {state[phi]}, {value}")
            state[phi] = self.emit(f"select i1 {test}, {type_} {state[phi]}, {type_} {value}")
        else:
            state[phi] = value
        if rng.random() < 0.05:
            values.append(state[phi])

    def branch(self, values, state, depth):
        rng, (*arms, join) = self.rng, [self.label() for _ in range(self.rng.choice([3, 3, 3, 4]))]
        if len(arms) == 2:
            self.lines.append(f"br i1 {self.condition(values)}, label %{arms[0]}, label %{arms[1]}")
        else:
            key = self.emit(f"and {self.type} {rng.choice(values)}, 7")
            cases = " ".join(f"{self.type} {n}, label %{rng.choice(arms)}" for n in (2, 5))
            cases += f" {self.type} 0, label %{arms[1]} {self.type} 1, label %{arms[2]}"
            self.lines.append(f"switch {self.type} {key}, label %{arms[0]} [ {cases} ]")
        ends = []
        for arm in arms:
            self.enter(arm)
            own_values, own_state = list(values), dict(state)
            self.statements(own_values, own_state, rng.randrange(4), depth + 1)
            self.lines.append(f"br label %{join}")
            ends.append((self.block, {**own_state, "value": own_values[-1]}))
        self.enter(join)
        for name in [*state, "value"]:
            incoming = ", ".join(f"[ {end[name]}, %{block} ]" for block, end in ends)
            state[name] = self.emit(f"phi {self.type} {incoming}")
        values.append(state.pop("value"))

    def statements(self, values, state, count, depth=0):
        rng, type_ = self.rng, self.type
        for _ in range(count):
            kind, (left, right) = rng.random(), rng.choices(values[-4:], k=2)
            if kind < 0.25:
                address = self.address(values, rng.choice("pqqq"))
                values.append(self.emit(f"load {type_}, ptr {address}"))
            elif kind < 0.42:
                address = self.address(values, rng.choice("pppppq"))
                self.lines.append(f"store {type_} {left}, ptr {address}")
            elif kind < 0.58 and depth < 2:
                self.branch(values, state, depth)
            elif kind < 0.78 and state:
                self.update(values, state)
            elif kind < 0.84:
                self.division(values, left, rng.choice([right, "%x"]))
            else:
                values.append(self.emit(f"{rng.choice(OPERATIONS)} {type_} {left}, {right}"))

    def division(self, values, left, right):
        before, inside, join = self.block, self.label(), self.label()
        test = self.emit(f"icmp sgt {self.type} {right}, 0")
        self.lines.append(f"br i1 {test}, label %{inside}, label %{join}")
        self.enter(inside)
        left = self.emit(f"xor {self.type} {left}, 9") if self.rng.random() < 0.5 else left
        result = self.emit(f"{self.rng.choice(['sdiv', 'urem'])} {self.type} {left}, {right}")
        self.lines.append(f"br label %{join}")
        self.enter(join)
        values.append(self.emit(f"phi {self.type} [ {result}, %{inside} ], [ 1, %{before} ]"))

    def exit_test(self, onward):
        rng = self.rng
        order = "l" if self.step > 0 else "g"
        predicate = rng.choice(["ne", *(f"{sign}{order}{end}" for sign in "su" for end in "te")])
        tested = rng.choice(["%i", "%i.next"])
        bound = "%bound"
        if rng.random() < 0.15:
            moved = self.resized("%j", self.index, self.counter)
            bound = self.emit(f"{rng.choice(['add', 'sub'])} {self.counter} %bound, {moved}")
        stays = self.emit(f"icmp {predicate} {self.counter} {tested}, {bound}")
        if rng.random() < 0.15:
            is_short = self.emit(f"icmp slt {self.index} %j, {rng.randrange(30)}")
            stays = self.emit(f"select i1 {stays}, i1 {is_short}, i1 false")
        self.lines.append(f"br i1 {stays}, label %{onward}, label %exit")

    def _function(self):
        rng, type_, counter, index = self.rng, self.type, self.counter, self.index
        step = self.resized("%k", index, counter) if rng.random() < 0.1 else self.step
        self.lines.append(f"%i.next = add {self.flags()}{counter} %i, {step}")
        self.lines.append(f"%j.next = add {self.flags()}{index} %j, 1")
        self.lines.append(f"%onward = getelementptr {type_}, ptr %cursor, i64 {self.strides['p']}")
        values = [phi for phi, kind in self.carried.items() if kind == "recurrence"]
        values += ["%x", self.resized("%i", counter, type_)]
        values.append(self.emit(f"load {type_}, ptr {self.address(values, 'q')}"))
        state, is_rotated = {phi: phi for phi in self.carried}, rng.random() < 0.65
        self.statements(values, state, rng.randrange(2, 7) if is_rotated else rng.randrange(2))
        escaping = [*state.values(), *rng.sample([*values, *state], rng.randrange(3))]
        self.exit_test("loop" if is_rotated else "body")
        if not is_rotated:
            self.enter("body")
            self.statements(values, state, rng.randrange(2, 6))
            self.lines.append("br label %loop")
        phis = [("%i", counter, "%start", "%start", "%i.next"), ("%j", index, 0, 0, "%j.next")]
        phis += [("%cursor", "ptr", "%p", "%p", "%onward")]
        phis += [(phi, type_, "%x", rng.choice(["%x", 5]), state[phi]) for phi in state]
        head = [
            f"{name} = phi {own} [ {a}, %entry ], [ {b}, %other ], [ {c}, %{self.block} ]"
            for name, own, a, b, c in phis
        ]
        self.enter("exit")
        result = self.resized(rng.choice(["%i", "%i.next"]), counter, type_)
        for value in escaping:
            result = self.emit(f"add {type_} {self.emit(f'mul {type_} {result}, 3')}, {value}")
        pointer = "ptr noalias" if self.noalias else "ptr"
        parameters = f"{pointer} %p, {pointer} %q, {counter} %start, {counter} %bound, {index} %k"
        lines = [f"define {type_} @f({parameters}, {type_} %x, i1 %flag) {{", "entry:"]
        lines += ["br i1 %flag, label %loop, label %other", "other:", "br label %loop", "loop:"]
        return "\n".join([*lines, *head, *self.lines, f"ret {type_} {result}", "}"])

    def arguments(self):
        """Counters start near zero or end near a limit, and pointers are often close."""
        rng, size, half = self.rng, self.bits // 8, 1 << self.counter_bits - 1
        rows = []
        for _ in range(INPUTS):
            span = self.step * rng.choice([0, 1, 2, *range(26)]) + rng.choice([0, 0, 0, 1, -1])
            anchor = rng.choice([0, 0, 0, 40, half, -1]) + rng.randrange(-2, 3)
            start = anchor - span * rng.randrange(2)
            first = BUFFER + BYTES // 4
            is_far = self.noalias or rng.random() < 0.5
            second = first + (BYTES // 2 if is_far else size * rng.randrange(-10, 11))
            others = rng.randrange(-2, 5), rng.randrange(-2, 9), rng.randrange(2)
            rows.append((first, second, start, start + span, *others))
        return list(zip(*rows))


def vectorized(module, costs, width, tail_fold):
    after = copy_function(module.functions["f"])
    [report] = vectorize(module, after, costs, width, tail_fold)
    for each in instructions(after):
        verify_instruction(each)
    verify_flow(after)
    return after, report


def assert_refines(before, after, columns, seed=0, size=BYTES):
    """Returns how many inputs finished. Nothing more is written, and nothing further out read."""
    widths = [parameter.type.bits for parameter in before.arguments]
    arguments = [
        Lanes.of(bits, [[value % (1 << bits)] for value in column])
        for bits, column in zip(widths, columns)
    ]
    count, rng = len(columns[0]), np.random.default_rng(seed)
    data = rng.integers(0, 256, (count, size), np.uint8)
    data[np.repeat(rng.random((count, size // 8)) < 0.2, 8, axis=1)] = 0
    old, new = (
        Interpreter(function).run(count, arguments, [Region(BUFFER, data.copy())], limit)
        for function, limit in ((before, 80), (after, 90))
    )
    rows = old.status == Status.FINISHED
    stopped = np.flatnonzero(rows & (new.status != Status.FINISHED))
    assert not len(stopped), (new.stop(stopped[0]), [column[stopped[0]] for column in columns])
    assert (old.memory[0].written == new.memory[0].written)[rows].all()
    touched = old.memory[0].read | old.memory[0].written
    after_first, before_last = (np.maximum.accumulate(touched[:, ::way], 1) for way in (1, -1))
    assert not (new.memory[0].read & ~(after_first & before_last[:, ::-1]))[rows].any()
    for was, now in [*zip(old.result, new.result), (old.memory[0].bytes, new.memory[0].bytes)]:
        is_right = was.poison | (was.judge(now.bits)[0] & ~now.poison)
        wrong = np.flatnonzero(rows & ~is_right.all(axis=1))
        assert not len(wrong), [column[wrong[0]] for column in columns]
    return int(rows.sum())
