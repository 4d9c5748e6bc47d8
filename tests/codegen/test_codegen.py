"""Every `.ll` file here is a FileCheck test, and each of its functions is run on every target.

Along the way, the DAG is run before and after each rewrite, and the rules and instructions that
were used are noted, so that none goes untested.
"""

import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path

import pytest

import dagsim
from dag import ops
from dag.attributes import Access, Register
from dag.dump import format_dag
from dag.types import CHAIN, i64
from dagsim.cli import main
from dagsim.driver.compiler import Compiler
from dagsim.targets import ALL_TARGETS, choose, flags_of
from difftest.check.function import check_function
from ir.values import Module
from isel.mir.layout import instructions_of
from tests.codegen import generated
from tests.dag.eval.judge import Judge
from transforms.instcombine import RULES as IR_RULES

FILES = sorted(Path(__file__).parent.glob("*.ll"))
TARGETS = dict.fromkeys(ALL_TARGETS, 1) | {"avx2,fma,f16c,popcnt,lzcnt,bmi,bmi2,vpclmulqdq": 1}
TARGETS |= {
    "ssse3": 5,
    "sse4.1,pclmul": 3,
    "avx2": 7,
    "avx2,xop": 4,
    "avx512f": 3,
    "avx512,avx512vbmi,avx512vbmi2,avx512vnni,avx512ifma,avx512bitalg,avx512vpopcntdq": 2,
    "neon,crc,aes,dotprod": 50,
}
"""A target that differs little from its neighbours gets only every nth plain generated function."""
RUN_LINES = [
    pytest.param(file, line, id=f"{file.stem}-{number}")
    for file in FILES
    for number, line in enumerate(re.findall(r"^; RUN: (.*)", file.read_text(), re.MULTILINE))
]
RUNS_FOR_EACH_RULE_AND_TYPE = 2
RULES_FOR_POISON = {"propagate-poison", "shift-out-of-range"}
"""While they are right, what they replace is poison or undef, so that any result would do."""


