import dagsim
from dag import ops
from dag.attributes import Register
from dag.combiner import combine
from dag.graph import Dag
from dag.rules import Rewriter, Rules, Stage
from dag.types import CHAIN, i32
from dagsim.driver.compiler import Compiler
from dagsim.targets import choose
from ir.values import Module
from tests.dag.eval.judge import Judge

KNOWN_ZERO = """
define <8 x i16> @f(<4 x float> %x) {
  %narrow = fptoui <4 x float> %x to <4 x i16>
  %r = shufflevector <4 x i16> %narrow, <4 x i16> zeroinitializer,
                     <8 x i32> <i32 0, i32 4, i32 1, i32 4, i32 2, i32 4, i32 3, i32 4>
  ret <8 x i16> %r
}
"""


def dag_of_sum():
    dag = Dag(choose(dagsim.TargetFlags(), Module("")).target)
    x, y = (dag.node(ops.COPY_FROM_REG, i32, dag.entry, attr=Register(n)) for n in (0, 1))
    dag.root = dag.node(ops.COPY_TO_REG, CHAIN, dag.entry, x + y, attr=Register(2))
    return dag, x, y


def test_equal_nodes_are_one_node():
    dag, x, y = dag_of_sum()
    assert x + y is dag.root.operands[1]
    assert dag.constant(i32, 3) + x is x + 3
    assert dag.undef(i32) is not dag.poison(i32)


def test_rules_that_undo_each_other_are_named():
    rules = Rules()

    @rules.on(ops.ADD)
    def there(dag, node):
        return node.operands[0] ^ node.operands[1]

    @rules.on(ops.XOR)
    def back(dag, node):
        return node.operands[0] + node.operands[1]

    (dag, x, y), rewriter = dag_of_sum(), Rewriter(rules)
    combine(dag, rewriter, Stage.INITIAL, lambda _: True)
    assert list(rewriter.loops) == [("back", "there")]
    assert dag.root.operands[1] in (x + y, x ^ y)


def test_running_the_dag_singles_out_the_unsound_rule():
    rewrites, module = [], dagsim.parse_module(KNOWN_ZERO)
    options = dagsim.Options(unsound_rules=("blend-zero-known-bits",))
    Compiler(module, options, rewrites.append).compile(module.functions["f"])
    judge = Judge(rewrites)
    wrong = {step.rule.name for step in rewrites if judge.difference(step)}
    assert wrong == {"blend-zero-known-bits"}
