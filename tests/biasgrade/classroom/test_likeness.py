"""Which hand-ins are flagged as alike. The classes are simulated."""

import inspect
import re
import statistics

import pytest

from benchmarks.likeness import SCHEME, honest_class
from biasgrade.marking.likeness import CODE, COMMENTS, compare, without_docstrings

QUESTION = next(iter(SCHEME.questions))


def flagged(hand_ins):
    return [(pair.one.record.id, pair.other.record.id, pair.where) for pair in compare(hand_ins, SCHEME).copied]


@pytest.mark.parametrize("students", [8, 30, 120])
@pytest.mark.parametrize("seed", range(3))
def test_honest_varied_work_flags_no_pair(students, seed):
    assert flagged(honest_class(students, seed)) == []


def test_what_the_lab_forces_flags_no_pair():
    hand_ins = honest_class(20)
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
    hand_ins = honest_class(30)
    hand_ins[27].record.answers[QUESTION] = disguise(hand_ins[3].record.answers[QUESTION])
    assert flagged(hand_ins) == [("s3", "s27", QUESTION)]


def test_copied_code_is_found_under_other_names():
    hand_ins = honest_class(30)
    code = without_docstrings(inspect.getsource(statistics.quantiles) + inspect.getsource(statistics.median_grouped))
    hand_ins[3].record.code = code
    hand_ins[27].record.code = re.sub(r"\bdata\b", "my_values", code)
    assert ("s3", "s27", CODE) in flagged(hand_ins)


def test_copied_comments_are_found():
    hand_ins = honest_class(30)
    for one in hand_ins[:2]:
        one.record.code += "".join(f"\n# step {number} of my plan" for number in range(10))
    assert flagged(hand_ins) == [("s0", "s1", COMMENTS)]
