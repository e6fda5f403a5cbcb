"""Every status and flag, and the words for it. All other code passes them as data."""

from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import Any

UNCONFINED = (
    "UNCONFINED: students' code runs with your own rights. It gets no keys, but it could read your files and the "
    "answers, and use the network."
)


class Status(StrEnum):
    GRADED = "graded"
    WAITING = "waiting to be graded"
    REGRADING = "waiting to be graded by the corrected scheme"
    FAILED = "grading failed"
    BY_HAND = "report to mark by hand"
    OTHER_RELEASE = "not this assignment"
    OTHER_EDITION = "another edition"  # only an earlier kit gave this
    TOO_LARGE = "too large"
    DAMAGED = "damaged file"
    WRONG_LAB = "wrong lab"
    NOT_A_NOTEBOOK = "not a notebook"
    EMPTY = "empty file"
    NOT_HANDED_IN = "not handed in"

    @property
    def pending(self) -> bool:
        """`grade` has yet to give its score."""
        return self in (Status.WAITING, Status.REGRADING)

    @property
    def marked_whole(self) -> bool:
        return not self.pending and self not in (Status.GRADED, Status.NOT_HANDED_IN)


class Kind(Enum):
    """Records store a kind's name, so its words are free to change."""

    # Why a hand-in was not graded
    NO_FILE = "no file was handed in"
    NOTHING_IN_FILE = "{file} has nothing in it"
    NO_CELLS = "{file} has no code and no text"
    NOT_JSON = "{file} is cut off, or is not valid JSON"
    OTHER_JSON = "{file} is JSON, but has no notebook cells"
    UNOPENABLE = "{file} cannot be opened; it is cut off, or has a password"
    WEB_PAGE = "{file} is an HTML page"
    PDF = "{file} is a PDF"
    SCRIPT = "{file} is a Python script"
    LATEX = "{file} is LaTeX"
    LINK = "{file} is a link"
    OTHER_FILE = "{file} is another kind of file"
    OTHER_LAB = "{file} is {lab}"
    NO_LAB = "{file} is none of the labs"
    OTHER_RELEASE = "{file} is of release {release}, from another assignment or term, and this class has {expected}"
    FROM_THE_REPOSITORY = "{file} is from the public repository, and not from this class's release"
    FROM_AN_EARLIER_KIT = "{file} was released by an earlier Bias Lab (c36a048 or af1081c), which must grade it"
    UNKNOWN_RELEASE = "{file} names no release, and lacks many of this assignment's exercises"
    FILE_TOO_LARGE = "{file} is past the limit of {megabytes} MB"
    TOO_MANY_CELLS = "{file} is past the limit of {cells:,} cells, or {parts:,} cells and outputs"
    ZIP_TOO_DEEP = "{file} is past the limit of {depth} zips inside each other"
    ZIP_TOO_LARGE = "unzipped, it is past the limit of {megabytes} MB or {files} files"
    TOO_MANY_DEATHS = "its code killed the kernel more than {times} times"
    TOO_SLOW = "the code that its answers need ran for more than {seconds:g} s"
    GRADER_ERROR = "{error}"

    # What else was handed in
    SEVERAL_NOTEBOOKS = "{count} notebooks of this lab; graded {file}"
    ALSO_SENT = "also sent, {status}: {reason}"
    ALSO_A_REPORT = "also sent a report"
    MAYBE_NO_REPORT = "nobody has read {files}, which may not be the report"
    KEPT_FROM_BEFORE = "the newest download lacks this lab, so the earlier hand-in counts"
    STARTER_IGNORED = "the newest upload is the untouched notebook, so the earlier hand-in counts"
    ONLY_THE_STARTER = "it is the untouched notebook: see whether an earlier upload has their work"
    EARLIER_HAS_MORE = "an earlier upload, {file}, has more exercises done than the newest, which counts"
    NO_RELEASE_NAMED = "it names no release, and was taken for this class's"

    # What happened as the notebook ran. The student is told too
    SYNTAX_ERROR = "syntax error in {where} ({message})"
    CELL_TOO_LONG = "{where} did not run: it is past the limit of {characters:,} characters"
    TIME_LIMIT = "{what} went past the time limit of {seconds:g} s"
    SLEEP_LIMIT = "{what} waited past the time limit of {seconds:g} s"
    WRITING_LIMIT = "{what} went past the limit of {files:,} files, or {megabytes} MB, written"
    MEMORY_LIMIT = "{what} went past the memory limit of {megabytes} MB"
    FILE_LIMIT = "{what} went past the file size limit of {megabytes} MB"
    PROCESS_LIMIT = "{what} went past the limit of {processes} processes"
    CRASH = "{what} killed the kernel"
    GARBLED = "{what} broke the grader's link to the kernel"
    HURRIED = "the notebook went past the time limit of {seconds:g} s; after that only what the answers need ran"
    CELL_DEFINING = "the cell that defines {name}"
    CELL_BEGINNING = "the cell that begins {line!r}"

    # Why an exercise's score needs a human look
    CHECK_DISAGREES = "the notebook shows a passed check, which fails under the grader: {parts}"
    CODE_AS_TEXT = "code stands in a text cell, so it did not run: {parts}"
    LIBRARY_MISSING = "needs the library {library}, which is not installed here; install it, and grade again: {parts}"
    FILE_MISSING = "reads a file that the grader does not have: {parts}"
    NEEDED_CODE_FAILED = "uses a name whose cell raised {error} under the grader, which is offline: {parts}"
    CANNOT_CROSS = "returned a value that the grader cannot read (a {type}): {parts}"
    TOO_LARGE_TO_CROSS = "returned a value that is too large or too odd for the grader to read: {parts}"

    # The sealed case
    NO_STUDENT = "STUDENT is empty, or is not written out, so there is no case to mark against: {parts}"
    OTHER_DEAL = "the notebook saw deal {seen} of the sealed cases, and the grader has deal {deal}: {parts}"
    FINDING_UNREADABLE = "FINDING is not written out as a plain dict in a code cell: {parts}"
    FINDING_SET_AGAIN = "a later cell changes FINDING; the one above its check was marked: {parts}"
    FINDING_MALFORMED = "FINDING does not have the form that its check asks for: {parts}"
    OTHER_CASE = "the notebook shows sealed case {seen}, but its STUDENT draws case {case}: {parts}"
    DEAL_NOT_SHOWN = "the notebook does not show which deal of the sealed cases it saw: {parts}"
    SOLUTIONS_ID = "STUDENT is the worked solution's, whose case is public: {parts}"

    # What the marker should know
    NEVER_RUN = "never run"
    SAVED_RESULTS = "used the saved results"
    LACKING = "{fact}: {value}"
    QUESTION_NOT_FOUND = "question not found: {parts}"
    BLANK_WITH_STRAY_TEXT = "blank, but there is text elsewhere: {parts}"
    NEAR_MODEL_ANSWER = "close to the model answer: {parts}"
    FIGURES_WITHOUT_CODE = "shows figures that its own code cannot have made, since these earn nothing: {parts}"

    # Between students
    ALIKE = "alike to {other} in: {where}"
    SHARED_STUDENT = "has the same STUDENT as {others}, who is no partner, so the sealed case waits for you: {parts}"
    NOT_THEIR_STUDENT = "its STUDENT is {student}, which is not the name or id that it was handed in under"
    CHANGED_AFTER_TRUTH = "the finding changed after feedback had told its truth, so it waits for you: {parts}"
    PARTNERS_DIFFER = "the partners' hand-ins differ; {student}'s counts, as the newest that can be graded"
    PARTNERS_MARKS = "the marks given to {student}'s hand-in do not count, since a partner's does"
    NO_OWN_HAND_IN = "named in groups.csv, with no hand-in under this name"
    ALONE_IN_GROUP = "groups.csv has nobody else in {group}"
    PARTNERS_ADJUSTED_APART = "adjustments.csv gives the partners different totals"

    # The state of the marks
    SIMULATED = "simulated"
    LATE = "late"
    CHANGED = "changed since first graded"
    CHANGED_AFTER_MARKING = "changed after it was marked: {parts}"
    OUT_OF_RANGE = "the mark for {parts} is outside 0 to {points:g}, so there is no total"
    EXTRA_CREDIT = "formgrader's extra-credit box adds {points:g} to {parts}"
    ABOVE_FULL_POINTS = "the total of {total:g} is above the full {points:g} points"
    FLAGGED = "flagged in formgrader"
    NO_PENALTY_SET = "adjustments.csv has days late, but no --late-penalty was given"
    HAND_MARK_IGNORED = "an earlier mark by hand ({mark:g}) no longer counts"

    # Only earlier kits stored these
    OTHER_EDITION = "it is edition {edition} of the lab, and this class is graded by edition {expected}"
    MIXED_EDITIONS = "its set-up cell is of edition {edition}, but its exercises are those of edition {other}"
    WORDED = "{words}"


