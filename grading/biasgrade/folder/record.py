"""All that the folder knows of one student, beside their marks: what they handed in, and what the grader saw."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from biasgrade.folder.files import digest
from biasgrade.folder.flags import Flag, Status, status_words
from biasgrade.folder.marks import WHOLE_LAB, Gives, Marks, Row
from biasgrade.lab.scheme import Scheme

FORMAT = 3


class ExerciseMark(TypedDict):
    score: float | None  # None where the grader cannot tell, and a marker must
    failed: list[str]  # the groups of hidden cases, or the fields of a finding
    advice: str
    for_marker: NotRequired[str]  # where there is no score: the truth, and what each part is worth


class Proposal(TypedDict):
    """The first plan that a student handed in. No later hand-in replaces it."""

    plan: dict[str, str]
    hand_in: str  # its digest
    date: str  # when it was first graded
    had_results: bool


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
    files: str = ""  # a digest of the uploads' names and stamps: while it holds, they are not read again
    content: str = ""  # a digest of what was handed in
    graded_with: str = ""  # a digest of the scheme, the grader and the limits
    intake_flags: list[Flag] = field(default_factory=list)
    changed: bool = False
    reports: list[str] = field(default_factory=list)
    exercises: dict[str, ExerciseMark] = field(default_factory=dict)
    notes: list[Flag] = field(default_factory=list)  # for the student too
    flags: list[Flag] = field(default_factory=list)  # for the instructor only
    answers: dict[str, str] = field(default_factory=dict)
    blank: list[str] = field(default_factory=list)  # the questions that surely have no answer
    fingerprints: dict[str, str] = field(default_factory=dict)  # of each answer, and of each exercise's code
    figures: dict[str, str] = field(default_factory=dict)  # for the marker: the right ones for this student's slice
    facts: dict[str, str] = field(default_factory=dict)  # the lab's own description of the hand-in
    proposal: Proposal | None = None
    name_used: str = ""  # the notebook's STUDENT
    code: str = ""  # the cells that the lab did not supply

    @property
    def name(self) -> str:
        """As the download had it, without the id."""
        return self.student.removesuffix(f"_{self.lms_id}")

    @property
    def course_id(self) -> str:
        """The id in the gradebook. formgrader puts it into scripts and addresses unescaped."""
        plain = re.sub(r"[^\w .,()@-]", "_", self.id)
        return plain if plain == self.id else f"{plain}-{digest(self.id)[:6]}"

    @property
    def status_words(self) -> str:
        return status_words(self.status, self.reason)

    def versions(self, scheme: Scheme) -> dict[str, str]:
        """The parts that this hand-in is marked by, each with a digest of the answer."""
        if self.status is Status.GRADED:
            return {name: self.fingerprints.get(name, self.content) for name in scheme.parts}
        return {WHOLE_LAB: fingerprint(WHOLE_LAB, self.content)} if self.status.marked_whole else {}

    def to_json(self) -> str:
        fields = vars(self) | {"status": self.status.name.lower()}
        return json.dumps({"format": FORMAT, "record": fields}, default=Flag.to_json)


def read_record(fields: dict[str, Any]) -> Record:
    fields["status"] = Status[fields["status"].upper()]
    return Record(**fields)


def new_scores(record: Record, scheme: Scheme, marks: Marks) -> Iterator[Row]:
    """The grader's rows for this hand-in that the table does not have yet."""
    if record.status.pending:
        return
    versions, autograded, worth = record.versions(scheme), scheme.autograded, scheme.parts
    for name in [*worth, WHOLE_LAB]:
        version, part = versions.get(name, ""), marks.part(record.id, scheme.name, name)
        points = None
        if version and name in autograded:
            points = record.exercises[name]["score"]
        elif version and (name in record.blank or worth.get(name) == 0):
            points = 0
        has_moved = part.automatic and (part.automatic.points, part.automatic.hand_in) != (points, record.content)
        if version != part.version or (version and has_moved):
            gives = Gives.SCORE if name in autograded else Gives.ANSWER
            case = record.name_used if name in scheme.findings else ""
            yield Row(gives, record.id, scheme.name, name, points, case, version, record.content)


def fingerprint(question: str, marked: str) -> str:
    return digest(question + marked)[:6]


def explanation(mark: ExerciseMark) -> str:
    """Why an exercise lost points, in plain text."""
    return "\n".join([mark["advice"], *(f"Failed: {about}" for about in mark["failed"])]).strip()
