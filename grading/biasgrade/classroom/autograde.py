"""Grade one notebook: the master's set-up, then the student's code, then the hidden cases."""

import json
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from biasgrade.classroom import limits
from biasgrade.classroom.kernel import Kernel, Outcome
from biasgrade.classroom.statements import Statement, statements
from biasgrade.hidden import encoded_cases, hidden_cases
from biasgrade.master import Lab
from biaslab.checks.scoring import earned, groups
from biaslab.errors import LabError

GUEST = Path(__file__).with_name("guest.py").read_text(encoding="utf-8")
# The guest's functions live on the shell, where no variable of a student's can replace them.
SHELL = "__import__('IPython').get_ipython()"
STARTS = 2


class UngradableError(Exception):
    """This submission cannot be given a score that could be trusted."""


@dataclass
class Result:
    """For each exercise, its `score`, the groups of hidden cases that it `failed`, and `advice`."""

    exercises: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def autograde(
    notebook: NotebookNode, lab: Lab, seconds: float = limits.STEP_SECONDS, private: Sequence[Path] = ()
) -> Result:
    code, notes = statements(notebook)
    result = Result(notes=notes)
    with closing(_Session(lab, seconds, private, result.notes)) as session:
        session.load(code)
        # All advice is gathered before any hidden input enters the kernel, so that it cannot carry one out.
        advice = {name: session.ask("advice", lab.name, name) for name in lab.exercises}
        for name, points in lab.exercises.items():
            every = groups(hidden_cases(lab.name, name))
            outcome = session.ask("failed_groups", lab.name, name, encoded_cases(lab.name)[name])
            told = _parse(outcome, list)
            if told is None and not outcome.stopped:
                raise UngradableError(f"the notebook's code broke the tests of {name}")
            failed = every if told is None else [about for about in every if about in told]
            stopped = outcome.stopped or advice[name].stopped
            if stopped:
                result.notes.append(f"{name} {stopped}")
            said = f"Your function {stopped}." if stopped else (_parse(advice[name], str) or "")[:600]
            score = earned(points, failed, every)
            result.exercises[name] = {"score": score, "failed": failed, "advice": said if failed else ""}
    result.notes = list(dict.fromkeys(result.notes))
    return result


def explanation(mark: dict[str, Any]) -> str:
    """Why one of a Result's exercises lost points, in plain text."""
    return "\n".join([mark["advice"], *(f"Failed: {about}" for about in mark["failed"])]).strip()


def _parse(outcome: Outcome, kind: type) -> Any:
    with suppress(ValueError):
        if isinstance(value := json.loads(outcome.value or ""), kind):
            return value
    return None


class _Session:
    """A kernel that holds the student's code. When it dies, what killed it is dropped and the rest replayed."""

    def __init__(self, lab: Lab, seconds: float, private: Sequence[Path], notes: list[str]) -> None:
        self.lab, self.seconds, self.private, self.notes = lab, seconds, private, notes
        self.kernel: Kernel | None = None
        self.code: list[Statement] = []
        self.spent, self.deaths = 0.0, 0

    def load(self, code: list[Statement]) -> None:
        self.code = code
        self._ready()

    def ask(self, function: str, *args: str) -> Outcome:
        call = f"{SHELL}.biasgrade[{function!r}]({SHELL}, *{args!r})"
        outcome = self._ready().run("", self.seconds, call)
        if outcome.fatal:
            self.close()
        return outcome

    def close(self) -> None:
        if self.kernel:
            self.kernel.close()
        self.kernel = None

    def _ready(self) -> Kernel:
        while self.kernel is None:
            if self.deaths > limits.RESTARTS:
                raise UngradableError(f"its code killed the kernel more than {limits.RESTARTS} times")
            self._replay(self._start())
        return self.kernel

    def _start(self) -> Kernel:
        install = f"{SHELL}.biasgrade = {{}}\nexec({GUEST!r}, {SHELL}.biasgrade)\n"
        install += f"{SHELL}.biasgrade['prepare']({SHELL}, {limits.MEMORY_BYTES}, {limits.FILE_BYTES})"
        # Where kernels listen on ports, another program can take one just before the kernel does.
        for _ in range(STARTS):
            self.kernel = Kernel(self.private)
            for code in (install, self.lab.setup):
                outcome = self.kernel.run(code, limits.START_SECONDS)
                if fault := outcome.error or outcome.stopped:
                    break
            if not fault:
                return self.kernel
            self.close()
        raise LabError(
            f"The lab's own set-up failed in the grader's kernel ({fault}). "
            "This is no student's fault. Check the install with `biasgrade demo`, then run this again."
        )

    def _replay(self, kernel: Kernel) -> None:
        for statement in list(self.code):
            if self.spent > limits.STEPS_BEFORE_HURRY * self.seconds and not statement.essential:
                total = limits.STEPS_BEFORE_HURRY * self.seconds
                self.notes.append(
                    f"the notebook went past the time limit of {total:g} s; after that only definitions ran"
                )
                continue
            started = time.monotonic()
            outcome = kernel.run(statement.code, self.seconds)
            self.spent += time.monotonic() - started
            if outcome.stopped:
                self.notes.append(f"{statement.place} {outcome.stopped}")
                self.code = [other for other in self.code if other is not statement]
            if outcome.fatal:
                self.deaths += 1
                self.close()
                return
