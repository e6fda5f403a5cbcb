"""nbgrader's gradebook, which is formgrader's screen. A class is read and written in a few statements.

The table `shown` keeps what was last put on the screen, so whatever differs from it is a marker's edit.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from biasgrade.lab.course import COURSE_ID
from biasgrade.lab.scheme import Scheme

ADDITIONS = """
CREATE TABLE IF NOT EXISTS shown (grade_id PRIMARY KEY, mark, extra_credit, needs_marker, comment, version);
-- nbgrader has no index on these, and so reads a whole table to find one student's rows.
CREATE INDEX IF NOT EXISTS grade_by_notebook_id ON grade (notebook_id);
CREATE INDEX IF NOT EXISTS comment_by_notebook_id ON comment (notebook_id);
CREATE INDEX IF NOT EXISTS submitted_notebook_by_assignment_id ON submitted_notebook (assignment_id);
CREATE INDEX IF NOT EXISTS submitted_assignment_by_student_id ON submitted_assignment (student_id);
CREATE TEMP VIEW submission AS
    SELECT notebook.name AS lab, student_id AS student, submitted_notebook.id, flagged, submitted_notebook.assignment_id
    FROM submitted_notebook
    JOIN notebook ON notebook.id = submitted_notebook.notebook_id
    JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id;
"""
FIELDS = """
SELECT student, scored.name, grade.id, comment.id, auto_score,
    manual_score, grade.extra_credit, needs_manual_grade, coalesce(manual_comment, ''),
    mark, shown.extra_credit, needs_marker, coalesce(shown.comment, ''), version
FROM submission
CROSS JOIN grade ON grade.notebook_id = submission.id
CROSS JOIN base_cell AS scored ON scored.id = grade.cell_id
CROSS JOIN base_cell AS answered ON answered.name IN (scored.name, scored.name || '-code')
    AND answered.notebook_id = scored.notebook_id AND answered.type = 'SolutionCell'
