"""Decides whether terms of one bit can all be true.

    solver = Solver(Budget(work=10_000))
    model = solver.solve([bv.ne(a + b, b + a)], assumed=Facts([bv.ne(a, 0)]))

The answer is None if they cannot, or a `Model` in which they are. `GaveUp` is raised if neither is
found within the budget. Importing this loads no solver.
"""

from bv.solver.answers import Model
from bv.solver.budget import Budget, GaveUp, Undecided
from bv.solver.questions import Facts, Solver

__all__ = ["Budget", "Facts", "GaveUp", "Model", "Solver", "Undecided"]
