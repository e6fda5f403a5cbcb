"""Score one notebook's exercises. Its code runs in a worker, and its answers are judged here."""

import builtins
import json
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import dataclass, field

from nbformat import NotebookNode

from biasgrade.folder.files import digest
from biasgrade.folder.flags import Flag, Kind
from biasgrade.folder.record import ExerciseMark
from biasgrade.lab import judge
from biasgrade.lab.judge import Answer, Raised, Returned, Unsent
from biasgrade.lab.scheme import Scheme
from biasgrade.running.dependencies import Dependencies
from biasgrade.running.process import Conditions, StoppedError
from biasgrade.running.session import Session, UngradableError
from biasgrade.running.statements import Statement, definition_of, statements
from biaslab.checks.cases import AUDIT, Case, audit_form
from biaslab.checks.finding import AuditForm
from biaslab.checks.scorecard import Scorecard, scorecard
from biaslab.checks.scoring import groups, share_earned
from biaslab.notebook.checking import failed_sign, passed_sign

NO_FINDINGS = "gives a finding"  # what an audit that never ran fails on
IDLE_CHECK = re.compile(r"check\('\w+'\)")  # under the grader, it does nothing
_FOUND_RIGHT: set[tuple[Scheme, str, str]] = set()  # an exercise, and the digest of answers to it


@dataclass
class Result:
    exercises: dict[str, ExerciseMark] = field(default_factory=dict)
    notes: list[Flag] = field(default_factory=list)  # for the student too
    flags: list[Flag] = field(default_factory=list)  # for the instructor only


@dataclass
class Trial:
    """How one exercise fared in one run of the notebook."""

    advice: str = ""  # on the first visible case that it failed, if it failed a hidden one
    failed: list[str] = field(default_factory=list)  # the groups of hidden cases
    wrong: list[Answer] = field(default_factory=list)  # its answers to those
    errors: list[Raised] = field(default_factory=list)  # of the statements that it needs
    stop: StoppedError | None = None
    card: Scorecard | None = None  # of an audit that gave a finding. Its `wrong` are the answers that were none
    share: float = 0  # of the points

    def got_no_answers(self, stop: StoppedError | None) -> None:
        self.stop = stop
        self.advice = f"{stop.flag('Your function')}." if stop else judge.NOT_DEFINED

    @property
    def missing(self) -> set[str]:
        return {
            answer.missing for answer in (*self.wrong, *self.errors) if isinstance(answer, Raised) and answer.missing
        }


def autograde(notebook: NotebookNode, scheme: Scheme, conditions: Conditions) -> Result:
    code, syntax_errors = statements(notebook)
    uses = Dependencies(code, scheme.exercises)
    printed = _printed(notebook)
    passed_there = {name for name in scheme.exercises if f"\n{passed_sign(name)}" in printed}
    failed_there = [name for name in scheme.exercises if f"\n{failed_sign(name)}" in printed]
    trials, notes = _try(scheme, scheme.exercises, code, conditions, skip_results=True, likely_wrong=failed_there)
    result = Result(notes=syntax_errors + notes)
    doubts: dict[Flag, list[str]] = defaultdict(list)
    for name, points in scheme.exercises.items():
        trial = trials[name]
        if trial.failed and (trial.wrong or not trial.card):
            trial = _second_try(scheme, name, trial, code, uses, name in passed_there, conditions)
        if trial.stop:
            result.notes.append(trial.stop.flag(name))
        for doubt in _doubts(name, trial, notebook, name in passed_there) if trial.failed else []:
            doubts[doubt].append(name)
        advice = f"{trial.card or ''}\n{trial.advice}".strip()
        result.exercises[name] = {"score": round(points * trial.share, 2), "failed": trial.failed, "advice": advice}
    result.notes = list(dict.fromkeys(result.notes))
    result.flags = [Flag(doubt.kind, **doubt.details, parts=names) for doubt, names in doubts.items()]
    return result


def _try(
    scheme: Scheme,
    names: Collection[str],
    code: list[Statement],
    conditions: Conditions,
    skip_results: bool,
    likely_wrong: Collection[str] = (),
) -> tuple[dict[str, Trial], list[Flag]]:
    uses = Dependencies(code, scheme.exercises)
    needs = {name: uses.needed_by(name) for name in names}
    needed = set[Statement]().union(*needs.values())
    if skip_results:
        code = [statement for statement in code if statement in needed or not statement.in_result_cell]
    code = [statement for statement in code if statement in needed or not IDLE_CHECK.fullmatch(statement.code)]
    trials = {name: Trial() for name in names}
    with closing(Session(scheme, code, needed, conditions)) as session:
        # Advice comes from a worker that no hidden input has entered, so that it cannot carry one out.
        # Asking now for what is likely to be needed saves most hand-ins a second worker.
        visible = {name: session.answers(name, hidden=False) for name in likely_wrong if name != AUDIT}
        for name, trial in trials.items():
            if form := audit_form(scheme.name, name):
                _try_audit(session, scheme, form, trial)
            else:
                _try_hidden(session, scheme, name, trial)
            trial.errors = [error for statement, error in session.errors.items() if statement in needs[name]]
        session.start_afresh()
        for name, trial in trials.items():
            if trial.wrong and not audit_form(scheme.name, name):
                _advise(scheme, name, trial, visible.get(name) or session.answers(name, hidden=False))
    return trials, session.notes