CROSS JOIN comment ON comment.notebook_id = submission.id AND comment.cell_id = answered.id
LEFT JOIN shown ON shown.grade_id = grade.id
WHERE lab = ?
"""


class Inputs(NamedTuple):
    """What a marker can change."""

    mark: float | None
    extra_credit: float | None
    needs_marker: bool | None
    comment: str


class Field(NamedTuple):
    """One part of one submission."""

    grade_id: str
    comment_id: str
    auto_score: float | None
    now: Inputs
    shown: Inputs
    version: str | None  # of the answer that was shown; None if this field never was

    @property
    def is_edited(self) -> bool:
        return self.now != self.shown


class Screen:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._sql = database.execute

    def fields(self, lab: str) -> dict[str, dict[str, Field]]:
        """By the student's id in the gradebook, and then by the name of the part."""
        found: dict[str, dict[str, Field]] = defaultdict(dict)
        for student, part, grade_id, comment_id, auto_score, *rest, version in self._sql(FIELDS, [lab]):
            found[student][part] = Field(
                grade_id, comment_id, auto_score, Inputs(*rest[:4]), Inputs(*rest[4:]), version
            )
        return dict(found)

    def flagged(self, lab: str) -> set[str]:
        return {student for (student,) in self._sql("SELECT student FROM submission WHERE flagged AND lab = ?", [lab])}

    def put(self, field: Field, auto_score: float | None, inputs: Inputs, version: str) -> None:
        self._sql(
            "UPDATE grade SET auto_score = ?, manual_score = ?, extra_credit = ?, needs_manual_grade = ? WHERE id = ?",
            [auto_score, inputs.mark, inputs.extra_credit, inputs.needs_marker, field.grade_id],
        )
        self._sql("UPDATE comment SET manual_comment = ? WHERE id = ?", [inputs.comment or None, field.comment_id])
        self._sql("REPLACE INTO shown VALUES (?, ?, ?, ?, ?, ?)", [field.grade_id, *inputs, version])

    def forget_what_was_shown(self) -> None:
        self._sql("DELETE FROM shown")

    def name(self, student: str, first: str, last: str) -> None:
        self._sql("INSERT OR IGNORE INTO student (id) VALUES (?)", [student])
        self._sql("UPDATE student SET first_name = ?, last_name = ? WHERE id = ?", [first, last, student])

    def add_submission(self, lab: str, student: str) -> None:
        """As nbgrader's `add_submission` does, in a fiftieth of the time."""
        notebook, assignment = self._sql("SELECT id, assignment_id FROM notebook WHERE name = ?", [lab]).fetchone()
        outer, inner = uuid4().hex, uuid4().hex
        self._sql("INSERT INTO submitted_assignment VALUES (?, ?, ?, NULL, NULL)", [outer, assignment, student])
        self._sql("INSERT INTO submitted_notebook VALUES (?, ?, ?, 0, 0)", [inner, outer, notebook])
        cells = "lower(hex(randomblob(16))), ?, id{} FROM base_cell WHERE notebook_id = ? AND type = ?"
        self._sql(
            f"INSERT INTO grade (id, notebook_id, cell_id, needs_manual_grade) SELECT {cells.format(', 1')}",
            [inner, notebook, "GradeCell"],
        )
        self._sql(
            f"INSERT INTO comment (id, notebook_id, cell_id) SELECT {cells.format('')}",
            [inner, notebook, "SolutionCell"],
        )

    def remove_submission(self, lab: str, student: str) -> None:
        query = "SELECT id, assignment_id FROM submission WHERE lab = ? AND student = ?"
        inner, outer = self._sql(query, [lab, student]).fetchone()
        self._sql("DELETE FROM grade WHERE notebook_id = ?", [inner])
        self._sql("DELETE FROM comment WHERE notebook_id = ?", [inner])
        self._sql("DELETE FROM submitted_notebook WHERE id = ?", [inner])
        self._sql("DELETE FROM submitted_assignment WHERE id = ?", [outer])

    def set_points(self, scheme: Scheme) -> None:
        cell = "SELECT base_cell.id FROM base_cell JOIN notebook ON notebook.id = notebook_id"
        cell += " WHERE notebook.name = ? AND base_cell.name = ?"
        for name, points in scheme.parts.items():
            self._sql(f"UPDATE grade_cells SET max_score = ? WHERE id IN ({cell})", [points, scheme.name, name])


@contextmanager
def open_screen(file: Path) -> Iterator[Screen]:
    """One transaction, during which formgrader waits."""
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript(ADDITIONS)
        database.execute("BEGIN IMMEDIATE")
        yield Screen(database)


def is_whole(file: Path) -> bool:
    if not file.is_file():
        return False
    with closing(sqlite3.connect(file)) as database:
        try:
            database.execute("SELECT 1 FROM grade LIMIT 1")
            return database.execute("PRAGMA quick_check").fetchall() == [("ok",)]
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"):
                raise  # it is busy, or the disk is full
            return False


def create(file: Path, schemes: Sequence[Scheme]) -> None:
    # These take a second to import, and only a new folder needs them.
    from alembic.script import ScriptDirectory
    from nbgrader.api import Gradebook
    from nbgrader.dbutil import ALEMBIC_DIR

    partial = file.with_name(f".{file.name}.part")
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.unlink(missing_ok=True)
    # Given an empty file, nbgrader would start a second Python to learn its schema's version, which takes seconds.
    with closing(sqlite3.connect(partial)) as database, database:
        database.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)")
        database.execute("INSERT INTO alembic_version VALUES (?)", [ScriptDirectory(ALEMBIC_DIR).get_current_head()])
    with Gradebook(f"sqlite:///{partial}", COURSE_ID) as book:
        for scheme in schemes:
            book.add_assignment(scheme.name)
            book.add_notebook(scheme.name, scheme.name)
            for name, points in scheme.parts.items():
                kind, answer = ("code", f"{name}-code") if name in scheme.autograded else ("markdown", name)
                book.add_grade_cell(name, scheme.name, scheme.name, max_score=points, cell_type=kind)
                book.add_solution_cell(answer, scheme.name, scheme.name)
    partial.replace(file)
