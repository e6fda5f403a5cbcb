"""The check and the grader agree, advice fits, and a docstring's example does no harm."""

import ast
import doctest
from dataclasses import replace
from functools import cache
from random import Random

import jupytext
import matplotlib.pyplot as plt
import numpy as np
import pytest
import seaborn as sns
from support import KIT

from biasgrade.authoring.prove import Bench, solutions
from biasgrade.lab.hidden import load_module
from biasgrade.lab.master import all_labs, find_lab
from biaslab.checks import Case, Exercise, exercises
from biaslab.checks.attempt import try_visible
from biaslab.checks.codec import decode, encode
from biaslab.checks.plots import draw, make_spare_axes, missing_basics
from biaslab.checks.scoring import failed_groups

ERRORS = ["type1_error", "type2_error", "type3_error"]


solved = cache(lambda number: solutions(find_lab(number)))


def advice(number, name, function):
    return try_visible(name, function, exercises(find_lab(number).name)[name]).advice


@pytest.mark.parametrize("places", range(1, 7))
@pytest.mark.parametrize("name", ERRORS)
def test_a_sum_of_rounded_shares_is_stopped(name, places):
    def by_name(tags, counts=None):
        weights = [1] * len(tags) if counts is None else list(counts)
        is_error = [solved("1")[name]([tag]) for tag in tags]
        return sum(
            round(error * weight / sum(weights), places) for error, weight in zip(is_error, weights, strict=True)
        )

    assert advice("1", name, by_name)


def test_a_sum_of_rounded_errors_is_stopped_and_named():
    def summed(*args):
        return round(solved("1")["type2_error"](*args), 4) + round(solved("1")["type3_error"](*args), 4)

    assert "round" in advice("1", "type1_error", summed)


def test_a_plot_that_would_mislead_is_stopped():
    lines, dots = solved("1")["plot_errors"], solved("2")["plot_bias"]

    def short_diagonal(table, ax):
        dots(table, ax)
        ax.lines[0].set_data([0, 1], [0, 1])

    assert "do not round" in advice("1", "plot_errors", lambda rates, ax: lines(rates.round(2), ax))
    assert "Delete plt.show()" in advice("1", "plot_errors", lambda rates, ax: (lines(rates, ax), plt.show()))
    assert "limits" in advice("2", "plot_bias", lambda table, ax: (dots(table, ax), ax.axis([0, 1, 0, 1])))
    assert "diagonal" in advice("2", "plot_bias", short_diagonal)


@pytest.mark.parametrize(
    ("number", "name", "right", "wrong", "says"),
    [
        ("1", "gap_interval", "integers(len(rows),", "integers(len(rows) - 1,", "last row"),
        ("3", "bootstrap_interval", "choice(a,", "choice(a[:-1],", "last value"),
        ("3", "bootstrap_interval", "choice(b,", "choice(b[:-1],", "last value"),
        ("3", "bootstrap_interval", r", size=len(", ", size=None and len(", "a size"),
        ("3", "bootstrap_interval", "percentile(gaps,", "percentile(np.mean(gaps),", "axis=1"),
        ("3", "confusion_counts", "(flagged & happened)", "(flagged == 1 & happened == 1)", "brackets"),
    ],
)
def test_a_slip_gets_advice_that_fits(number, name, right, wrong, says):
    bench = Bench(find_lab(number), name)
    exec(bench.source.replace(right, wrong), bench.imports)
    assert says in advice(number, name, bench.imports[name])


def test_prove_finds_rounding_along_the_way_that_no_visible_case_shows():
    bench = Bench(find_lab("3"), "forced_fpr")
    bench.check = replace(bench.check, cases=bench.check.cases[:2])
    assert "the solution, with ppv rounded to 4 places," in [one.answer for one in bench.trials() if one.fault]


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_the_solutions_pass_the_hidden_cases_of_other_seeds(lab):
    hidden = load_module(KIT / "grading" / "labs" / f"{lab.name}.py")
    for seed in range(2):
        cases = hidden.cases(Random(seed))
        for name in lab.plain_exercises:
            assert failed_groups(lab.name, name, solved(lab.name)[name], decode(encode(cases[name]))) == []


