"""Which hand-ins are flagged as alike. The classes are simulated."""

import inspect
import re
import statistics

import pytest

from benchmarks.likeness import QUESTION, SCHEME, copy_found_in, honest_class, with_a_copy
from biasgrade.folder.flags import Status
from biasgrade.folder.grades import LabGrade
from biasgrade.folder.record import Record
from biasgrade.lab.master import all_labs
from biasgrade.lab.notebooks import student_notebook
from biasgrade.lab.scheme import public_scheme
from biasgrade.marking.likeness import CODE, COMMENTS, compare, without_docstrings


def flagged(hand_ins):
    return [(pair.one.record.id, pair.other.record.id, pair.where) for pair in compare(hand_ins, SCHEME).copied]


@pytest.mark.parametrize(("students", "classes"), [(5, 50), (8, 3), (30, 5), (300, 1)])
@pytest.mark.parametrize("all_finish", [False, True])
def test_honest_varied_work_flags_no_pair(students, classes, all_finish):
    """On these seeds. Now and then two students of five draw the same code: docs/marking.md has the rate."""
    assert [pair for seed in range(classes) for pair in flagged(honest_class(students, seed, all_finish))] == []


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_untouched_notebooks_are_not_alike(lab):
    scheme = public_scheme(lab)
    cells = [cell.source for cell in student_notebook(lab).cells if cell.cell_type == "code"]
    code = without_docstrings("\n\n".join(source for source in cells if source not in scheme.code))
    answers = dict.fromkeys(scheme.questions, "")
    records = [Record(name, name, status=Status.GRADED, answers=answers, code=code) for name in ("ada", "bo", "cy")]
    assert compare([LabGrade(record, scheme) for record in records], scheme).copied == []


@pytest.mark.parametrize("students", [5, 30])
def test_a_copy_is_found_among_blank_and_half_done_work(students):
    assert copy_found_in(with_a_copy(honest_class(students), 0, own_functions=2)) == {QUESTION, CODE}


def test_what_the_lab_forces_flags_no_pair():
    hand_ins = honest_class(20, all_finish=True)
    for one in hand_ins[:2]:
        one.record.answers[QUESTION] = f"{SCHEME.questions[QUESTION].text}\nYes: 0.058 for girls and 0.041 for boys."
        one.record.code = without_docstrings("\n\n".join(SCHEME.solved))
    assert flagged(hand_ins) == []


@pytest.mark.parametrize(
    "disguise",
    [
        str.upper,
        lambda text: f"Let me begin with a sentence of my own. {text} And end with another.",
        lambda text: " ".join("indeed" if at % 15 == 0 else word for at, word in enumerate(text.split())),
        lambda text: ". ".join(reversed(text.split(". "))),
    ],
)
def test_a_copied_answer_is_found(disguise):
    hand_ins = honest_class(30, all_finish=True)
    hand_ins[27].record.answers[QUESTION] = disguise(hand_ins[3].record.answers[QUESTION])
    assert flagged(hand_ins) == [("s3", "s27", QUESTION)]


def test_copied_code_is_found_under_other_names():
    hand_ins = honest_class(30, all_finish=True)
    code = without_docstrings(inspect.getsource(statistics.quantiles) + inspect.getsource(statistics.median_grouped))
    hand_ins[3].record.code = code
    hand_ins[27].record.code = re.sub(r"\bdata\b", "my_values", code)
    assert ("s3", "s27", CODE) in flagged(hand_ins)


def test_copied_comments_are_found():
    hand_ins = honest_class(30, all_finish=True)
    for one in hand_ins[:2]:
        one.record.code += "".join(f"\n# step {number} of my plan" for number in range(10))
    assert flagged(hand_ins) == [("s0", "s1", COMMENTS)]
