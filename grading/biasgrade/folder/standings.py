"""A student's standing: their record in each lab, joined with the marks in the gradebook."""

from dataclasses import dataclass, field, replace
from typing import Any

from biasgrade.folder import gradebook
from biasgrade.folder.flags import Flag, Kind, Status, counted, number
from biasgrade.folder.record import WHOLE_LAB, Record, SheetMark
from biasgrade.folder.workspace import Workspace
from biasgrade.lab.rubric import RubricLine
from biasgrade.lab.scheme import Scheme

__all__ = ["Adjustment", "LabStanding", "Standing", "counted", "in_step", "lab_standings", "number"]

DOUBTS = (
    Kind.CHANGED_AFTER_MARKING,
    Kind.EXTRA_CREDIT,
    Kind.FLAGGED,
    Kind.NO_PENALTY_SET,
    Kind.PARTNERS_MARKS,
    Kind.ONLY_THE_STARTER,
    Kind.EARLIER_HAS_MORE,
    Kind.STARTER_IGNORED,
)


@dataclass(eq=False)
class LabStanding:
    """The marks of one hand-in. Partners share one."""

    record: Record
    scheme: Scheme
    prefix: str = ""  # see Workspace.prefix
    auto_score: float | None = None  # the tests' own verdict
    scores: dict[str, float | None] = field(default_factory=dict)  # with the marker's word; None is not yet marked
    by_hand: dict[str, float] = field(default_factory=dict)  # the marks that a marker gave
    withheld: list[str] = field(default_factory=list)  # findings whose automatic score waits for a marker
    comments: dict[str, str] = field(default_factory=dict)
    findings: list[Flag] = field(default_factory=list)

    @property
    def graded(self) -> bool:
        return self.record.status is Status.GRADED

    @property
    def missing(self) -> bool:
        return self.record.status is Status.NOT_HANDED_IN

    @property
    def unmarked(self) -> list[str]:
        return [name for name, score in self.scores.items() if score is None]

    @property
    def out_of_range(self) -> list[str]:
        """Extra credit may go past a part's points, and a mark may not."""
        marks = {name: mark for name, mark in self.by_hand.items() if name != WHOLE_LAB}
        return [name for name, mark in marks.items() if not 0 <= round(mark, 6) <= self.scheme.parts[name]]

    @property
    def total(self) -> float | None:
        """None until every part has a mark that it can have."""
        if self.record.status.marked_whole:
            return self.record.hand_mark
        if not self.graded or self.unmarked or self.out_of_range:
            return None
        return round(sum(score or 0 for score in self.scores.values()), 2)

    @property
    def for_exercises(self) -> float | None:
        scores = [self.scores[name] for name in self.scheme.exercises]
        return None if None in scores else round(sum(score or 0 for score in scores), 2)

    def named(self, words: object) -> str:
        return f"lab {self.scheme.number}: {words}" if self.prefix else str(words)

    def sheet_mark(self, name: str) -> SheetMark | None:
        """How a sheet arrived at the mark that stands, if one did."""
        given = self.record.sheet_marks.get(name)
        return given if given and given["mark"] == self.by_hand.get(name) else None

    def lines(self, question: str) -> list[tuple[RubricLine, float]]:
        """What each line of the rubric earned, if the answer was marked line by line."""
        given, lines = self.sheet_mark(question), self.scheme.questions[question].lines
        if not (given and given["lines"] and given["out_of"] == [line.points for line in lines]):
            return []
        return list(zip(lines, given["lines"], strict=True))


@dataclass(frozen=True)
class Adjustment:
    is_lateness: bool
    points: float
    reason: str


