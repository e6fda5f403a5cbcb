"""What a check is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from biaslab.checks.compare import difference
from biaslab.checks.finding import Form
from biaslab.errors import LabError

Function = Callable[..., Any]


@dataclass(frozen=True)
class Case:
    """Arguments, in the order of the signature, and the right answer.

    Each of `mistakes` pairs a wrong answer, or a test for one, with what to tell a student who gives it.
    `about` says what is special about the case. It is the advice when no mistake fits or the function raises,
    unless the function fails both of the first two cases.
    """

    args: dict[str, Any]
    expected: Any
    mistakes: Sequence[tuple[Any, str]] = ()
    about: str = ""


def call(function: Function, args: dict[str, Any]) -> Any:
    return function(*args.values())


@dataclass(frozen=True)
class Exercise:
    """An exercise's visible cases. Its hidden cases are run and judged in the same way.

    `run` gets an answer out of the function. `judge(got, expected)` says what is wrong with it, or returns None.
    """

    cases: Sequence[Case]
    run: Callable[[Function, dict[str, Any]], Any] = call
    judge: Callable[[Any, Any], str | None] = difference
    optional: bool = False


def exercises(lab: str) -> dict[str, Exercise]:
    return dict(checks_module(lab).EXERCISES)


def finding_form(lab: str) -> Form | None:
    """The form of the finding on the lab's sealed case, if it has one."""
    return getattr(checks_module(lab), "FORM", None)


def checks_module(lab: str) -> ModuleType:
    name = f"biaslab.checks.labs.{lab}"
    if not find_spec(name):
        raise LabError(f"This copy of Bias Lab has no checks for {lab!r}. Install the kit that the notebook came in.")
    return import_module(name)
