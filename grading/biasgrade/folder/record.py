"""All that the folder knows of one student, beside the marks in the gradebook."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, TypedDict

from biasgrade.folder.files import digest
from biasgrade.folder.flags import Flag, Status, status_words

FORMAT = 2
WHOLE_LAB = "whole_lab"  # stands for the question, where a hand-in is marked whole


class ExerciseMark(TypedDict):
    score: float | None  # None where the grader cannot tell, and a marker must
    failed: list[str]  # the groups of hidden cases, or the fields of a finding
    advice: str


class SheetMark(TypedDict):
    """The last mark that a sheet gave one answer. It explains the gradebook's only while the two agree."""

    mark: float
    lines: list[float]  # for each line of the rubric, or none
    out_of: list[float]  # what those lines were worth
    marker: str
    sheet: str
    made: int  # when the blank sheet was


@dataclass
class Record:
    id: str  # `student`, made safe for a file name
    student: str
    lms: str = ""
    lms_id: str = ""
    attachment: int = 0
    upload: str = ""  # the name under which the LMS takes feedback back
    handed_in: list[float] = field(default_factory=list)  # a later hand-in's is greater
    late: bool = False
    status: Status = Status.WAITING
    reason: Flag | None = None  # for the status
    content: str = ""  # a digest of what was handed in
    graded_with: str = ""  # a digest of the scheme, the grader and the limits
    intake_flags: list[Flag] = field(default_factory=list)
    changed: bool = False
    reports: list[str] = field(default_factory=list)
    exercises: dict[str, ExerciseMark] = field(default_factory=dict)
    notes: list[Flag] = field(default_factory=list)  # for the student too
    flags: list[Flag] = field(default_factory=list)  # for the instructor only
    answers: dict[str, str] = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)  # of each answer, and of each exercise's code
    figures: dict[str, str] = field(default_factory=dict)  # for the marker: the right ones for this student's slice
    facts: dict[str, str] = field(default_factory=dict)  # the lab's own description of the hand-in
    name_used: str = ""  # the notebook's STUDENT
    code: str = ""  # the cells that the lab did not supply
    sheet_marks: dict[str, SheetMark] = field(default_factory=dict)
    merged: list[str] = field(default_factory=list)  # a digest of each mark and comment that a sheet has given
    ended_overrules: dict[str, str] = field(default_factory=dict)  # by this hand-in, with the marker's comment
    marked_before_change: dict[str, float] = field(default_factory=dict)
    hand_mark: float | None = None  # of the whole lab, where there is no notebook to grade
    hand_comment: str = ""

    @property
    def anonymous(self) -> bool:
        return self.lms == "canvas" and self.lms_id.startswith("anon_")

    @property
    def course_id(self) -> str:
        """The id in the gradebook. formgrader puts it into scripts and addresses unescaped."""
        plain = re.sub(r"[^\w .,()@-]", "_", self.id)
        return plain if plain == self.id else f"{plain}-{digest(self.id)[:6]}"

    @property
    def status_words(self) -> str:
        return status_words(self.status, self.reason)

    def to_json(self) -> str:
        fields = vars(self) | {"status": self.status.name.lower()}
        return json.dumps({"format": FORMAT, "record": fields}, indent=1, default=Flag.to_json)


def read_record(fields: dict[str, Any]) -> Record:
    fields["status"] = Status[fields["status"].upper()]
    return Record(**fields)


def fingerprint(question: str, marked: str) -> str:
    return digest(question + marked)[:6]


def explanation(mark: ExerciseMark) -> str:
    """Why an exercise lost points, in plain text."""
    return "\n".join([mark["advice"], *(f"Failed: {about}" for about in mark["failed"])]).strip()