@dataclass(eq=False)
class Standing:
    record: Record  # who it is. The work is in `labs`, and may be a partner's
    labs: list[LabStanding]
    partners: list[Record] = field(default_factory=list)
    group: str = ""
    adjustments: list[Adjustment] = field(default_factory=list)
    own_findings: list[Flag] = field(default_factory=list)
    missing_is_zero: bool = False

    @property
    def graded(self) -> bool:
        return all(lab.graded for lab in self.labs)

    @property
    def handed_in(self) -> bool:
        return not all(lab.missing for lab in self.labs)

    @property
    def status_words(self) -> str:
        others = [lab.named(lab.record.status_words) for lab in self.labs if not lab.graded]
        return "; ".join(others) or str(Status.GRADED)

    @property
    def auto_score(self) -> float | None:
        """Of the labs that could be autograded."""
        known = [lab.auto_score for lab in self.labs if lab.auto_score is not None]
        is_pending = any(lab.record.status.pending for lab in self.labs)
        return round(sum(known), 2) if known and not is_pending else None

    @property
    def scores(self) -> dict[str, float | None]:
        return {lab.prefix + name: score for lab in self.labs for name, score in lab.scores.items()}

    @property
    def comments(self) -> dict[str, str]:
        return {lab.prefix + name: comment for lab in self.labs for name, comment in lab.comments.items()}

    @property
    def unmarked(self) -> list[str]:
        return [name for name, score in self.scores.items() if score is None]

    @property
    def findings(self) -> list[Flag]:
        return self.own_findings + [flag for lab in self.labs for flag in lab.findings]

    @property
    def flags(self) -> list[str]:
        """The findings, in words."""
        return [*map(str, self.own_findings), *(lab.named(flag) for lab in self.labs for flag in lab.findings)]

    @property
    def doubtful(self) -> bool:
        """A marker should look at the marks again."""
        return any(flag.kind in DOUBTS for flag in self.findings)

    @property
    def total(self) -> float | None:
        totals = [0 if lab.missing and self.missing_is_zero else lab.total for lab in self.labs]
        if None in totals:
            return None
        adjusted = sum(total or 0 for total in totals) + sum(adjustment.points for adjustment in self.adjustments)
        return round(max(adjusted, 0), 2)


def lab_standings(lab: Workspace) -> list[LabStanding]:
    scheme = lab.scheme
    with lab.gradebook() as book:
        grades, comments = gradebook.grades(book, scheme), gradebook.comments(book, scheme)
        flagged = gradebook.flagged(book, scheme)
    standings = []
    for record in lab.records():
        own = record.course_id
        standings.append(_standing(record, lab, grades.get(own, {}), comments.get(own, {})))
        if own in flagged:
            standings[-1].findings.append(Flag(Kind.FLAGGED))
    return standings


def in_step(record: Record, grades: dict[str, Any]) -> bool:
    """The gradebook has the scores that the record explains. An older copy of either would not."""
    return all(name in grades and grades[name].auto_score == mark["score"] for name, mark in record.exercises.items())


def _standing(record: Record, lab: Workspace, grades: dict[str, Any], comments: dict[str, Any]) -> LabStanding:
    if record.status is Status.GRADED and not (lab.scheme.parts.keys() <= grades.keys() and in_step(record, grades)):
        record = replace(record, status=Status.OUT_OF_STEP)
    standing = LabStanding(record, lab.scheme, lab.prefix)
    if record.changed:
        standing.findings.append(Flag(Kind.CHANGED))
    standing.findings += record.intake_flags

    unconfirmed = {WHOLE_LAB: record.hand_mark}
    if standing.graded:
        # formgrader's Resolve, like any mark saved there, says that a marker has looked again.
        unconfirmed = {name: grade.manual_score for name, grade in grades.items() if grade.needs_manual_grade}
        _add_marks(standing, grades)
        standing.comments = {name: row.manual_comment for name, row in comments.items() if row.manual_comment}
    elif record.hand_mark is not None:
        standing.by_hand[WHOLE_LAB] = record.hand_mark
    if stale := [name for name, mark in record.marked_before_change.items() if unconfirmed.get(name) == mark]:
        standing.findings.append(Flag(Kind.CHANGED_AFTER_MARKING, parts=stale))
    return standing


def _add_marks(standing: LabStanding, grades: dict[str, Any]) -> None:
    record, scheme = standing.record, standing.scheme
    standing.auto_score = round(sum(grades[name].auto_score or 0 for name in scheme.autograded), 2)
    for name in scheme.parts:
        grade = grades[name]
        score = grade.auto_score if scheme.parts[name] else 0
        if grade.manual_score is not None:
            score = standing.by_hand[name] = grade.manual_score
        standing.scores[name] = None if score is None else score + (grade.extra_credit or 0)
        if grade.extra_credit:
            standing.findings.append(Flag(Kind.EXTRA_CREDIT, parts=[name], points=grade.extra_credit))
    for name in standing.out_of_range:
        standing.findings.append(Flag(Kind.OUT_OF_RANGE, parts=[name], points=scheme.parts[name]))
    standing.findings += record.notes + record.flags
    if record.hand_mark is not None:
        standing.findings.append(Flag(Kind.HAND_MARK_IGNORED, mark=record.hand_mark))
