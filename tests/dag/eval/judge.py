"""Judges a rewrite by running it on a few seeded sets of registers and memory."""

import random
from functools import cache

from dag import floats, ops
from dag.eval.rewrites import RewriteRunner


def source(seed):
    """Lanes that lean towards the values at which rewrites go wrong."""

    @cache
    def contents(key, type_):
        generator = random.Random(f"{seed} {getattr(key, 'name', key)}")

        def lane():
            if type_.is_float and generator.random() < 0.7:
                number = generator.choice(
                    [0.0, 0.5, 2.5, 300.75, 2.0**31, 1e-40, 1e30, float("nan")]
                )
                return floats.encode(generator.choice([number, -number]), type_.bits)
            near = generator.choice([0, 0, type_.sign_bit, 1 << type_.bits // 2])
            choices = [
                generator.randrange(8),
                near + generator.randrange(-2, 2),
                generator.getrandbits(type_.bits),
            ]
            return choices[seed if seed < 3 else generator.randrange(3)]

        return type_.join([lane() for _ in range(type_.lanes)])

    return contents


class Judge:
    """For the rewrites of one function, which share most of their nodes."""

    def __init__(self, rewrites):
        self._runners = [RewriteRunner(source(seed)) for seed in range(5)]
        self._calls = {each.before: each.after for each in rewrites if each.before.op is ops.CALL}

    def difference(self, rewrite):
        _, before, after, _ = rewrite
        if before.op is ops.COPY_FROM_REG and after.operands[0] in self._calls:
            # A call and the reads of its results are lowered apart, and are only right together.
            chain, *others = after.operands
            rewrite = rewrite._replace(
                after=after.dag.rebuild(after, [self._calls[chain], *others])
            )
        return next(filter(None, (runner.difference(rewrite) for runner in self._runners)), None)
