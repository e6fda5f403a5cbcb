"""Find the hand-ins that are alike beyond what the lab forces. Whether anyone copied is for a human to say.

A text is taken as its set of runs of a few words. Each is compared only with those that last used its runs, so the cost
grows with the class, and not with its square.
"""

import builtins
import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from biasgrade.folder.grades import LabGrade
from biasgrade.lab.notebooks import CODE_STUB, UNFINISHED
from biasgrade.lab.scheme import Scheme

CODE, COMMENTS = "the code", "the comments in the code"
WORDS_A_RUN, TOKENS_A_RUN = 5, 8
COPIED_SHARE, COPIED_RUNS = 0.5, 20  # of the shorter text
LIKE_SHARE = 0.6  # of the longer text
SAME_SHARE, SAME_LENGTH = 0.95, 0.35  # of the longer code, and of the solution
CONTAINED_SHARE, CONTAINED_LENGTH = 1.0, 0.5  # of the shorter code, and of the solution
UNUSUAL_SHARE, UNUSUAL_RUNS = 0.8, 40
FEW_STUDENTS, FEW_SHARE = 5, 0.04  # a run is unusual if no more than so many, or this share of the class, use it
NEIGHBOURS = 3  # how many earlier texts each one is compared with

DOCSTRING = re.compile(r'(?ms)^ *("""|\'\'\').*?\1\n?')
TOKEN = re.compile(r"""#.*|"[^"\n]*"|'[^'\n]*'|\.?\w+|\S""")
TOP_LEVEL = re.compile(r"(?m)^(?=\w)")
FIXED_NAMES = {*keyword.kwlist, *vars(builtins), "np", "pd", "plt"}
Runs = set[int]


@dataclass(frozen=True)
class Pair:
    one: LabGrade
    other: LabGrade
    where: str  # a question's name, CODE or COMMENTS

    @property
    def texts(self) -> list[str]:
        records = self.one.record, self.other.record
        return [record.answers.get(self.where, record.code) for record in records]


@dataclass
class Likeness:
    copied: list[Pair]  # too alike, and too long, for chance
    like_answers: list[Pair]  # however short: they should have like marks


def compare(hand_ins: Sequence[LabGrade], scheme: Scheme) -> Likeness:
    graded, found = [one for one in hand_ins if one.graded], Likeness([], [])
    texts = {name: [one.record.answers[name] for one in graded] for name in scheme.questions}
    lab_comments = set(_comments("\n".join([CODE_STUB, *scheme.code, *scheme.starters, *scheme.solved])))
    texts[COMMENTS] = [_own_comments(one.record.code, lab_comments) for one in graded]
    models = [question.answer for question in scheme.questions.values()]  # a copy of one has a flag of its own
    given = [*scheme.prose, *models, *lab_comments]
    given_runs = {run for text in given for run in _word_runs(text)}
    for where, written in texts.items():
        runs = [_word_runs(text) - given_runs for text in written]
        for first, second in _neighbours(runs):
            pair, shared = Pair(graded[first], graded[second], where), len(runs[first] & runs[second])
            shorter, longer = sorted([len(runs[first]), len(runs[second])])
            if shared >= max(COPIED_RUNS, COPIED_SHARE * shorter):
                found.copied.append(pair)
            if where != COMMENTS and shared >= LIKE_SHARE * longer:
                found.like_answers.append(pair)
    for first, second in _like_code([one.record.code for one in graded], scheme):
        found.copied.append(Pair(graded[first], graded[second], CODE))
    return found


def without_docstrings(code: str) -> str:
    return DOCSTRING.sub("", code)


def _like_code(codes: list[str], scheme: Scheme) -> Iterator[tuple[int, int]]:
    """A few functions agree by chance. So there must be many, nearly all agreeing, in ways that few others chose."""
    supplied = _code_runs("\n".join([*scheme.code, *map(without_docstrings, scheme.starters)]))
    solved = _code_runs(without_docstrings("\n".join(scheme.solved)))
    runs = [_code_runs(code) - supplied for code in codes]
    solution_length = len(solved - supplied)
    users = Counter(run for own in runs for run in own)
    few = max(FEW_STUDENTS, FEW_SHARE * len(codes))
    unusual = [{run for run in own - solved if users[run] <= few} for own in runs]
    for first, second in _neighbours(unusual):
        shared = len(runs[first] & runs[second])
        shorter, longer = sorted([len(runs[first]), len(runs[second])])
        is_same = shared >= max(SAME_SHARE * longer, SAME_LENGTH * solution_length)
        is_contained = shared >= max(CONTAINED_SHARE * shorter, CONTAINED_LENGTH * solution_length)
        fewer_unusual = min(len(unusual[first]), len(unusual[second]))
        is_unusual = len(unusual[first] & unusual[second]) >= max(UNUSUAL_RUNS, UNUSUAL_SHARE * fewer_unusual)
        if is_unusual and (is_same or is_contained):
            yield first, second


def _neighbours(texts: list[Runs]) -> Iterator[tuple[int, int]]:
    """For each text, the few before it that share the most runs with it."""
    used_by: dict[int, list[int]] = defaultdict(list)
    for place, runs in enumerate(texts):
        near = Counter(earlier for run in runs for earlier in used_by[run][-NEIGHBOURS:])
        for earlier in sorted(near, key=lambda one: (near[one], one))[-NEIGHBOURS:]:
            yield earlier, place
        for run in runs:
            used_by[run].append(place)


def _word_runs(text: str) -> Runs:
    return _runs(re.findall(r"\w+(?:\.\d+)?", text.casefold()), WORDS_A_RUN)


def _code_runs(code: str) -> Runs:
    """No run goes from one function into the next, since their order and their first lines are the lab's."""
    return {run for statement in TOP_LEVEL.split(code.replace(UNFINISHED, "")) for run in _token_runs(statement)}


@lru_cache(maxsize=4096)  # many hand-ins share a function
def _token_runs(code: str) -> Runs:
    """Renaming the variables, or rewording a message, changes nothing."""
    tokens = ("message" if " " in token else token for token in TOKEN.findall(code) if token[0] != "#")
    plain = ["name" if token.isidentifier() and token not in FIXED_NAMES else token for token in tokens]
    return _runs([token.replace("'", '"') for token in plain], TOKENS_A_RUN)


def _comments(code: str) -> list[str]:
    return [token.strip() for token in TOKEN.findall(code) if token[0] == "#"]


def _own_comments(code: str, lab_comments: set[str]) -> str:
    return " ".join(line for line in _comments(code) if line not in lab_comments)


def _runs(items: list[str], length: int) -> Runs:
    shifted: Iterable[list[str]] = (items[start:] for start in range(min(length, len(items))))
    return set(map(hash, zip(*shifted, strict=False)))
