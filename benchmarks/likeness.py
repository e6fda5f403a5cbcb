"""What it costs to compare a class's hand-ins with each other, for 300 and for 3,000.

python benchmarks/likeness.py

The class is simulated. Its students are honest, but for the last, who has the first one's answer to one question.
"""

import inspect
import random
import time
from collections import defaultdict
from itertools import pairwise

from biasgrade.folder.flags import Status
from biasgrade.folder.record import Record
from biasgrade.folder.standings import LabStanding
from biasgrade.lab.hidden import known_answers
from biasgrade.lab.master import find_lab
from biasgrade.lab.scheme import scheme_of
from biasgrade.marking.likeness import compare, without_docstrings

SCHEME = scheme_of(find_lab("1"))
WORDS = 120  # in an answer


def honest_class(students: int, seed: int = 0) -> list[LabStanding]:
    """Answers wander among the lab's own words and figures. Each function is one of those known to be right."""
    rng, following = random.Random(seed), defaultdict(list)
    words = " ".join([*SCHEME.prose, *(question.answer for question in SCHEME.questions.values())]).split()
    for word, after in pairwise([*words, words[0]]):
        following[word].append(after)
    ways = {name: [next(code for code in SCHEME.solved if f"def {name}(" in code)] for name in SCHEME.exercises}
    for name, function in known_answers(SCHEME.name).rights:
        ways[name].append(inspect.getsource(function))

    def answer(start: str) -> str:
        written = [start]
        while len(written) < WORDS:
            written.append(rng.choice(following[written[-1]]))
        return " ".join(written)

    hand_ins = []
    for number in range(students):
        record = Record(f"s{number}", f"s{number}", status=Status.GRADED)
        record.answers = {name: answer(one.answer.split()[0]) for name, one in SCHEME.questions.items()}
        record.code = without_docstrings("\n\n".join(rng.choice(sources) for sources in ways.values()))
        hand_ins.append(LabStanding(record, SCHEME))
    return hand_ins


def seconds_for(students: int) -> float:
    hand_ins, question = honest_class(students), next(iter(SCHEME.questions))
    hand_ins[-1].record.answers[question] = hand_ins[0].record.answers[question]
    started = time.perf_counter()
    copied = compare(hand_ins, SCHEME).copied
    seconds = time.perf_counter() - started
    flagged = "; ".join(f"{pair.one.record.id} and {pair.other.record.id} in {pair.where}" for pair in copied)
    print(f"{students} hand-ins: {seconds:.2f} s. Flagged: {flagged}")
    return seconds


if __name__ == "__main__":
    small, large = seconds_for(300), seconds_for(3000)
    print(f"Ten times the class costs {large / small:.1f} times as much.")
