"""The IR passes that some options ask for."""

from __future__ import annotations

from dagsim.driver.rules import enabled_rules
from dagsim.options import Options
from ir.printer import quote_name
from ir.values import Function, Module
from transforms.instcombine import RULES
from transforms.passes import Pipeline
from transforms.pipeline import parse_pipeline


def pipeline_for(module: Module, options: Options) -> Pipeline:
    """The vectoriser, which is large, is loaded only if it is asked for."""

    def vectorizer(module: Module, function: Function) -> list[str]:
        from dagsim.driver.costs import costs_for
        from transforms.vectorize import vectorize

        costs = costs_for(options, module, function)
        reports = vectorize(module, function, costs, options.force_vector_width, options.tail_fold)
        return [
            f"the loop at %{quote_name(each.header)} is not vectorised: {each.reason}"
            for each in reports
            if not each.is_vectorized
        ]

    passes = parse_pipeline(options.passes or "")
    if options.force_vector_width is not None:
        from transforms.vectorize import check_width

        check_width(options.force_vector_width)
    return Pipeline(module, passes, enabled_rules(options, RULES), vectorizer)
