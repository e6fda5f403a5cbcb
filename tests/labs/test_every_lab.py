import re

import nbformat
import pytest
from support import KIT, grade_public, grades, kernel_in, write_files

from biasgrade.authoring.prove import prove
from biasgrade.authoring.prove_sealed import prove_sealed
from biasgrade.authoring.quotes import misquotes, quotes_of
from biasgrade.lab.master import all_labs
from biaslab.notebook.saved import YOURS_ALONE

PROJECT = "07_your_own_audit"
pytestmark = pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)


def built(folder, lab):
    return nbformat.read(KIT / folder / f"{lab.name}.ipynb", as_version=4)


def test_right_answers_pass_and_wrong_ones_are_told_why(lab):
    trials = list(prove(lab))
    assert [trial for trial in trials if trial.fault] == []
    for name in lab.plain_exercises:
        kinds = [trial.right for trial in trials if trial.exercise == name]
        assert kinds.count(True) >= 3 and kinds.count(False) >= 4


def test_sealed_cases_reward_a_sound_audit_alone(lab):
    if lab.name == PROJECT:
        pytest.skip("the student audits a real system")
    assert lab.has_audit and lab.findings and "audit" in lab.core
    assert [outcome.says for outcome in prove_sealed(lab) if not outcome.holds] == []


def test_the_solution_gets_full_marks_and_the_blank_none(lab, tmp_path):
    files = {
        f"{folder}.ipynb": (KIT / folder / f"{lab.name}.ipynb").read_bytes() for folder in ("notebooks", "solutions")
    }
    grade_public([lab], write_files(tmp_path / "in", files), tmp_path / "out", jobs=1)
    blank, solution = grades(tmp_path / "out").values()
    assert (blank["auto_score"], blank["total"]) == ("0", "0")
    assert solution["auto_score"] == solution["auto_max"] != "0"


def test_the_student_notebook_says_what_is_left_untouched_and_then_with_saved_results(lab, tmp_path):
    # nbval runs the live model's cell, in the solution.
    cells = [cell.source for cell in built("notebooks", lab).cells if cell.cell_type == "code"]
    untouched = [source for source in cells if not source.startswith("%%needs model")]
    knobs = "\n".join(re.findall(r'(?m)^(?:STUDENT = ""|USE_SAVED_RESULTS = False)', "\n".join(cells)))
    with kernel_in(tmp_path) as run:
        first = [run(source) for source in untouched]
        waited = [source for source, said in zip(untouched, first, strict=True) if "Waiting for" in said]
        run(knobs.replace('""', '"ada17"').replace("False", "True"))
        second = [run(source) for source in [*waited, untouched[-1]]]

    for saved, texts in {False: first, True: second}.items():
        assert f"Still to do: {', '.join(lab.exercises)}." in texts[-1]
        waits = [text for text in texts if text.startswith("Waiting for") and YOURS_ALONE not in text]
        assert bool(waits) != (saved and lab.name != PROJECT), waits  # nothing saved can stand in for one's own audit
        assert ("No student id" in texts[-1]) != saved
        assert ("No finding" in texts[-1]) == bool(lab.findings)
        assert not any("could not finish" in text for text in texts)


def test_each_quoted_figure_is_in_the_output_that_it_refers_to(lab):
    assert misquotes(lab) == []
    assert len(list(quotes_of(lab))) > 10


def test_every_figure_has_alt_text_and_nothing_warns(lab):
    outputs = [output for cell in built("solutions", lab).cells for output in cell.get("outputs", [])]
    figures = [output for output in outputs if "image/png" in output.get("data", {})]
    assert figures and all(figure.metadata["alt"] for figure in figures)
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
