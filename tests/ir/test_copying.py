from pathlib import Path

from ir.copying import copied
from ir.parser import parse_module
from ir.printer import print_module
from ir.values import Scalar
from ir.walk import metadata_in, reachable

SAMPLE = Path(__file__).with_name("sample.ll").read_text()


def parts(module):
    values = [x for each in module.functions.values() for x in reachable(each)]
    blocks = [x for each in module.functions.values() for x in each.blocks]
    every = [*values, *blocks, *module.variables.values(), *metadata_in(module)]
    return {each for each in every if not isinstance(each, Scalar)}


def test_a_copy_prints_alike_and_shares_only_scalars():
    module = parse_module(SAMPLE)
    copy = copied(module)
    assert print_module(copy) == print_module(module)
    assert len(parts(copy)) == len(parts(module)) > 50
    assert parts(copy).isdisjoint(parts(module))


def test_changing_a_copy_leaves_the_module_alone():
    module = parse_module(SAMPLE)
    before = print_module(module)
    for each in parts(copied(module)):
        for name in ("attributes", "result_attributes", "placement", "operands", "elements"):
            if isinstance(field := getattr(each, name, None), (dict, list)):
                field.clear()
        for attributes in getattr(each, "argument_attributes", ()):
            attributes.clear()
    assert print_module(module) == before
