"""What running and checking find, as plain data."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from dag.dump import phase_name
from difftest import hexadecimal
from ir.errors import InputError, Location
from ir.types import ScalarType

Kind = Literal["lane", "memory", "fault", "timeout", "clobber", "call", "undefined"]


class CompilerCrash(InputError):
    """Another compiler crashed or hung on a function."""

    function = ""
    """Its name, if the compiler gave it."""


class CompilerHang(CompilerCrash):
    """Trying again is costly."""


@dataclass(frozen=True)
class Lane:
    """One lane of a result. Those of a struct's members follow each other."""

    type: ScalarType
    expected: int | None
    """None unless exactly one value is right."""
    freedom: str
    """If more are: `poison`, `undef`, `any NaN` and the like."""
    got: int | None
    """None if the machine code did not return."""
    wrong: bool
    got_freedom: str = ""
    """Between IR and IR, what stands in place of a value that was got."""


@dataclass(frozen=True)
class BufferResult:
    name: str
    expected: tuple[int | None, ...]
    got: tuple[int | None, ...]
    wrong: tuple[int, ...]
    """The offsets of the bytes that IR does not allow."""
    written: tuple[int, ...]
    """The offsets of the bytes that the interpreter wrote."""


@dataclass(frozen=True)
class Mismatch:
    kind: Kind
    reason: str
    lane: int | None = None
    buffer: str | None = None
    offset: int | None = None
    expected: int | None = None
    """One of the values that IR allows."""
    got: int | None = None

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class RunResult:
    """One input, and what the interpreter and the machine code made of it."""

    function: str
    args: tuple[str, ...]
    buffers: dict[str, bytes]
    """As they were before the call."""
    seed: int
    lanes: tuple[Lane, ...]
    memory: tuple[BufferResult, ...]
    mismatch: Mismatch | None = None
    skipped: str | None = None
    """Why the interpreter did not finish. Nothing is compared then."""
    is_undecided: bool = False
    """Whether nothing was compared, although IR does not allow just any result."""
    is_between_irs: bool = False
    """Whether another function stood in place of machine code."""

    def flags(self) -> str:
        """The flags of `dagsim run` that repeat this input, quoted for a shell."""
        words = [word for arg in self.args for word in ("--arg", arg)]
        for name, data in self.buffers.items():
            words += ["--buffer", f"{name}={hexadecimal.spell(data)}"]
        return shlex.join([*words, "--seed", str(self.seed)])

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {
            "expected": [lane.expected for lane in self.lanes],
            "got": [lane.got for lane in self.lanes],
        }
        if self.memory:
            found["buffers"] = {
                each.name: {"expected": list(each.expected), "got": list(each.got)}
                for each in self.memory
            }
        if self.mismatch:
            found["mismatch"] = self.mismatch.to_json()
        if self.skipped:
            found["skipped"] = self.skipped
        return found


class Site(NamedTuple):
    """A step in the history of a block, and which run of that block shows it to be wrong."""

    function: str
    block: int
    step: int
    visit: int
    location: Location | None
    """Of the IR that the step's node comes from."""


class NodeValue(NamedTuple):
    mark: str
    """`-` for a node that a step takes away, `+` for one that it adds, or else a space."""
    text: str
    lanes: tuple[str, ...]
    wrong: tuple[int, ...]


@dataclass(frozen=True)
class Blame:
    """The first step of compilation after which the result is wrong."""

    phase: str | None
    """Its title, or None if the step could not be found."""
    rule: str | None
    """Or the instruction that was selected."""
    summary: str
    source: str | None = None
    """The file and line of the rule."""
    site: Site | None = None
    nodes: tuple[NodeValue, ...] = ()

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"phase": self.phase and phase_name(self.phase), "rule": self.rule}
        found["summary"] = self.summary
        if self.source is not None:
            found["source"] = self.source
        if self.site is not None:
            found |= {"function": self.site.function, "block": self.site.block}
            found |= {"line": self.site.location.line} if self.site.location else {}
        if self.site is not None or self.nodes:
            for key, wanted in (("inputs", " "), ("before", "-"), ("after", "+")):
                nodes = (node for node in self.nodes if node.mark == wanted)
                found[key] = [{"node": node.text, "lanes": list(node.lanes)} for node in nodes]
        return found


@dataclass(frozen=True)
class Verdict:
    function: str
    target: str
    verdict: Literal["pass", "mismatch", "inconclusive", "unsupported", "error"]
    inputs: int = 0
    """How many were tried. A mismatch ends the check early."""
    compared: float = 0.0
    """The share of result lanes and written bytes that were compared."""
    reason: str | None = None
    counterexample: RunResult | None = None
    skipped: int = 0
    """How many inputs the interpreter did not finish, most often for undefined behaviour."""
    most_steps: int = 0
    """The most backward branches and calls that a compared input took."""
    confirmed: bool = False
    """Whether the mismatch was seen on the host processor."""
    is_foreign: bool = False
    """Whether the error lies in another compiler, and not in dagsim."""
    blame: Blame | None = None
    """For a mismatch in dagsim's own code."""
    source: str = "dagsim"
    """Where the code came from."""
    allows_anything: bool = False
    """Whether it is inconclusive only because the IR itself allows every result."""
    guided: int = 0
    """How many more inputs were tried, in search of unreached code and in long runs."""
    unreached: tuple[str, ...] = ()
    """For a pass, the IR blocks and the machine code that no compared input ran."""
    is_unchanged: bool = False
    """Between IR and IR, whether the two are the same, with all that they use."""

    proved: bool = False
    """For a pass, whether it holds for all inputs."""
    unproved: str | None = None
    """For a pass, why not, if a proof was tried."""
    by_solver: bool = False
    """For a mismatch, whether it took the solver to find it."""

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {
            "function": self.function,
            "target": self.target,
            "source": self.source,
            "verdict": self.verdict,
            "inputs": self.inputs,
            "compared": float(f"{self.compared:.3g}"),
            "skipped": self.skipped,
        }
        if self.guided:
            found["guided"] = self.guided
        if self.verdict == "pass":
            found |= {"proved": self.proved, "unreached": list(self.unreached)}
            if not self.proved:
                found["reason"] = self.unproved or "no proof was asked for"
        if self.is_unchanged:
            found["unchanged"] = True
        if self.most_steps:
            found["most_steps"] = self.most_steps
        if self.reason is not None:
            found["reason"] = self.reason
        if (example := self.counterexample) and example.mismatch:
            found["confirmed"] = self.confirmed
            found["counterexample"] = {
                **example.mismatch.to_json(),
                "args": list(example.args),
                "buffers": {name: data.hex() for name, data in example.buffers.items()},
                "seed": example.seed,
            }
        if self.blame is not None:
            found["blame"] = self.blame.to_json()
        return found
