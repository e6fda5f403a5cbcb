"""A worker that holds a student's code. When it is stopped, what stopped it is dropped and the rest run again."""

import re
from collections.abc import Collection
from itertools import dropwhile

from biasgrade.folder.flags import Flag, Kind
from biasgrade.lab.judge import Answer, Raised, read_answer
from biasgrade.lab.notebooks import INSTALL
from biasgrade.lab.scheme import Scheme
from biasgrade.running import limits
from biasgrade.running.process import Conditions, Process, StoppedError
from biasgrade.running.statements import Statement, statements_in
from biaslab.checks.cases import audit_form
from biaslab.checks.scorecard import AUDIT_SECONDS
from biaslab.errors import LabError, typed


class UngradableError(Exception):
    """This submission cannot be given a score that could be trusted."""

    def __init__(self, reason: Flag) -> None:
        self.reason = reason


class Session:
    def __init__(
        self, scheme: Scheme, code: list[Statement], needed: Collection[Statement], conditions: Conditions
    ) -> None:
        self.notes: list[Flag] = []
        self.errors: dict[Statement, Raised] = {}
        self._scheme = scheme
        self._setup = [statement.code for cell in (INSTALL, scheme.setup) for statement in statements_in(cell)]
        # Every worker begins with the lab's set-up, so a notebook that begins with it need not run it again.
        self._code = list(dropwhile(lambda statement: statement.code in self._setup, code))
        self._needed = needed
        self._conditions = conditions
        self._process: Process | None = None
        self._deaths = 0
        self._seconds_spent = 0.0

    def answers(self, exercise: str, hidden: bool) -> list[Answer] | StoppedError | None:
        """One for each case, or what stopped them. None if there is no such function."""
        sent = self.unread_answers(exercise, hidden)
        return [read_answer(one) for one in sent] if isinstance(sent, list) else sent

    def unread_answers(self, exercise: str, hidden: bool) -> list[object] | StoppedError | None:
        inputs = self._scheme.hidden_inputs[exercise] if hidden else None
        cases = self._scheme.hidden[exercise] if hidden else self._scheme.checks[exercise].cases
        process = self._ready()
        had_company = process.usage.has_company()
        seconds, most = self._conditions.seconds, len(cases)
        if audit_form(self._scheme.name, exercise):
            seconds, most = seconds * AUDIT_SECONDS / limits.STEP_SECONDS, 1  # all its findings are small
        try:
            sent = process.ask("answer", seconds, most, name=exercise, inputs=inputs).get("answers")
            if sent is None:
                return None
            if not isinstance(sent, list) or len(sent) != len(cases):
                raise StoppedError(Kind.GARBLED)
        except StoppedError as stop:
            stop.may_be_leftovers = had_company or stop.kind not in (Kind.TIME_LIMIT, Kind.SLEEP_LIMIT)
            self.close()
            return stop
        return sent

    def start_afresh(self) -> None:
        """A new worker gives the next answers. The code that it runs again has been paid for."""
        self.close()
        self._seconds_spent = 0

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process = None

    def _ready(self) -> Process:
        while self._process is None:
            if self._deaths > limits.RESTARTS:
                raise UngradableError(Flag(Kind.TOO_MANY_DEATHS, times=limits.RESTARTS))
            self._run_code(self._start())
        return self._process

    def _start(self) -> Process:
        scheme, memory, setup = self._scheme, self._conditions.memory, "\n".join(self._setup)
        try:
            self._process = Process(self._conditions, [f"biaslab.checks.labs.{scheme.name}", *_imported_by(setup)])
            reply = self._process.ask("start", limits.START_SECONDS, lab=scheme.name, setup=setup, memory=memory)
            if "raised" not in reply:
                self._process.usage.take_as_own()
                return self._process
            fault: object = f"{reply['raised']}: {reply['message']}"
        except StoppedError as stop:
            fault = stop.flag("it")
        except OSError as error:
            fault = error
        self.close()
        raise LabError(
            f"The lab's own set-up failed in the grader's kernel ({fault}). "
            f"This is no student's fault. Check the install with {typed('demo')}, then run this again."
        )

    def _run_code(self, process: Process) -> None:
        seconds = self._conditions.seconds
        for statement in list(self._code):
            is_needed = statement in self._needed
            if self._seconds_spent > limits.STEPS_BEFORE_HURRY * seconds and not is_needed:
                self.notes.append(Flag(Kind.HURRIED, seconds=limits.STEPS_BEFORE_HURRY * seconds))
                self._code.remove(statement)
                continue
            if self._seconds_spent > limits.STEPS_BEFORE_GIVING_UP * seconds:
                raise UngradableError(Flag(Kind.TOO_SLOW, seconds=limits.STEPS_BEFORE_GIVING_UP * seconds))
            before = process.spent
            try:
                self._note(statement, process.ask("run", seconds, code=statement.code, is_needed=is_needed))
            except StoppedError as stop:
                self.notes.append(stop.flag(statement.place))
                self._code.remove(statement)
                self._deaths += stop.kind not in (Kind.TIME_LIMIT, Kind.SLEEP_LIMIT)
                self.close()
                return
            finally:
                self._seconds_spent += process.spent - before

    def _note(self, statement: Statement, reply: dict[str, object]) -> None:
        if isinstance(error := read_answer(reply), Raised):
            self.errors[statement] = error
        if reply.get("file too large"):
            self.notes.append(Flag(Kind.FILE_LIMIT, what=statement.place, megabytes=limits.FILE_BYTES // limits.MB))


def _imported_by(setup: str) -> list[str]:
    """The modules that a set-up cell imports, for the server to have ready. Some of these names are no modules."""
    modules = re.findall(r"^(?:import|from) ([\w.]+)", setup, re.M)
    for package, names in re.findall(r"^from ([\w.]+) import ([\w, ]+)$", setup, re.M):
        modules += [f"{package}.{name}" for name in names.replace(" ", "").split(",")]
    return modules
