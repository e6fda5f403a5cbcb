"""nbgrader's gradebook, which holds every mark. A class is read in a few queries, and not in some for each student."""

import sqlite3
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from alembic.script import ScriptDirectory
from nbgrader.api import Assignment, BaseCell, Comment, Grade, Gradebook, SubmittedAssignment, SubmittedNotebook
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import select, text, update

from biasgrade.lab.course import COURSE_ID
from biasgrade.lab.scheme import Scheme
from biaslab.files.whole import write_whole

# nbgrader 0.9 sets these off under SQLAlchemy 2 for each new submission, which it then saves correctly.
warnings.filterwarnings("ignore", "Object of type <.* not in session", module="nbgrader")

# nbgrader has none on these columns, and so reads a whole table to find one student's rows.
INDEXES = {
    "grade": "notebook_id",
    "comment": "notebook_id",
    "submitted_notebook": "assignment_id",
    "submitted_assignment": "student_id",
}
Rows = dict[str, dict[str, Any]]  # by the student's id in the gradebook, and then by the name of the part


def open_gradebook(file: Path) -> Gradebook:
    return Gradebook(f"sqlite:///{file}", COURSE_ID)


def create(file: Path, schemes: Sequence[Scheme]) -> None:
    partial = file.with_name(f".{file.name}.part")
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.unlink(missing_ok=True)
    # Given an empty file, nbgrader would start a second Python to learn its schema's version, which takes seconds.
    with closing(sqlite3.connect(partial)) as database, database:
        database.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)")
        database.execute("INSERT INTO alembic_version VALUES (?)", [ScriptDirectory(ALEMBIC_DIR).get_current_head()])
    with open_gradebook(partial) as book:
        for scheme in schemes:
            book.add_assignment(scheme.name)
            book.add_notebook(scheme.name, scheme.name)
            set_parts(book, scheme)
    partial.replace(file)


def set_parts(book: Gradebook, scheme: Scheme) -> None:
    for name, points in scheme.parts.items():
        is_code = name in scheme.autograded
        kind = "code" if is_code else "markdown"
        book.update_or_create_grade_cell(name, scheme.name, scheme.name, max_score=points, cell_type=kind)
        book.update_or_create_solution_cell(f"{name}-code" if is_code else name, scheme.name, scheme.name)
    for table, column in INDEXES.items():
        book.db.execute(text(f"CREATE INDEX IF NOT EXISTS {table}_by_{column} ON {table} ({column})"))
    book.db.commit()


def grades(book: Gradebook, scheme: Scheme, student: str | None = None) -> Rows:
    columns = Grade.auto_score, Grade.manual_score, Grade.extra_credit, Grade.needs_manual_grade
    return _rows(book, scheme, student, Grade, *columns)


def comments(book: Gradebook, scheme: Scheme, student: str | None = None) -> Rows:
    return _rows(book, scheme, student, Comment, Comment.manual_comment)


def flagged(book: Gradebook, scheme: Scheme) -> set[str]:
    """The students whose submission a marker has flagged in formgrader."""
    query = (
        select(SubmittedAssignment.student_id)
        .join(SubmittedNotebook, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
        .where(SubmittedNotebook.flagged, SubmittedAssignment.assignment_id == _assignment_id(book, scheme))
    )
    return set(book.db.scalars(query))


def save_auto_scores(book: Gradebook, scheme: Scheme, student: str, scores: Mapping[str, float | None]) -> None:
    """As nbgrader's SaveAutoGrades would, in one transaction. A question has a score only if it is blank."""
    if not grades(book, scheme, student):
        book.update_or_create_student(student)
        book.update_or_create_submission(scheme.name, student)
    for name, grade in grades(book, scheme, student)[student].items():
        needs_marker = scores.get(name) is None if grade.manual_score is None else grade.needs_manual_grade
        _change(book, Grade, grade, auto_score=scores.get(name), needs_manual_grade=needs_marker)
    for name, comment in comments(book, scheme, student)[student].items():
        is_blank = name in scheme.questions and scores.get(name) == 0
        _change(book, Comment, comment, auto_comment="No response." if is_blank else None)
    book.db.commit()


def set_mark(book: Gradebook, grade: Any, mark: float | None) -> None:
    _change(book, Grade, grade, manual_score=mark, needs_manual_grade=False)


def ask_to_look_again(book: Gradebook, grade: Any) -> None:
    """formgrader then shows a Resolve button beside the mark."""
    _change(book, Grade, grade, needs_manual_grade=True)


def set_comment(book: Gradebook, comment: Any, words: str | None) -> None:
    _change(book, Comment, comment, manual_comment=words)


def revision(file: Path) -> int | None:
    """How many commands have ended on this gradebook, or None if it is not a whole one."""
    if not file.is_file():
        return None
    with closing(sqlite3.connect(file)) as database:
        try:
            is_whole = database.execute("PRAGMA quick_check").fetchall() == [("ok",)]
            database.execute("SELECT 1 FROM grade LIMIT 1")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"):
                raise  # it is busy, or the disk is full
            return None
        return int(database.execute("PRAGMA user_version").fetchone()[0]) if is_whole else None


def back_up(file: Path, copy: Path, new_revision: int) -> None:
    with closing(sqlite3.connect(file)) as database:
        database.execute(f"PRAGMA user_version = {new_revision:d}")
        write_whole(copy, database.serialize())


def _rows(book: Gradebook, scheme: Scheme, student: str | None, table: Any, *columns: Any) -> Rows:
    query = (
        select(SubmittedAssignment.student_id, BaseCell.name, table.id, *columns)
        .join_from(table, BaseCell, table.cell_id == BaseCell.id)
        .join(SubmittedNotebook, table.notebook_id == SubmittedNotebook.id)
        .join(SubmittedAssignment, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
        .where(SubmittedAssignment.assignment_id == _assignment_id(book, scheme))
    )
    if student is not None:
        query = query.where(SubmittedAssignment.student_id == student)
    rows: Rows = defaultdict(dict)
    for row in book.db.execute(query):
        rows[row.student_id][row.name.removesuffix("-code")] = row
    return dict(rows)


def _assignment_id(book: Gradebook, scheme: Scheme) -> Any:
    return book.db.scalar(select(Assignment.id).where(Assignment.name == scheme.name))


def _change(book: Gradebook, table: Any, row: Any, **values: Any) -> None:
    book.db.connection().execute(update(table).where(table.id == row.id).values(**values))
