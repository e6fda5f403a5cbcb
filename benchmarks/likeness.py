"""How often honest hand-ins are flagged as alike, how often a copy is found, and what comparing a class costs.

python benchmarks/likeness.py

The classes are simulated. Their code is far less varied than people's, so chance agreement is commoner than in life.
"""

import inspect
import random
import re
import statistics
import time
from collections import defaultdict
from functools import cache
from itertools import pairwise

from biasgrade.folder.flags import Status
from biasgrade.folder.grades import LabGrade
from biasgrade.folder.record import Record
from biasgrade.lab.hidden import known_answers
from biasgrade.lab.master import find_lab
from biasgrade.lab.notebooks import student_notebook
from biasgrade.lab.scheme import public_scheme
from biasgrade.marking.likeness import CODE, compare, without_docstrings

LAB = find_lab("1")
SCHEME = public_scheme(LAB)
QUESTION = next(iter(SCHEME.questions))
STARTERS = {cell.id.removesuffix("-code"): cell.source for cell in student_notebook(LAB).cells if "-code" in cell.id}
WORDS = 120  # in an answer
BLANK, HALF_DONE = 0.15, 0.25  # shares of a class
CLASSES = {5: 200, 30: 40, 300: 3}  # of each size


@cache
def right_ways(exercise: str) -> list[str]:
    solution = next(code for code in SCHEME.solved if f"def {exercise}(" in code)
    others = [inspect.getsource(function) for name, function in known_answers(SCHEME.name).rights if name == exercise]
    return [solution, *others]


@cache
def next_words() -> dict[str, list[str]]:
    following = defaultdict(list)
    words = " ".join([*SCHEME.prose, *(question.answer for question in SCHEME.questions.values())]).split()
    for word, after in pairwise([*words, words[0]]):
        following[word].append(after)
    return following


def hand_in(student: str, done: float, rng: random.Random) -> LabGrade:
    """The first share of the lab is `done`. Answers wander among the lab's own words, and functions are known ones."""
    record = Record(student, student, status=Status.GRADED)
    record.answers = dict.fromkeys(SCHEME.questions, "")
    for_words = random.Random(rng.random())  # so that a change to the lab's prose draws no other code
    for name in list(SCHEME.questions)[: round(done * len(SCHEME.questions))]:
        written = SCHEME.questions[name].answer.split()[:1]
        while len(written) < WORDS:
            written.append(for_words.choice(next_words()[written[-1]]))
        record.answers[name] = " ".join(written)
    solved = list(SCHEME.exercises)[: round(done * len(SCHEME.exercises))]
    cells = STARTERS | {name: rng.choice(right_ways(name)) for name in solved}
    record.code = without_docstrings("\n\n".join(cells.values()))
    return LabGrade(record, SCHEME)


def honest_class(students: int, seed: int = 0, all_finish: bool = False) -> list[LabGrade]:
    rng, hand_ins = random.Random(seed), []
    for number in range(students):
        done = rng.choices([0, rng.uniform(0.2, 0.8), 1], [BLANK, HALF_DONE, 1 - BLANK - HALF_DONE])[0]
        hand_ins.append(hand_in(f"s{number}", 1 if all_finish else done, rng))
    return hand_ins


def with_a_copy(hand_ins: list[LabGrade], seed: int, own_functions: int) -> list[LabGrade]:
    """Two finished hand-ins take the first and last places. The last has the first's code, and one of its answers."""
    rng = random.Random(-seed - 1)
    source, copier = hand_in("source", 1, rng), hand_in("copier", 1, rng)
    # These stand in for code that nobody else in the class would write.
    unusual = ["median", "geometric_mean", "covariance", "multimode"]
    for name in rng.sample(unusual, own_functions):
        source.record.code += "\n\n" + without_docstrings(inspect.getsource(getattr(statistics, name)))
    copier.record.code = re.sub(r"\b(tags|names|data)\b", r"my_\1", source.record.code)
    words = source.record.answers[QUESTION].split()
    copier.record.answers[QUESTION] = " ".join("indeed" if at % 15 == 0 else word for at, word in enumerate(words))
    return [source, *hand_ins[2:], copier]


def copy_found_in(hand_ins: list[LabGrade]) -> set[str]:
    pairs = compare(hand_ins, SCHEME).copied
    return {pair.where for pair in pairs if (pair.one.record.id, pair.other.record.id) == ("source", "copier")}


def flags_for(students: int, classes: int) -> None:
    accused = answers = plain_code = own_code = 0
    for seed in range(classes):
        hand_ins = honest_class(students, seed)
        accused += len({one for pair in compare(hand_ins, SCHEME).copied for one in (pair.one, pair.other)})
        found = copy_found_in(with_a_copy(hand_ins, seed, own_functions=0))
        answers += QUESTION in found
        plain_code += CODE in found
        own_code += CODE in copy_found_in(with_a_copy(hand_ins, seed, own_functions=2))
    print(
        f"{classes} classes of {students}: {accused} of {classes * students} honest students flagged. Copies found: "
        f"{answers} answers, {own_code} of code with two functions of its own, {plain_code} of known ways alone."
    )


def seconds_for(students: int) -> float:
    hand_ins = with_a_copy(honest_class(students, all_finish=True), 0, own_functions=0)
    started = time.perf_counter()
    copied = compare(hand_ins, SCHEME).copied
    seconds = time.perf_counter() - started
    flagged = "; ".join(f"{pair.one.record.id} and {pair.other.record.id} in {pair.where}" for pair in copied)
    print(f"{students} hand-ins: {seconds:.2f} s. Flagged: {flagged}")
    return seconds


if __name__ == "__main__":
    for size, count in CLASSES.items():
        flags_for(size, count)
    small, large = seconds_for(300), seconds_for(3000)
    print(f"Ten times the class costs {large / small:.1f} times as much.")