def test_a_browsers_32_bit_counts_are_explained():
    def as_in_a_browser():
        return np.ones(2, np.int64).astype(np.int32, casting="safe")

    assert "counts.astype(int)" in try_visible("f", as_in_a_browser, Exercise([Case({}, 1)])).advice


def test_rounding_too_far_is_named():
    exercise = Exercise([Case({}, {"share": 2 / 7})])
    assert "looks rounded" in try_visible("f", lambda: {"share": 0.286}, exercise).advice
    assert "rounded" not in try_visible("f", lambda: {"share": 0.28}, exercise).advice
    assert try_visible("f", lambda: {"share": 0.2857}, exercise).state == "passed"


def labelled(ax):
    ax.plot([0, 1])
    ax.set(xlabel="x", ylabel="y")


@pytest.mark.parametrize(
    ("drawer", "is_right"),
    [
        (lambda ax: plt.plot([0, 1]), False),
        (lambda ax: sns.lineplot(x=[0, 1], y=[0, 1]), False),
        (lambda ax: labelled(plt.subplots()[1]), False),
        (lambda ax: (labelled(ax), plt.axline((0, 0), slope=1)), False),
        (lambda ax: (ax.plot([0, 1]), plt.xlabel("x"), plt.ylabel("y")), False),
        (lambda ax: (plt.sca(ax), labelled(plt.gca())), True),
        (lambda ax: (labelled(ax), plt.grid()), True),
    ],
)
def test_a_plot_must_be_on_the_axes_given(drawer, is_right):
    figures = plt.get_fignums()
    problem = missing_basics(draw(drawer, {}))
    assert problem is None if is_right else "on `ax`" in problem
    make_spare_axes()
    assert plt.get_fignums() == figures
    assert [missing_basics(draw(drawer, {})) for _ in range(2)] == [problem, problem]
    assert plt.get_fignums() == figures


@pytest.mark.parametrize("name", ERRORS)
@pytest.mark.parametrize("body", ["0.123", "'0.1'", "misspelt", "1 / 0", "__import__('nothing')"])
def test_advice_on_missing_counts_is_for_those_who_miss_them(name, body):
    assert "counts" not in advice("1", name, eval(f"lambda tags, counts=None: {body}"))
    right = solved("1")[name]
    assert "`counts` is None" in advice("1", name, lambda tags, counts=None: right(tags, list(counts)))


def test_what_is_special_about_a_case_is_said_only_where_it_fits():
    exercise = Exercise([Case({"n": 0}, 0, about="Mind the zero."), Case({"n": 2}, 3, about="Mind the two.")])

    def told(function):
        return try_visible("f", function, exercise).advice

    assert "Mind the zero" in told(lambda n: 6 / n) and "Mind the two" in told(lambda n: n)
    assert "Mind" not in told(lambda n: 7) + told(lambda n: n.size) + told(lambda n: n and eval("misspelt"))


def test_a_count_that_is_a_float_is_explained():
    exercise = Exercise([Case({}, 1)])
    assert "round(x) gives one" in try_visible("f", lambda: range(2.0), exercise).advice
    assert "round(x)" not in try_visible("f", lambda: range("2"), exercise).advice


def test_advice_on_rows_is_for_tables():
    assert advice("1", "errors_by_year", lambda *_: [0.1, 0.2]).startswith("Return a DataFrame")


def names(code, *uses):
    nodes = list(ast.walk(ast.parse(code)))
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.alias)}
    return defined | {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, uses)}


@pytest.mark.parametrize(
    "master", [*(lab.path for lab in all_labs()), KIT / "solutions/template/master.py"], ids=lambda path: path.stem
)
def test_a_docstrings_example_sets_no_name_that_the_lab_uses(master):
    cells = [cell.source for cell in jupytext.read(master, fmt="py:percent").cells if cell.cell_type == "code"]
    functions = [node for cell in cells for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.FunctionDef)]
    texts = [ast.get_docstring(function) or "" for function in functions]
    examples = [example.source for text in texts for example in doctest.DocTestParser().get_examples(text)]
    assert examples
    assert names("".join(examples), ast.Store) & names("\n".join(cells), ast.Store, ast.Load) == set()
