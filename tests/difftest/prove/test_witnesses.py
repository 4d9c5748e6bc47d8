import bv
from difftest.prove.behaviour import Choice, Obligation
from difftest.prove.witnesses import Witnesses


def test_a_guess_is_worked_out_with_what_the_earlier_choices_really_are():
    first, second, third, x, got = (bv.variable(name, 32) for name in "abcxy")
    guess = bv.fadd(second, x)
    choices = [Choice(first), Choice(second), Choice(third, (guess,), has_form=lambda _: False)]
    # The first is matched with a term that has the guess in it, and the second with one of its own.
    obligations = [
        Obligation("", bv.TRUE, first ^ guess, got),
        Obligation("", bv.TRUE, second, got ^ first),
    ]
    chosen, taken = Witnesses(choices, obligations).applied([second, third])
    assert taken is bv.fadd(chosen, x)
