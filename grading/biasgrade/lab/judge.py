"""Judge what a student's function gave. This never happens in the process that ran it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from biaslab.checks import Case, Exercise, codec
from biaslab.checks.attempt import advice_on_answer, advice_on_error, problem_with

ADVICE_CHARACTERS = 600
NOT_BEGUN = "Not answered: the function still raises NotImplementedError."
NOT_DEFINED = "There was no function of this name: its cell is missing, or could not run."
NOT_SENT = "Your function's answer is too large, or of a kind that the grader cannot read."


@dataclass(frozen=True)
class Raised:
    kind: str
    message: str
    missing: str  # the name, library or file that it could not find, if that is what went wrong

    @property
    def lacks_library(self) -> bool:
        return self.kind == "ModuleNotFoundError"


@dataclass(frozen=True)
class Returned:
    value: Any
    opaque_types: list[str] = field(default_factory=list)  # of its parts that could not be encoded


@dataclass(frozen=True)
class Unsent:
    """An answer that could not be encoded at all."""


Answer = Raised | Returned | Unsent


def use_python_strings() -> None:
    """Or pandas keeps text in pyarrow wherever that is installed, and a mark could depend on the grader's machine."""
    pd.set_option("mode.string_storage", "python")


def sendable(value: Any) -> dict[str, str]:
    """What the student's process sends for a value that was returned."""
    try:
        return {"value": codec.encode_answer(value)}
    except Exception:  # it is too large, or it holds itself
        return {}


def read_answer(sent: Any) -> Answer:
    """One answer, from what the student's process sent for it. That may be anything."""
    match sent:
        case {"raised": str(kind), "message": str(message), "missing": str(missing)}:
            return Raised(_text(kind, 60), _text(message, ADVICE_CHARACTERS), _text(missing, 60))
        case {"value": str(text)}:
            try:
                return Returned(*codec.decode_answer(text))
            except Exception:  # numpy and pandas refuse a malformed value in many ways
                return Unsent()
    return Unsent()


def wrong_answers(exercise: Exercise, cases: Sequence[Case], answers: Sequence[Answer]) -> list[tuple[Case, Answer]]:
    return [
        (case, answer)
        for case, answer in zip(cases, answers, strict=True)
        if not isinstance(answer, Returned) or problem_with(answer.value, exercise, case) is not None
    ]


def advice(exercise: Exercise, answers: Sequence[Answer]) -> str:
    """What the notebook's check says of these answers to the visible cases, or '' if they pass."""
    wrong = wrong_answers(exercise, exercise.cases, answers)
    if not wrong:
        return ""
    case, answer = wrong[0]
    if len(wrong) > 1 and case is exercise.cases[0] and wrong[1][0] is exercise.cases[1]:
        case = replace(case, about="")  # what is special about it explains a failure only if another case passes
    if isinstance(answer, Unsent):
        return NOT_SENT
    if isinstance(answer, Returned):
        return _text(advice_on_answer(answer.value, exercise, case), ADVICE_CHARACTERS)
    return NOT_BEGUN if answer.kind == "NotImplementedError" else advice_on_error(answer.kind, answer.message, case)


def _text(text: str, most: int) -> str:
    return text[:most].encode("utf-8", "replace").decode("utf-8")  # JSON can hold half a character
