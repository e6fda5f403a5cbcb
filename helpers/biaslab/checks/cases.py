"""What a check is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np

from biaslab.checks.compare import difference
from biaslab.checks.finding import AuditForm, Form
from biaslab.errors import LabError

Function = Callable[..., Any]
AUDIT = "audit"  # the exercise that a lab with an `AuditForm` has
IN_FULL = "Keep every number in full: do not round along the way."  # the `about` of a case with awkward values


@dataclass(frozen=True)
class Case:
    """Arguments, in the order of the signature, and the right answer.

    Each of `mistakes` pairs a wrong answer, or a test for one, with what to tell a student who gives it.
    `about` says what is special about the case. It is the advice when no mistake fits or the function raises,
    unless the function fails both of the first two cases.

    Give one visible case values as awkward as the hidden ones, so that rounding along the way fails the check too.
    A hidden case may hold numbers, text, lists, sets, dicts, arrays, Series and frames.

    >>> Case({"hits": 1, "size": 3}, 1 / 3, mistakes=[(3, "Divide the hits by the size.")]).expected
    0.3333333333333333
    """

    args: dict[str, Any]
    expected: Any
    mistakes: Sequence[tuple[Any, str]] = ()
    about: str = ""


def has(key: str, value: float) -> Callable[[Any], bool]:
    """For `mistakes`: a test for one wrong entry of a dict, whatever the others are."""
    return lambda got: difference(got[key], value) is None


def bits(digits: str) -> Any:
    return np.array([int(digit) for digit in digits])


def matrix(tp: int, fp: int, fn: int, tn: int) -> dict[str, int]:
    return {"TP": tp, "FP": fp, "FN": fn, "TN": tn}


def call(function: Function, args: dict[str, Any]) -> Any:
    return function(*args.values())


@dataclass(frozen=True)
class Exercise:
    """An exercise's visible cases. Its hidden cases are run and judged in the same way.

    `run` gets an answer out of the function. `judge(got, expected)` says what is wrong with it, or returns None.

    By default any container, number type and row order is accepted, with numbers within 1e-6, or rounded at the end to
    four places or more. For a plot, use `run=draw`, and judge the `Drawing` that it returns. `run` happens in the
    student's process and `judge` in another, so `run` must return plain data. On older libraries, as on Colab, a check
    also tries pandas 3's defaults, all but its `str` type.

    >>> from biaslab.checks.attempt import try_visible
    >>> exercise = Exercise([Case({"hits": 1, "size": 3}, 1 / 3, [(3, "Divide the hits by the size.")])])
    >>> try_visible("share", lambda hits, size: size / hits, exercise).advice
    'Divide the hits by the size.'
    """

    cases: Sequence[Case]
    run: Callable[[Function, dict[str, Any]], Any] = call
    judge: Callable[[Any, Any], str | None] = difference
    optional: bool = False


def exercises(lab: str) -> dict[str, Exercise]:
    """An audit has no visible cases here, since the deal holds its open ones."""
    return dict(checks_module(lab).EXERCISES) | ({AUDIT: Exercise([])} if audit_form(lab, AUDIT) else {})


def audit_form(lab: str, exercise: str) -> AuditForm | None:
    """The form of its findings, if this exercise is the lab's audit."""
    form = finding_form(lab)
    return form if exercise == AUDIT and isinstance(form, AuditForm) else None


def finding_form(lab: str) -> Form | AuditForm | None:
    """The form of the finding on the lab's sealed case, if it has one."""
    return getattr(checks_module(lab), "FORM", None)


def checks_module(lab: str) -> ModuleType:
    name = f"biaslab.checks.labs.{lab}"
    if not find_spec(name):
        raise LabError(f"This copy of Bias Lab has no checks for {lab!r}. Install the kit that the notebook came in.")
    return import_module(name)
