"""Canvas. A download's files are named `name[_LATE]_user_attachment_file`."""

import math
import re
import statistics
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

import nbformat
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_notebook, new_output

from biasgrade.folder.files import zipped
from biasgrade.folder.grades import Grade
from biasgrade.folder.record import Record
from biasgrade.receiving.names import number_in, same_name
from biasgrade.receiving.system import OTHER_NAME, Lms, Match, Person, as_csv, filled, name_for_file, points_in
from biasgrade.receiving.uploads import File, Submission
from biaslab.files.spreadsheet import heading

AFTER_NAME = (
    r"(?P<late>(?:LATE|late)_)?(?P<id>anon_[A-Za-z0-9]+|\d+)_"
    r"(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?P<entry>link|text)\.html)"
)
FILE = re.compile(rf"(?:(?P<name>(?!LATE_|anon_).*?)_)??{AFTER_NAME}")
YEAR = re.compile(r"20\d\d")
LARGEST_GROUP = 8
IDS = ("SIS User ID", "SIS Login ID", "Integration ID")
# Canvas's importer counts the columns up to Section, and refuses a file that lacks it.
LEADING = ("Student", "LastName", "FirstName", "ID", *IDS, "Root Account", "Section")
FEEDBACK_FORMS = (".html", ".htm", ".zip", ".ipynb")  # the last is the best


class Canvas(Lms):
    NAME = "Canvas"
    GET_IT = "Grades, then Export"
    UPLOAD = "In Canvas, give the first to Grades, Import, and the zip to the assignment's Re-Upload Submissions."
    COLUMN = re.compile(r"(?P<title>.+)\(\d+\)")
    GROUPS_SHARE_AN_UPLOAD = True

    @staticmethod
    def owners(files: list[File]) -> dict[File, Submission]:
        readings = {file: found for file in files if (found := _readings(file.path.name))}
        sure = [int(first["attachment"]) for first, *others in readings.values() if first["attachment"] and not others]
        usual = statistics.median(sure) if sure else None
        owned = {}
        for file, found in readings.items():
            match = _likeliest(found, usual)
            path = PurePosixPath(match["file"] or f"{match['entry']}.html")
            own = replace(file, path=path, attachment=int(match["attachment"] or 0))
            student = "_".join(filter(None, [match["name"], match["id"]]))
            owned[file] = one = Submission(student, "canvas", match["id"], bool(match["late"]), [own])
            if len(found) > 1:
                one.notes.append(f"{file.path.name} can be read in two ways. It was taken for user {match['id']}.")
        _choose_uploads(list(owned.values()))
        return owned

    @staticmethod
    def evidence(owned: dict[File, Submission], files: list[File]) -> float:
        """Its names are the easiest to have by chance, so it loses a tie."""
        return 0 if 2 * len(owned) < len(files) or _only_looks_like_it(owned) else len(owned) - 0.5

    @staticmethod
    def is_anonymous(record: Record) -> bool:
        return record.lms_id.startswith("anon_")

    def is_gradebook(self) -> bool:
        return bool(self.find("ID") and self.find("Student", "LastName"))

    def person(self, row: list[str]) -> Person | None:
        """The rows for points and posting have no id."""
        key = number_in(row[self.find("ID")[0]])
        name = " ".join(filled(row, self.find("Student", "FirstName", "LastName")))
        return Person(key, name, [key, *filled(row, self.find(*IDS))], row) if key else None

    @cached_property
    def _points_rows(self) -> list[list[str]]:
        return [row for row in self.rows if not self.person(row) and "pointspossible" in map(heading, row)][:1]

    def maximum(self, row: list[str], column: int) -> str:
        stated = self._points_rows[0][column].strip() if self._points_rows else ""
        return "" if points_in(stated) == 0 else stated

    def matches(self, grades: list[Grade]) -> list[Match]:
        found = super().matches(grades)
        for grade, match in zip(grades, found, strict=True):
            if match.people and not same_name(grade.record.name, match.people[0].name):
                match.notice = OTHER_NAME
        return found

    def why_not_found(self, record: Record) -> str:
        advice = "anonymous: show the names in Canvas, download again, and grade that into the same folder"
        return advice if self.is_anonymous(record) else ""

    def upload(self, column: int, rows: list[list[str]]) -> str:
        kept = self.cut([*self.find(*LEADING), column], self._points_rows + rows)
        # A spreadsheet may have saved it with tabs, which Canvas does not read.
        return as_csv(kept, ";" if self.table.sheet.delimiter == ";" else ",")

    def feedback(self, record: Record, person: Person, page: Path) -> dict[str, bytes | Path]:
        """Canvas serves it under the name of the student's own upload, so it must be a file of that kind."""
        if record.lms != "canvas" or not record.upload.endswith(FEEDBACK_FORMS):
            return {}
        name = f"{name_for_file(record.student)}_{person.key}_{record.upload}"
        if name.endswith(".ipynb"):
            return {name: _as_notebook(page)}
        return {name: zipped({"feedback.html": page}) if name.endswith(".zip") else page}


