"""How far each rule is proved, as text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import indent

from dagsim.escaping import printable
from difftest.prove.rules.record import RuleProof

_MOST_TYPES = 6


def format_proofs(proofs: Sequence[RuleProof], lists_unfired: bool) -> str:
    """What is wrong comes last, where it is seen."""
    listed = [each for each in proofs if each.obligations or lists_unfired]
    listed.sort(
        key=lambda each: ("proved", "never fired", "not proved", "wrong").index(each.verdict)
    )
    width = max((len(each.name) for each in listed), default=0)
    lines = [line for each in listed for line in _lines(each, width)]
    if len(proofs) > 1:
        counts = Counter(each.verdict for each in proofs)
        verdicts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
        proved, total = (sum(vars(x)[key] for x in proofs) for key in ("proved", "obligations"))
        lines.append(f"{verdicts}; {proved} of {total} obligations proved")
    return printable("".join(f"{line}\n" for line in lines))


def _lines(proof: RuleProof, width: int) -> Iterator[str]:
    line = f"{proof.name:{width}}  {proof.verdict:11}"
    if proof.obligations:
        line += f"  {proof.proved} of {proof.obligations}"
    if proof.types:
        line += f", at {_some(list(proof.types))}"
    if widths := [lane for lane, is_proved in proof.general.items() if is_proved]:
        line += f"; for all claims at {_some(widths)}"
    yield line.rstrip()
    for reason, count in proof.reasons.items():
        yield f"  {count} because {reason}: {proof.examples[reason]}"
    if proof.counterexample is not None:
        case, text = proof.counterexample
        yield f"  on {case}"
        yield indent(text, "    ")


def _some(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_TYPES
    return " ".join(names[:_MOST_TYPES]) + f" and {rest} more" * (rest > 0)
