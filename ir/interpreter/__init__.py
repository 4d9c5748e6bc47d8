"""The batched interpreter that defines "right". docs/semantics.md says what it decides.

    interpreter = Interpreter(function)             # raises UnsupportedError here, or never
    outcome = interpreter.run(count, [Lanes.of(32, rows), pointers], [Region(address, data)])
    finished = outcome.status == Status.FINISHED
    allowed, compared = outcome.result[0].judge(actual_bits)
    allowed, compared = outcome.memory[0].bytes.judge(actual_bytes)

Values
    A scalar or vector is a `Lanes`: `bits` is an array of inputs x lanes, of `dtype_of(width)`,
    which is the smallest unsigned type that fits, or Python integers past 64 bits. Floats are their
    bits, and pointers are 64-bit addresses. A struct or array is a tuple with a `Lanes` for each of
    its `ir.types.leaves`. `Lanes.of(width, rows, poison=, undef=)` makes one, and
    `constant_value(constant)` gives the single row of an IR constant. An argument with a single
    row serves every input. `to_bytes` and `from_bytes` pack bits as memory does.

    `poison` and `exact` (one value alone is right) are masks of lanes; `undef` and `unknown` are
    masks of bits. `judge(actual)` gives two masks of lanes: those where IR allows the actual bits,
    and those where it could have refused some.

Outcomes
    `result` has a `Lanes` for each leaf of the result type, all poison for an input that did not
    finish. `stop(input)` says why and where it did not, and names the undefined callee for
    `Status.CALLED`. `steps` counts each input's backward branches and calls, which `step_limit`
    bounds. `trace` has the edges that each took. Given a `World`, functions with no body are
    modelled, and `calls` records them.

Memory
    A `Region` is one object at a fixed address, of which each input has its own copy. Regions do
    not overlap: pointers overlap by pointing into the same one. `outcome.memory` has the `Contents`
    of each region in the order given, then of the other global variables: the final `bytes`, masks
    of those `read` and `written`, and the largest `alignment` that an access asked for. The memory
    of an input that did not finish is as it was when it stopped. If an access, or a
    `dereferenceable` attribute, stopped it, then `bad_address`, `bad_size` and `bad_alignment` say
    what was asked for; `bad_size` is otherwise 0.

    `interpreter.globals` lists the variables and functions whose addresses are used, and
    `interpreter.addresses` says where they lie: as given to `Interpreter(function, addresses)`, or
    else on pages of their own from 0x0100_0000. `initial_regions()` gives each variable's bytes by
    name, zeros for one with no initializer. A region passed to `run` that covers a variable
    replaces these. `bytes_per_input` estimates what variables and allocas take, to size a batch by.
"""

from bv.arrays import dtype_of, from_bytes, to_bytes
from ir.interpreter.constants import constant_value
from ir.interpreter.interpreter import Interpreter, Outcome
from ir.interpreter.lanes import Datum, Judgement, Lanes
from ir.interpreter.memory import Contents, Region
from ir.interpreter.operations import supported_instructions, supported_intrinsics
from ir.interpreter.outside import World
from ir.interpreter.progress import Status, Stop

__all__ = [
    "Contents",
    "Datum",
    "Interpreter",
    "Judgement",
    "Lanes",
    "Outcome",
    "Region",
    "Status",
    "Stop",
    "World",
    "constant_value",
    "dtype_of",
    "from_bytes",
    "supported_instructions",
    "supported_intrinsics",
    "to_bytes",
]
