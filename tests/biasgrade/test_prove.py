"""`prove` must be able to fail: each test spoils one sound exercise in one way."""

from dataclasses import replace

import nbformat
import pytest
from support import LAB1

from biasgrade.authoring.deal import draw_cases
from biasgrade.authoring.execute import execute
from biasgrade.authoring.prove import Bench
from biasgrade.lab.hidden import KnownAnswers
from biasgrade.lab.master import find_lab
from biaslab import LabError
from biaslab.checks import codec, difference


@pytest.fixture
def bench():
    return Bench(LAB1, "type3_error")


def faults(bench, *kinds):
    return [f"{trial.answer} {trial.fault}" for trial in bench.trials() if trial.fault and trial.kind in kinds]


def test_a_mutant_survives_when_no_hidden_case_has_weights(bench):
    assert faults(bench, "mutant") == []
    bench.hidden = [case for case in bench.hidden if "counts" not in case.args]
    (fault,) = faults(bench, "mutant")
    assert "without weights=counts" in fault and "gets full marks" in fault


def test_a_mutant_cannot_be_declared_harmless_if_it_is_wrong_or_gone(bench):
    bench.known = KnownAnswers()
    bench.known.harmless("type3_error", "without weights=counts", "a < b -> a > b", because="wishful")
    wrong, gone = faults(bench, "harmless")
    assert "fails its check: You ignored the counts" in wrong and "is no mutant" in gone


@pytest.mark.parametrize("name", ["type3_error", "errors_by_year", "plot_errors"])
def test_a_constant_earns_a_group_with_one_answer(name):
    bench = Bench(LAB1, name)
    bench.hidden = bench.hidden[:1]
    assert "a constant earns the points" in faults(bench, "cheat")[0]


def test_a_memoriser_earns_a_group_that_repeats_the_visible_cases(bench):
    bench.hidden = [replace(case, about="seen before") for case in bench.check.cases]
    (fault,) = faults(bench, "cheat")
    assert "memorises" in fault and "seen before" in fault


def test_known_answers_that_are_too_few_or_misjudged(bench):
    bench.known = known = KnownAnswers()
    known.right("type3_error")(lambda tags, counts=None: 0.2)
    known.wrong("type3_error", "anything")(bench.solution)
    known.wrong("type3_error", "not what it is told")(lambda tags, counts=None: 0.1)
    expected = ["fails its check", "gets full marks", "which lacks", "keep 2", "keep 3"]
    assert all(words in fault for words, fault in zip(expected, faults(bench, "right", "wrong"), strict=True))


def test_rounding_is_a_fault_when_no_visible_case_shows_it():
    bench = Bench(find_lab("3"), "forced_fpr")
    assert faults(bench, "near") == []
    bench.check = replace(bench.check, cases=bench.check.cases[:1])
    two, three, *_ = faults(bench, "near")
    assert "rounded to 2 places, passes its check, but loses the points" in two and "3 places" in three


def test_a_container_is_a_fault_when_only_a_hidden_case_refuses_it():
    bench = Bench(find_lab("3"), "confusion_counts")
    visible = [case.expected for case in bench.check.cases]

    def fussy(got, expected):
        return difference(got, expected) if expected in visible or isinstance(got, dict) else "Return a dict."

    bench.check = replace(bench.check, judge=fussy)
    (fault,) = faults(bench, "near")
    assert "as a Series, passes its check, but loses the points" in fault


def test_a_draw_that_misses_a_mutant_is_passed_over_and_none_is_an_error(bench, monkeypatch):
    lab = replace(LAB1, left_out=frozenset(LAB1.parts) - {"type3_error"})
    unweighted = codec.encode([case for case in bench.hidden if "counts" not in case.args])
    whole = codec.encode(bench.hidden)
    monkeypatch.setattr("biasgrade.authoring.deal.MOST_DRAWS", 2)
    monkeypatch.setattr(
        "biasgrade.authoring.deal.encoded_cases", lambda _, seed: {"type3_error": whole if seed == 2 else unweighted}
    )
    assert draw_cases(lab, seed=1) == {"type3_error": whole}
    with pytest.raises(LabError, match="No draw of the hidden cases of type3_error"):
        draw_cases(lab, seed=0)


def test_a_run_is_unfinished_by_what_happened_and_not_by_what_was_printed():
    cells = [LAB1.setup, "print('Waiting for Godot: not yet.')", "check('type1_error')", "%%needs type1_error\n1"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    _, unfinished = execute(notebook)
    assert unfinished == ["type1_error: not started.", "Waiting for the exercise type1_error."]