def _only_looks_like_it(owned: dict[File, Submission]) -> bool:
    """As ada_2026_10_lab.ipynb does. An id has two names after a renaming, and an upload several ids in a group."""
    names, users = defaultdict(set), defaultdict(set)
    for one in owned.values():
        names[one.lms_id].add(one.student)
        if attachment := one.files[0].attachment:
            users[str(attachment)].add(one.lms_id)
    if len({file.path.parent for file in owned}) > len(names):  # ada/lab_1_2_x.ipynb, bo/lab_1_2_x.ipynb
        return True
    if any(len(known) > (1 if YEAR.fullmatch(user) else 2) for user, known in names.items()):
        return True
    shared = {number: len(ids) for number, ids in users.items() if len(ids) > 1}
    return any(len(number) < 3 or YEAR.fullmatch(number) or size > LARGEST_GROUP for number, size in shared.items())


def _readings(name: str) -> list[re.Match[str]]:
    """A group's name may end in a number, as team_1 does, and so may a student's own file begin with one."""
    first = FILE.fullmatch(name)
    if not first:
        return []
    if first["late"] or first["id"].startswith("anon_"):
        return [first]
    second = re.fullmatch(rf"(?P<name>{re.escape(name[: first.end('id')])})_{AFTER_NAME}", name)
    return [first, second] if second else [first]


def _likeliest(found: list[re.Match[str]], usual_attachment: float | None) -> re.Match[str]:
    """One assignment's uploads have numbers near each other. With none to go by: a group's number is small."""
    if len(found) == 1:
        return found[0]
    first, second = found
    if second["entry"]:
        return second
    if usual_attachment:
        return min(found, key=lambda match: abs(math.log(int(match["attachment"]) / usual_attachment)))
    is_group = len(first["id"]) < 3 and len(second["attachment"]) >= len(second["id"]) > len(first["id"])
    return second if is_group or not first["name"] else first


def _choose_uploads(found: list[Submission]) -> None:
    """Feedback goes back under the name of one of the student's files, so choose one whose form it can take."""

    def fitness(file: File) -> tuple[int, int]:
        suffix = file.path.suffix.lower()
        return FEEDBACK_FORMS.index(suffix) if suffix in FEEDBACK_FORMS else -1, file.attachment

    uploads = [(one.lms_id, one.files[0]) for one in found if one.files[0].attachment]
    best = dict(sorted(uploads, key=lambda upload: fitness(upload[1])))
    for one in found:
        if file := best.get(one.lms_id):
            one.upload = f"{file.attachment}_feedback{file.path.suffix.lower()}"


def _as_notebook(page: Path) -> bytes:
    """The page is an output, since a text cell would take a student's own words for markdown."""
    soup = BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")
    for tag in soup(["title", "meta", "style"]):
        tag.extract()
    body = soup.body or soup
    shown = new_output("display_data", {"text/html": body.decode_contents(), "text/plain": body.get_text()})
    cell = new_code_cell("# Your feedback is below. Running this cell would clear it.", id="feedback", outputs=[shown])
    return str(nbformat.writes(new_notebook(cells=[cell]))).encode()
