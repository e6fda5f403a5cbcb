"""What is particular to each LMS: the names in its download, its gradebook file, and how it takes feedback back."""

from pathlib import Path
from typing import Protocol

from biasgrade.folder.record import Record
from biasgrade.receiving.lms import blackboard, brightspace, canvas, moodle
from biasgrade.receiving.lms.shapes import File, Match, Person, Submission, Table
from biaslab.errors import LabError

__all__ = ["SYSTEMS", "System", "system_named"]


class System(Protocol):
    """What each LMS's module offers."""

    NAME: str
    GET_IT: str  # where its gradebook file comes from
    UPLOAD: str  # what to do with the two files that `export` writes
    NOT_FOUND: str  # what to try, for a hand-in that has no row

    def owners(self, files: list[File]) -> dict[File, Submission]:
        """Whose each file is. Files that this LMS did not name are left out."""

    def is_gradebook(self, table: Table) -> bool: ...

    def person(self, table: Table, row: list[str]) -> Person | None:
        """None for a row that is no student's."""

    def columns(self, table: Table) -> dict[int, str]:
        """The title of each column that can take grades. With none, it is this assignment's."""

    def maximum(self, table: Table, row: list[str], column: int) -> str:
        """The points that the column is out of, as the file spells them, or '' if it does not say."""

    def matches(self, table: Table, people: dict[str, Person], records: list[Record]) -> list[Match]:
        """The rows of each record that came from this LMS's download."""

    def upload(self, table: Table, column: int, rows: list[list[str]]) -> str:
        """The CSV file that sets this column of these rows. Any other cell could undo a newer change."""

    def feedback(self, record: Record, person: Person, page: Path) -> dict[str, bytes | Path]:
        """What goes into the zip. Nothing, where the LMS could not bring it to this student."""


# Canvas comes last, since its names are the easiest to have by chance.
SYSTEMS: dict[str, System] = {"moodle": moodle, "blackboard": blackboard, "brightspace": brightspace, "canvas": canvas}


def system_named(name: str) -> System:
    if name not in SYSTEMS:
        raise LabError(f"{name!r} is none of the LMSs that the grader knows: {', '.join(sorted(SYSTEMS))}.")
    return SYSTEMS[name]
