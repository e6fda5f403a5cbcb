"""Canvas. A download's files are named `name[_LATE]_user_attachment_file`."""

import io
import math
import re
import statistics
import zipfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

import nbformat
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_notebook, new_output

from biasgrade.folder.record import Record
from biasgrade.receiving.lms import shapes
from biasgrade.receiving.lms.shapes import File, Match, Person, Submission, Table

NAME = "Canvas"
GET_IT = "Grades, then Export"
UPLOAD = "In Canvas, give the first to Grades, Import, and the zip to the assignment's Re-Upload Submissions."
NOT_FOUND = ""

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


def owners(files: list[File]) -> dict[File, Submission]:
    readings = {file: found for file in files if (found := _readings(file.path.name))}
    sure = [int(found[0]["attachment"]) for found in readings.values() if len(found) == 1 and found[0]["attachment"]]
    usual = statistics.median(sure) if sure else None
    owned = {}
    for file, found in readings.items():
        match = _likeliest(found, usual)
        path = PurePosixPath(match["file"] or f"{match['entry']}.html")
        own = replace(file, path=path, attachment=int(match["attachment"] or 0))
        student = "_".join(filter(None, [match["name"], match["id"]]))
        owned[file] = Submission(student, "canvas", match["id"], bool(match["late"]), [own])
        if len(found) > 1:
            owned[file].notes.append(f"{file.path.name} can be read in two ways. It was taken for user {match['id']}.")
    _choose_uploads(list(owned.values()))
    return owned


def only_looks_like_it(owned: dict[File, Submission]) -> bool:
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


def is_gradebook(table: Table) -> bool:
    return bool(table.find("ID") and table.find("Student", "LastName"))


def person(table: Table, row: list[str]) -> Person | None:
    """The rows for points and posting have no id."""
    key = shapes.number_in(row[table.find("ID")[0]])
    ids = [key, *table.cells(row, *IDS)]
    return Person(key, " ".join(table.cells(row, "Student", "FirstName", "LastName")), ids, row) if key else None


def columns(table: Table) -> dict[int, str]:
    found = [re.fullmatch(r"(.+)\(\d+\)", cell.strip()) for cell in table.headings]
    return {i: match[1].strip() for i, match in enumerate(found) if match}


def maximum(table: Table, row: list[str], column: int) -> str:
    points = table.row_with("Points Possible")
    top = points[column].strip() if points else ""
    return "" if shapes.points_in(top) == 0 else top


def matches(table: Table, people: dict[str, Person], records: list[Record]) -> list[Match]:
    found = []
    for record in records:
        if one := people.get(record.lms_id):
            found.append(Match([one], other_name=not shapes.same_name(shapes.name_in(record), one.name)))
        else:
            found.append(Match([]))
    return found


def upload(table: Table, column: int, rows: list[list[str]]) -> str:
    points = table.row_with("Points Possible")
    kept = table.only([*table.find(*LEADING), column], [points, *rows] if points else rows)
    # A spreadsheet may have saved it with tabs, which Canvas does not read.
    return kept.text(";" if table.delimiter == ";" else ",")


def feedback(record: Record, person: Person, page: Path) -> dict[str, bytes | Path]:
    """Canvas serves it under the name of the student's own upload, so it must be a file of that kind."""
    ending = record.upload
    if not ending and record.attachment and not record.status.marked_whole:  # a record of format 1 has no name
        ending = f"{record.attachment}_feedback.ipynb"
    if record.lms != "canvas" or not ending.endswith(FEEDBACK_FORMS):
        return {}
    name = f"{shapes.name_for_file(record.student)}_{person.key}_{ending}"
    if ending.endswith(".ipynb"):
        return {name: _as_notebook(page)}
    return {name: _as_zip(page) if ending.endswith(".zip") else page}


def _as_notebook(page: Path) -> bytes:
    """The page is an output, since a text cell would take a student's own words for markdown."""
    soup = BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")
    for tag in soup(["title", "meta", "style"]):
        tag.extract()
    body = soup.body or soup
    shown = new_output("display_data", {"text/html": body.decode_contents(), "text/plain": body.get_text()})
    cell = new_code_cell("# Your feedback is below. Running this cell would clear it.", id="feedback", outputs=[shown])
    return str(nbformat.writes(new_notebook(cells=[cell]))).encode()


def _as_zip(page: Path) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo("feedback.html"), page.read_bytes())
    return packed.getvalue()