# With any of these, `export` asks for a second look at the student's marks.
DOUBTS = (
    Kind.CHANGED_AFTER_MARKING,
    Kind.EXTRA_CREDIT,
    Kind.ABOVE_FULL_POINTS,
    Kind.FLAGGED,
    Kind.NO_PENALTY_SET,
    Kind.PARTNERS_MARKS,
    Kind.ONLY_THE_STARTER,
    Kind.EARLIER_HAS_MORE,
    Kind.STARTER_IGNORED,
)


@dataclass(init=False)
class Flag:
    """A kind, and what fills the blanks in its words. `parts` names the exercises or questions that it is about."""

    kind: Kind
    details: dict[str, Any]

    def __init__(self, kind: Kind, **details: Any) -> None:
        self.kind = kind
        self.details = details

    @property
    def parts(self) -> list[str]:
        return list(self.details.get("parts", []))

    def __str__(self) -> str:
        lists = {key: ", ".join(value) for key, value in self.details.items() if isinstance(value, list)}
        return self.kind.value.format(**self.details | lists)

    def __hash__(self) -> int:
        return hash(self.kind)

    def to_json(self) -> dict[str, Any]:
        return {"flag": self.kind.name, "details": self.details}


def read_flag(stored: dict[str, Any]) -> Any:
    """An `object_hook` for JSON that holds flags."""
    return Flag(Kind[stored["flag"]], **stored["details"]) if stored.keys() == {"flag", "details"} else stored


def status_words(status: Status, reason: Flag | None) -> str:
    return f"{status}: {reason}" if reason else str(status)


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 2):g}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
