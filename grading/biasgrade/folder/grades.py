"""A student's grade: their record in each lab, joined with the marks that stand."""

from dataclasses import dataclass, field

from biasgrade.folder.flags import Flag, Kind, Status
from biasgrade.folder.marks import QUIZ, QUIZ_MARKS, WHOLE_LAB, Part
from biasgrade.folder.record import Record
from biasgrade.lab.rubric import RubricLine
from biasgrade.lab.scheme import Scheme
from biaslab.notebook.own import plain_id


@dataclass(eq=False)
class LabGrade:
    """The marks of one hand-in. Partners share one."""

    record: Record
    scheme: Scheme
    prefix: str = ""  # see Folder.prefix
    parts: dict[str, Part] = field(default_factory=dict)  # those that this hand-in is marked by
    flags: list[Flag] = field(default_factory=list)

    @property
    def graded(self) -> bool:
        return self.record.status is Status.GRADED

    @property
    def missing(self) -> bool:
        return self.record.status is Status.NOT_HANDED_IN

    @property
    def scores(self) -> dict[str, float | None]:
        return {name: part.score for name, part in self.parts.items() if name != WHOLE_LAB}

    @property
    def auto_score(self) -> float | None:
        """The tests' own verdict."""
        if not self.graded:
            return None
        return round(sum(self.parts[name].auto_score or 0 for name in self.scheme.autograded), 2)

    @property
    def unmarked(self) -> list[str]:
        return [name for name, score in self.scores.items() if score is None]

    @property
    def out_of_range(self) -> list[str]:
        """Extra credit may go past a part's points, and a mark may not."""
        marks = {name: part.by_hand or 0 for name, part in self.parts.items() if name != WHOLE_LAB}
        return [name for name, mark in marks.items() if not 0 <= round(mark, 6) <= self.scheme.parts[name]]

    @property
    def total(self) -> float | None:
        """None until every part has a mark that it can have."""
        return self.sum_of(list(self.parts)) if self.parts and not self.out_of_range else None

    def sum_of(self, names: list[str]) -> float | None:
        scores = [self.parts[name].score for name in names]
        return None if None in scores else round(sum(score or 0 for score in scores), 2)

    def named(self, words: object) -> str:
        return f"lab {self.scheme.number}: {words}" if self.prefix else str(words)

    def lines(self, question: str) -> list[tuple[RubricLine, float]]:
        """What each line of the rubric earned, if the answer was marked line by line."""
        mark, lines = self.parts[question].mark, self.scheme.questions[question].lines
        if not (mark and mark.lines and list(mark.out_of) == [line.points for line in lines]):
            return []
        return list(zip(lines, mark.lines, strict=True))


@dataclass(frozen=True)
class Adjustment:
    is_lateness: bool
    points: float
    reason: str


@dataclass(eq=False)
class Grade:
    record: Record  # who it is. The work is in `labs`, and may be a partner's
    labs: list[LabGrade]
    partners: list[Record] = field(default_factory=list)
    group: str = ""
    adjustments: list[Adjustment] = field(default_factory=list)
    own_flags: list[Flag] = field(default_factory=list)
    missing_is_zero: bool = False
    quiz: Part = field(default_factory=Part)
    quiz_points: float = 0

    @property
    def graded(self) -> bool:
        return all(lab.graded for lab in self.labs)

    @property
    def handed_in(self) -> bool:
        return not all(lab.missing for lab in self.labs)

    @property
    def names_used(self) -> list[str]:
        """Each STUDENT in the work, as a plain id."""
        return sorted({plain_id(lab.record.name_used) for lab in self.labs} - {""})

    @property
    def status_words(self) -> str:
        others = [lab.named(lab.record.status_words) for lab in self.labs if not lab.graded]
        return "; ".join(others) or str(Status.GRADED)

    @property
    def auto_score(self) -> float | None:
        """Of the labs that could be autograded."""
        known = [score for lab in self.labs if (score := lab.auto_score) is not None]
        is_pending = any(lab.record.status.pending for lab in self.labs)
        return round(sum(known), 2) if known and not is_pending else None

    @property
    def scores(self) -> dict[str, float | None]:
        scores = {lab.prefix + name: score for lab in self.labs for name, score in lab.scores.items()}
        return scores | ({QUIZ: self.quiz_score} if self.quiz_points else {})

    @property
    def quiz_score(self) -> float | None:
        return None if self.quiz.by_hand is None else round(self.quiz.by_hand * self.quiz_points / QUIZ_MARKS, 2)

    @property
    def unmarked(self) -> list[str]:
        return [name for name, score in self.scores.items() if score is None]

    @property
    def flags(self) -> list[Flag]:
        return self.own_flags + [flag for lab in self.labs for flag in lab.flags]

    @property
    def flag_words(self) -> list[str]:
        return [*map(str, self.own_flags), *(lab.named(flag) for lab in self.labs for flag in lab.flags)]

    @property
    def adjusted_by(self) -> float:
        return sum(adjustment.points for adjustment in self.adjustments)

    @property
    def total(self) -> float | None:
        totals = [0 if lab.missing and self.missing_is_zero else lab.total for lab in self.labs]
        totals += [self.quiz_score] if self.quiz_points else []
        if None in totals:
            return None
        return round(max(sum(total or 0 for total in totals) + self.adjusted_by, 0), 2)


def flags_of_marks(lab: LabGrade) -> list[Flag]:
    flags = []
    for name, part in lab.parts.items():
        if part.extra_credit:
            flags.append(Flag(Kind.EXTRA_CREDIT, parts=[name], points=part.extra_credit))
    flags += [Flag(Kind.OUT_OF_RANGE, parts=[name], points=lab.scheme.parts[name]) for name in lab.out_of_range]
    if stale := [name for name, part in lab.parts.items() if part.stale]:
        flags.append(Flag(Kind.CHANGED_AFTER_MARKING, parts=stale))
    return flags