@pytest.mark.parametrize(("file", "line"), RUN_LINES)
def test_run_line(file, line, capsys):
    command, checker = (
        shlex.split(part.replace("%s", shlex.quote(str(file)))) for part in line.split("|")
    )
    assert (command[0], checker[0]) == ("dagsim", "filecheck")
    assert main(command[1:]) == 0
    output = capsys.readouterr().out
    result = subprocess.run(
        [sys.executable, "-m", *checker], input=output, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


def row_name(row):
    """Its legacy, VEX, longer and masked forms derive from one line, and count as one."""
    root, *below = row.pattern
    if root is ops.VSELECT and isinstance(below[0], tuple):
        root = below[0][0]
    return f"{root}: {re.sub(r'(^|(?<=_))V', '', row.op.name)}"


@dataclass
class Findings:
    wrong_results: list = field(default_factory=list)
    wrong_rewrites: list = field(default_factory=list)
    rules: set = field(default_factory=set)
    judged: set = field(default_factory=set)
    """The rules for which a wrong result would have been reported."""
    rows: set = field(default_factory=set)
    compiled: set = field(default_factory=set)


def flags_for(features):
    level, *others = features.split(",")
    return dagsim.TargetFlags(features=(*flags_of(level).features, *others))


class Exercise:
    """Compiles everything for one target. What brings nothing new is not run again."""

    def __init__(self, features):
        self.found = Findings()
        self._rewrites = []
        self._runs = Counter()
        self._forms = set()
        options = dagsim.Options(flags_for(features))
        text = generated.module_text(choose(options.target, Module("")).target, TARGETS[features])
        for module in [*map(dagsim.read_module, FILES), dagsim.parse_module(text, "generated")]:
            compiler = Compiler(module, options, self._rewrites.append)
            for function in compiler.functions():
                self._try(compiler, function, f"{Path(module.file).name}: @{function.name}")
            self.found.wrong_rewrites += [text for text in compiler.warnings() if "undo" in text]

    def _try(self, compiler, function, where):
        self._rewrites.clear()
        try:
            compiled = compiler.compile(function)
            program = compiler.program(function, compiled)
        except (dagsim.InputError, dagsim.InternalError) as error:
            if "not supported on this target" not in str(error):
                self.found.wrong_results.append(f"{where}: {error}")
            return
        rows = {step.row for step in instructions_of(compiled.function) if step.row.pattern}
        self.found.compiled.add(where)
        self.found.rows |= set(map(row_name, rows))
        is_new = self._run_rewrites(where) or not rows <= self._forms
        self._forms |= rows
        case = (where, program.text, program.places)
        if (is_new or compiler.module.file != "generated") and case not in _passed:
            verdict = check_function(compiler.module, function, program, inputs=256)
            if verdict.verdict == "pass":
                _passed.add(case)
            # The interpreter cannot follow an indirect call. The linking tests run those.
            elif "runs no indirect calls" not in (verdict.reason or ""):
                self.found.wrong_results.append(f"{where}: {verdict.to_json()}")

    def _run_rewrites(self, where):
        """Says whether a rule met an operation and type for the first time."""
        judge, kinds = Judge(self._rewrites), len(self._runs)
        for rewrite in self._rewrites:
            name, before = rewrite.rule.name, rewrite.before
            self.found.rules.add(name)
            # All chains have one type, so they are told apart by what is stored or tested.
            subject = before.operands[1] if before.type is CHAIN else before
            self._runs[key := (name, subject.op, subject.type)] += 1
            if self._runs[key] > RUNS_FOR_EACH_RULE_AND_TYPE:
                continue
            if difference := judge.difference(rewrite):
                dags = f"{format_dag(before)}\n{format_dag(rewrite.after)}"[:3000]
                self.found.wrong_rewrites.append(f"{where}: {name}: {difference}\n{dags}")
            if name not in self.found.judged and judge.difference(spoiled(rewrite)):
                self.found.judged.add(name)
        return len(self._runs) > kinds


def spoiled(rewrite):
    """With a result that has nothing to do with the node."""
    dag, type_ = rewrite.before.dag, rewrite.before.type

    def stranger(type_):
        return dag.node(ops.COPY_FROM_REG, type_, dag.entry, attr=Register("stranger"))

    if type_ is not CHAIN:
        return rewrite._replace(after=stranger(type_))
    if rewrite.after is not dag.entry:
        return rewrite._replace(after=dag.entry)
    return rewrite._replace(after=dag.store(dag.entry, stranger(i64), stranger(i64), Access(8, 1)))


_passed = set()
"""Targets often agree on the code, and then once is enough."""


def exercise(features):
    return Exercise(features).found


@pytest.fixture(scope="module")
def findings(request):
    """For the targets that the chosen tests need. A test that names none needs them all."""
    wanted = set()
    for test in request.session.items:
        if test.path == request.path and "findings" in test.fixturenames:
            wanted |= (
                {test.callspec.params["features"]} if hasattr(test, "callspec") else {*TARGETS}
            )
    longest_first = sorted((each for each in TARGETS if each in wanted), key=TARGETS.get)
    with ProcessPoolExecutor(min(os.cpu_count(), len(wanted), 8), get_context("fork")) as pool:
        return dict(zip(longest_first, pool.map(exercise, longest_first)))


@pytest.mark.parametrize("features", TARGETS)
def test_machine_code_agrees_with_the_interpreter(findings, features):
    assert not findings[features].wrong_results, "\n".join(findings[features].wrong_results[:20])


@pytest.mark.parametrize("features", TARGETS)
def test_every_rewrite_keeps_the_value_of_its_node(findings, features):
    assert not findings[features].wrong_rewrites, "\n".join(findings[features].wrong_rewrites[:5])


def test_every_function_compiles_for_some_target(findings):
    compiled = set().union(*(found.compiled for found in findings.values()))
    modules = [dagsim.read_module(file) for file in FILES]
    defined = {
        f"{Path(module.file).name}: @{function.name}"
        for module in modules
        for function in module.functions.values()
        if function.is_definition
    }
    assert not defined - compiled


def test_every_rule_is_exercised(findings):
    used = set().union(*(found.rules for found in findings.values()))
    rules = [rule for rule in dagsim.list_rules() if rule not in IR_RULES]
    assert [rule.name for rule in rules if rule.is_sound and rule.name not in used] == []


def test_a_wrong_result_of_any_rule_would_be_reported(findings):
    used = set().union(*(found.rules for found in findings.values()))
    judged = set().union(*(found.judged for found in findings.values()))
    assert used - judged <= RULES_FOR_POISON


def test_every_instruction_is_exercised(findings):
    used = set().union(*(found.rows for found in findings.values()))
    targets = (choose(flags_for(features), Module("")).target for features in TARGETS)
    rows = {row_name(row) for target in targets for row in target.rows() if row.asm}
    assert sorted(rows - used) == []
