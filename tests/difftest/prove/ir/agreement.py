"""Works out a function's terms on a batch of inputs, and holds them to the interpreter."""

import numpy as np

import bv
from difftest.inputs.generator import InputMaker
from difftest.inputs.usage import Usage
from difftest.prove.behaviour import Lane
from difftest.prove.ir import meaning
from difftest.prove.memory import Memory
from difftest.prove.passing import unknown_datum
from ir.interpreter import Interpreter, Lanes, Status, from_bytes
from ir.interpreter.progress import Limits

# The terms know nothing of how large the caller's objects are.
OUT_OF_SIGHT = ("out of bounds", "is constant")


class Subject:
    def __init__(self, function):
        self.function, self.interpreter = function, Interpreter(function)
        self.usage = Usage(function)

    def world(self, seed):
        return None

    def inputs(self, module, count, overlap=False):
        maker = InputMaker(module, self, 0)
        return maker.make(count, overlap=overlap and maker.may_overlap)


def compare(interpreter, inputs, tally):
    """What the terms allow and the interpreter does not. The tally counts the reverse."""
    rng = np.random.default_rng(0)
    function, memory = interpreter.function, Memory()
    arguments, given, assigned = [], [], {}
    for number, (parameter, leaves) in enumerate(zip(function.arguments, inputs.arguments)):
        rows, spoiled = [], []
        for row, leaf in zip(unknown_datum(str(number), parameter.type), leaves):
            poison = rng.random(leaf.bits.shape) < 0.1 / leaf.count
            flags = [bv.variable(f"poison {len(assigned)} {n}", 1) for n in range(leaf.count)]
            [whole] = bv.variables_of(lane.bits for lane in row)
            assigned[whole] = bv.arrays.to_bytes(leaf.bits, leaf.width)
            assigned |= {flag: poison[:, n].astype(np.uint8) for n, flag in enumerate(flags)}
            rows.append(tuple(Lane(lane.bits, flag) for lane, flag in zip(row, flags)))
            spoiled.append(leaf.poisoned(poison))
        arguments.append(tuple(rows))
        given.append(tuple(spoiled))
    behaviour = meaning(function, arguments, memory, interpreter.addresses)
    inputs = type(inputs)(inputs.count, tuple(given), inputs.buffers)
    outcome = inputs.interpret(interpreter, Limits(2000, 100_000))
    regions = [(each.address, each.data) for each in inputs.buffers]
    regions += [(each.address, each.bytes.bits) for each in interpreter.initial_regions().values()]

    values = bv.Values(inputs.count, lambda addresses: _bytes_at(regions, addresses))
    for variable, data in assigned.items():
        values.assign(variable, data)
    for choice in behaviour.choices:
        if not (met := _choose(values, choice, rng)).all():
            return [f"a guess breaks its condition on input {met.argmin()}"]
    return list(_differences(behaviour, memory, values, outcome, tally))


def _bytes_at(regions, addresses):
    found = np.zeros(addresses.shape, np.uint8)
    for start, data in reversed(regions):
        rows, columns = (addresses - np.uint64(start) < data.shape[1]).nonzero()
        found[rows, columns] = data[rows % len(data), addresses[rows, columns] - np.uint64(start)]
    return found


def _choose(values, choice, rng):
    """A guess, perhaps with one bit flipped, or any bits; but only what meets the condition."""
    count, width = values.count, choice.variable.width
    guesses = np.stack([values.numbers(each) for each in choice.guesses])
    guess = guesses[rng.integers(len(guesses), size=count), np.arange(count)]
    noise = from_bytes(rng.integers(0, 256, (count, -(-width // 8)), np.uint8), width, 1)[:, 0]
    flips = Lanes.of(width, [[0, 1, 1 << (width - 1), 1 << width * 2 // 3 + 1]]).bits[0]
    other = np.where(rng.random(count) < 0.3, noise, guess ^ flips[rng.integers(4, size=count)])
    if choice.has_form is None:
        trial = bv.variable(f"trial of {choice.variable.name}", width)
        values.assign(trial, other)
        [condition] = bv.substitute([choice.condition], {choice.variable: trial})
        guess = np.where(values.numbers(condition) != 0, other, guess)
    values.assign(choice.variable, guess)
    return values.numbers(choice.condition) != 0


def _differences(behaviour, memory, values, outcome, tally):
    def holds(term):
        return values.numbers(term) != 0

    is_followed, is_undefined = (
        ~holds(behaviour.unmodelled),
        holds(behaviour.undefined | behaviour.trapped),
    )
    finished = outcome.status == Status.FINISHED
    for row in (is_undefined & finished).nonzero()[0][:1]:
        yield f"input {row} is not undefined"
    for row in np.isin(outcome.status, (Status.UNDEFINED, Status.TRAPPED)).nonzero()[0]:
        if is_followed[row] and not any(x in outcome.stop(row).reason for x in OUT_OF_SIGHT):
            tally["undefined"] += 1
            tally["undefined missed"] += not is_undefined[row]
    rows = finished & is_followed & ~is_undefined
    tally["inputs"] += int(rows.sum())
    observed = []
    for number, (lanes, expected) in enumerate(zip(behaviour.result, outcome.result, strict=True)):
        bits, poison = (np.stack([values.numbers(x) for x in each], 1) for each in zip(*lanes))
        assert (lanes[0].bits.width, len(lanes)) == (expected.width, expected.count)
        observed.append((f"leaf {number}", expected, bits, poison != 0))
    for contents in outcome.memory:
        if memory.runs or contents.written.any():
            expected = contents.bytes.poisoned(~contents.written)
            bits, poison, written = _stored(memory, values, contents)
            for row in ((written != contents.written).any(axis=1) & rows).nonzero()[0][:1]:
                yield f"input {row} writes other bytes"
            observed.append(("memory", expected, bits, poison | ~written))
    for place, expected, bits, poison in observed:
        wrong = ~expected.judge(bits).allowed | poison & ~expected.poison
        for row, lane in np.argwhere(wrong & rows[:, None])[:1]:
            got = "poison" if poison[row, lane] else hex(bits[row, lane])
            yield f"input {row}, {place}, lane {lane}: {got}, not {expected.bits[row, lane]:#x}"
        if place != "memory":
            tally["poison"] += int(expected.poison[rows].sum())
            tally["poison missed"] += int((expected.poison & ~poison)[rows].sum())


def _stored(memory, values, contents):
    bits = np.zeros(contents.written.shape, np.uint8)
    poison, written = np.zeros((2, *bits.shape), bool)
    for run in memory.runs:
        for offset, stores in run.bytes.items():
            places = values.numbers(run.base) + np.uint64((offset - contents.address) % 2**64)
            for when, byte in stores:
                [rows] = ((places < contents.size) & (values.numbers(when) != 0)).nonzero()
                bits[rows, places[rows]] = values.numbers(byte.bits)[rows]
                poison[rows, places[rows]] = values.numbers(byte.poison)[rows]
                written[rows, places[rows]] = True
    return bits, poison, written
