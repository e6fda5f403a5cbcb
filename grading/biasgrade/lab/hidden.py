"""A lab's hidden cases, and its known right and wrong answers, from grading/labs/."""

import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from biaslab.checks import Case, codec
from biaslab.checks.cases import Function
from biaslab.errors import LabError
from biaslab.paths import kit_path


@dataclass
class KnownAnswers:
    """Answers that prove the marks. A wrong one comes with words that its check's advice must hold.

    A mutant is the solution with a comparison, operator, number or function changed, two things swapped or one dropped.
    If one gets full marks, add a hidden case that it fails. If it is still right, say so in `prove`'s own words:

    >>> KNOWN = KnownAnswers()
    >>> KNOWN.harmless("gap_interval", "0 -> 1", because="any seed will do")
    >>> KNOWN.exercises
    {'gap_interval'}
    """

    rights: list[tuple[str, Function]] = field(default_factory=list)
    wrongs: list[tuple[str, Function, str]] = field(default_factory=list)
    harmless_mutants: list[tuple[str, str]] = field(default_factory=list)

    @property
    def exercises(self) -> set[str]:
        return {entry[0] for entries in (self.rights, self.wrongs, self.harmless_mutants) for entry in entries}

    def right(self, exercise: str) -> Callable[[Function], Function]:
        def note(function: Function) -> Function:
            self.rights.append((exercise, function))
            return function

        return note

    def wrong(self, exercise: str, says: str) -> Callable[[Function], Function]:
        def note(function: Function) -> Function:
            self.wrongs.append((exercise, function, says))
            return function

        return note

    def harmless(self, exercise: str, *mutants: str, because: str) -> None:
        """Mutants of the solution, as `prove` words them, that leave it right. The reason is for the reader."""
        self.harmless_mutants += [(exercise, mutant) for mutant in mutants]


@cache
def _module(lab: str) -> ModuleType:
    path = kit_path("grading", "labs", f"{lab}.py")
    if not path.is_file():
        raise LabError(f"{lab} has no hidden cases. Write them in grading/labs/{path.name}.")
    return load_module(path)


def load_module(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"{path.parent.name}_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def encoded_cases(lab: str, seed: int | None = None) -> dict[str, str]:
    """Each exercise's cases. With no seed, the repository's own."""
    module = _module(lab)
    encoded = {}
    for name, cases in module.cases(random.Random(module.SEED if seed is None else seed)).items():
        try:
            encoded[name] = codec.encode(cases)
        except TypeError as error:
            raise LabError(f"{error} Change the cases of {name} in grading/labs/{lab}.py.") from None
    return encoded


@cache
def public_cases(lab: str) -> dict[str, str]:
    return encoded_cases(lab)


def public_cases_of(lab: str, exercise: str) -> str:
    if public_cases(lab).get(exercise, "[]") == "[]":
        raise LabError(f"{exercise} has points but no hidden cases. Add them to grading/labs/{lab}.py.")
    return public_cases(lab)[exercise]


def hidden_cases(lab: str, exercise: str) -> list[Case]:
    """The repository's own, just as a grade cell sees them."""
    return codec.decode(public_cases_of(lab, exercise))


def slice_figures(lab: str, student: str) -> dict[str, str]:
    """For each question on the student's own slice, its right figures, in markdown."""
    figures: dict[str, str] = getattr(_module(lab), "slice_figures", lambda _: {})(student)
    return figures


def known_answers(lab: str) -> KnownAnswers:
    answers: KnownAnswers = _module(lab).KNOWN
    return answers
