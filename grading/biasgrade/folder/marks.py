"""The one home of every mark: a table, only ever added to, of who gave what, when, and to which version of an answer.

Totals, the mark that stands and changes.csv are all read from it. nbgrader's gradebook only shows it.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from biaslab.files.whole import write_whole

WHOLE_LAB = "whole_lab"  # stands for the question, where a hand-in is marked whole
LATE_PENALTY, ADJUSTMENT = "late_penalty", "adjustment"  # the parts of a row from adjustments.csv
QUIZ, QUIZ_MARKS = "paper_quiz", 10  # a student's own part, of no lab, and what it is marked out of


class Gives(StrEnum):
    SCORE = auto()  # the grader's, for an exercise or a finding
    ANSWER = auto()  # the grader has read a written answer, and gives a blank one 0
    HOLD = auto()  # the score waits for a marker, for the reason in `text`; with none, it no longer does
    MARK = auto()
    EXTRA_CREDIT = auto()
    COMMENT = auto()
    GROUP = auto()  # from now on, the hand-in of the student in `text` counts for this one
    ADJUSTMENT = auto()


class Row(NamedTuple):
    gives: str
    student: str  # a record's id
    lab: str = ""
    part: str = ""
    points: float | None = None
    text: str = ""
    version: str = ""  # a digest of the answer; empty where the hand-in that counts has none
    hand_in: str = ""  # a digest of all that was handed in
    lines: Sequence[float] = ()  # what each line of the rubric earned
    out_of: Sequence[float] = ()  # and what it was worth
    worth: float | None = None  # the part's points, when a marker gave it this mark
    sheet: str = ""  # a marker's row with none is from formgrader
    made: int = 0  # when the blank sheet was
    marker: str = ""
    time: str = ""  # empty in what an earlier kit had logged already


@dataclass
class Part:
    """What stands for one part of one hand-in, after the rows so far."""

    rows: list[Row] = field(default_factory=list)
    version: str = ""
    automatic: Row | None = None  # the last that had an answer to score
    held: str = ""
    mark: Row | None = None
    overruled: float | None = None  # the automatic score, when that mark was given
    extra: Row | None = None
    comment: Row | None = None

    def take(self, row: Row) -> None:
        self.rows.append(row)
        match row.gives:
            case Gives.SCORE | Gives.ANSWER:
                if self.overrule_is_ended_by(row):
                    self.mark = self.comment = None
                self.version = row.version
                self.automatic = row if row.version else self.automatic
            case Gives.HOLD:
                self.held = row.text
            case Gives.MARK:
                self.mark = None if row.points is None else row
                self.overruled = self.automatic.points if self.automatic else None
            case Gives.EXTRA_CREDIT:
                self.extra = row
            case Gives.COMMENT:
                self.comment = row if row.text else None

    def overrule_is_ended_by(self, row: Row) -> bool:
        """A new hand-in that moves a score does so. Any other mark for changed work stays, and is `stale`."""
        if not (row.gives == Gives.SCORE and self.mark and self.automatic):
            return False
        return row.hand_in != self.automatic.hand_in and row.points not in (None, self.automatic.points)

    def latest(self, gives: Gives) -> Row | None:
        """Unlike `mark` and `comment`, it may be a row that took one away."""
        return next((row for row in reversed(self.rows) if row.gives == gives), None)

    @property
    def answer(self) -> tuple[str, float | None]:
        """Where two partners' parts agree in this, a mark for one is a mark for the other."""
        return self.version, self.automatic.points if self.automatic else None

    @property
    def auto_score(self) -> float | None:
        return self.automatic.points if self.automatic and self.version and not self.held else None

    @property
    def by_hand(self) -> float | None:
        return self.mark.points if self.mark else None

    @property
    def extra_credit(self) -> float | None:
        return self.extra.points if self.extra else None

    @property
    def score(self) -> float | None:
        """None is not yet marked."""
        given = self.by_hand if self.mark and self.version else self.auto_score
        return None if given is None else given + (self.extra_credit or 0)

    @property
    def words(self) -> str:
        return self.comment.text if self.comment else ""

    @property
    def stale(self) -> bool:
        """The answer, or its automatic score, has changed since it was marked."""
        if not (self.mark and self.automatic and self.version):
            return False
        return (self.mark.version, self.overruled) != (self.version, self.automatic.points)


class Marks:
    """The file has a line of JSON for each row, without the fields that are empty."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.rows: list[Row] = []
        self._parts: dict[tuple[str, str, str], Part] = defaultdict(Part)
        self._saved = file.read_bytes() if file.exists() else b""
        for line in self._saved.splitlines():
            self._take(Row(**json.loads(line)))

    def part(self, student: str, lab: str, part: str) -> Part:
        return self._parts[student, lab, part]

    def last(self, student: str, lab: str = "", part: str = "") -> Row | None:
        """Of a student's rows for a group or an adjustment."""
        rows = self.part(student, lab, part).rows
        return rows[-1] if rows else None

    def add(self, rows: Iterable[Row], dated: bool = True) -> None:
        """All of them, or none."""
        now = datetime.now().astimezone().isoformat(sep=" ", timespec="milliseconds") if dated else ""
        new = [row._replace(time=now) for row in rows]
        if new:
            content = self._saved + "".join(map(_as_line, new)).encode("ascii")
            write_whole(self.file, content)
            self._saved = content
        for row in new:
            self._take(row)

    def _take(self, row: Row) -> None:
        self.rows.append(row)
        self.part(row.student, row.lab, row.part).take(row)


def _as_line(row: Row) -> str:
    fields = {name: value for name, value in row._asdict().items() if value != Row._field_defaults.get(name)}
    return json.dumps(fields) + "\n"