def _advise(scheme: Scheme, name: str, trial: Trial, answers: list[Answer] | StoppedError | None) -> None:
    if isinstance(answers, list):
        trial.advice = judge.advice(scheme.checks[name], answers)
    else:
        trial.got_no_answers(answers)


def _try_hidden(session: Session, scheme: Scheme, name: str, trial: Trial) -> None:
    cases, sent = scheme.hidden[name], session.unread_answers(name, hidden=True)
    if not isinstance(sent, list):
        trial.failed = groups(cases)
        trial.got_no_answers(sent)
        return
    wrong = _wrong_answers(scheme, name, sent)
    lost = {case.about for case, _ in wrong}
    trial.failed = [about for about in groups(cases) if about in lost]
    trial.wrong = [answer for _, answer in wrong]
    trial.share = share_earned(trial.failed, cases)


def _wrong_answers(scheme: Scheme, name: str, sent: list[object]) -> list[tuple[Case, Answer]]:
    """Much of a class sends the very same right answers, and a table is slow to read and to judge."""
    key = (scheme, name, digest(json.dumps(sent)))
    if key in _FOUND_RIGHT:
        return []
    wrong = judge.wrong_answers(scheme.checks[name], scheme.hidden[name], [judge.read_answer(one) for one in sent])
    if not wrong:
        _FOUND_RIGHT.add(key)
    return wrong


def _try_audit(session: Session, scheme: Scheme, form: AuditForm, trial: Trial) -> None:
    answers, trial.failed = session.answers(AUDIT, hidden=True), [NO_FINDINGS]
    if not isinstance(answers, list):
        trial.got_no_answers(answers)
        return
    findings = [form.read(answer.value) if isinstance(answer, Returned) else None for answer in answers]
    trial.wrong = [answer for answer, finding in zip(answers, findings, strict=True) if not finding]
    if any(findings):
        trial.card = scorecard(form, scheme.hidden[AUDIT], findings)
        trial.failed, trial.share = trial.card.failed, trial.card.share
    if trial.wrong:
        trial.advice = f"{len(trial.wrong)} of {len(answers)} tables got no finding. {_why_none(form, trial.wrong[0])}"


def _why_none(form: AuditForm, answer: Answer) -> str:
    """None of these words are the student's, so they cannot carry a hidden table out."""
    if isinstance(answer, Returned):
        return form.problem(answer.value)
    if isinstance(answer, Unsent):
        return judge.NOT_SENT
    if answer.kind == "NotImplementedError":
        return judge.NOT_BEGUN
    return f"Your function raised {answer.kind if hasattr(builtins, answer.kind) else 'an error'}."


def _second_try(
    scheme: Scheme,
    name: str,
    first: Trial,
    code: list[Statement],
    uses: Dependencies,
    passed_there: bool,
    conditions: Conditions,
) -> Trial:
    """Where the way that the grader ran the notebook may have cost points, run it up to the check, or alone."""
    needed, before = uses.needed_by(name), uses.up_to_check(name)
    skipped = [statement for statement in before if statement.in_result_cell and statement not in needed]
    lacks_skipped = any(_mentions(statement.code, word) for statement in skipped for word in first.missing)
    has_variables = any(statement.names.uses & uses.variables for statement in needed)
    run_skipped = bool(skipped) and (lacks_skipped or (passed_there and bool(first.advice) and has_variables))
    changed_later = not needed <= set(before)
    runs = [(before, not run_skipped)] if run_skipped or changed_later else []
    if first.stop and first.stop.may_be_leftovers:
        runs.append(([statement for statement in code if statement in needed], False))
    for statements_to_run, skip_results in runs:
        with suppress(UngradableError):
            second = _try(scheme, [name], statements_to_run, conditions, skip_results)[0][name]
            if second.share > first.share:
                return second
    return first


def _doubts(name: str, trial: Trial, notebook: NotebookNode, passed_there: bool) -> list[Flag]:
    """Why the points that this exercise lost may not be the student's fault."""
    doubts = []
    if passed_there and trial.advice:
        doubts.append(Flag(Kind.CHECK_DISAGREES))
    texts = [cell.source for cell in notebook.cells if cell.cell_type != "code"]
    if any(definition_of(word).search(text) for word in {name, *trial.missing} for text in texts):
        doubts.append(Flag(Kind.CODE_AS_TEXT))
    lacks_a_name = any(isinstance(answer, Raised) and answer.kind == "NameError" for answer in trial.wrong)
    for answer in (*trial.wrong, *trial.errors):
        if isinstance(answer, Raised) and answer.lacks_library:
            doubts.append(Flag(Kind.LIBRARY_MISSING, library=answer.missing))
        elif isinstance(answer, Raised) and answer.kind == "FileNotFoundError":
            doubts.append(Flag(Kind.FILE_MISSING))
        elif isinstance(answer, Raised) and lacks_a_name and answer in trial.errors:
            doubts.append(Flag(Kind.NEEDED_CODE_FAILED, error=answer.kind))
        elif isinstance(answer, Returned) and answer.opaque_types:
            doubts.append(Flag(Kind.CANNOT_CROSS, type=answer.opaque_types[0]))
        elif isinstance(answer, Unsent):
            doubts.append(Flag(Kind.TOO_LARGE_TO_CROSS))
    return list({doubt.kind: doubt for doubt in doubts}.values())


def _mentions(code: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", code))


def _printed(notebook: NotebookNode) -> str:
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join("\n" + output.get("text", "") for output in outputs)
