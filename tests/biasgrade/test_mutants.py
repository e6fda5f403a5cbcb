"""The mutants that `prove` makes. test_prove.py shows that `prove` can fail."""

import ast

import pytest

from biasgrade.lab.mutants import LoopGuard, mutants


def cell(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return f"def f(a: list, b: list, n: int = 1):\n    n = n + 0\n    # BEGIN SOLUTION\n{body}    # END SOLUTION"


@pytest.mark.parametrize(
    ("right", "mutated"),
    [
        ("return n < 3", "return n > 3"),
        ("return n < 3", "return n <= 3"),
        ("return n < 3", "return n < 4"),
        ("return average(a, weights=b)", "return average(a)"),
        ("return n * log(a)", "return log(a)"),
        ("return a.mean() - b.mean()", "return b.mean() - a.mean()"),
        ("return a.mean() - b.mean()", "return a.mean() + b.mean()"),
        ("return a.mean() - b.mean()", "return a.mean() - a.mean()"),
        ("return a['FP'] / a['TN']", "return a['TN'] / a['TN']"),
        ("return a[~b]", "return a[b]"),
        ("return abs(min(a))", "return min(a)"),
        ("return abs(min(a))", "return abs(max(a))"),
        ("return n in ('B-PER', 'I-PER')", "return n in ('B-PER',)"),
    ],
)
def test_the_mutants_hold_the_likely_ones_and_touch_only_the_answer(right, mutated):
    made = list(mutants(cell(right)))
    assert ast.unparse(ast.parse(cell(mutated))) in [ast.unparse(mutant.tree) for mutant in made]
    assert all("n: int=1" in (text := ast.unparse(mutant.tree)) and "n = n + 0" in text for mutant in made)
    assert len({mutant.change for mutant in made}) == len({ast.dump(mutant.tree) for mutant in made}) == len(made)


def test_a_mutant_that_loops_for_ever_is_stopped():
    source = cell("while n < 5:", "    n += 1", "return n")
    LoopGuard(100).run(ast.parse(source), variables := {})
    assert variables["f"]([], []) == 5
    endless = next(mutant for mutant in mutants(source) if mutant.change == "n += 1 -> n -= 1")
    LoopGuard(100).run(endless.tree, variables)
    with pytest.raises(TimeoutError):
        variables["f"]([], [])
