"""Brightspace. A download's folders, or files, begin `user-assignment - Name - Oct 3, 2026 1159 PM`."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from biasgrade.folder.record import Record
from biasgrade.receiving.lms import shapes
from biasgrade.receiving.lms.shapes import File, Match, Person, Submission, Table

NAME = "Brightspace"
GET_IT = "Grades, Enter Grades, then Export, with points grades and both names"
UPLOAD = "In Brightspace, give the zip to the assignment's Add Feedback Files, and then the first to Grades, Import."
NOT_FOUND = (
    "they are found by name, so export First Name and Last Name too. A group's hand-in does not name its members: "
    "list them, with it, in groups.csv"
)

UPLOAD_NAME = re.compile(
    r"(?P<upload>(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<day>(?:(?! - ).)*\b20\d\d\b(?:(?! - ).)*?)\s"
    r"(?P<hour>\d\d?)[:_.h]?(?P<minute>\d\d)\s?(?P<half>[AaPp]\.?[Mm]\.?)?)(?: ?- ?(?P<file>.+)| ?\(\d+\))?"
)
DAY_FORMS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y %m %d")
COLUMN = re.compile(r"(?P<title>.+?)\s*Points Grade\s*(?:<.*>)?", re.IGNORECASE)
KEYS = ("OrgDefinedId", "Username")
END = "End-of-Line Indicator"


def owners(files: list[File]) -> dict[File, Submission]:
    owned = {}
    for file in files:
        for depth, part in enumerate(file.path.parts):
            if match := UPLOAD_NAME.fullmatch(part):
                owned[file] = _submission(file, match, file.path.parts[depth + 1 :])
                break
    return owned


def _submission(file: File, match: re.Match[str], inside: tuple[str, ...]) -> Submission:
    folder = match["upload"].strip()
    when = match.string[match.start("day") : match.end("upload")].strip()
    own = replace(file, path=PurePosixPath(when, match["file"] or "", *inside))
    one = Submission(f"{match['name']}_{match['id']}", "brightspace", match["id"], files=[own], upload=folder)
    if time := _time(match):
        one.files = [own.uploaded(time, by=match["id"])]
    else:
        one.notes.append(
            "Some uploads' dates are not in English, so their order is not known. Check anyone who is flagged for "
            "several notebooks, or download again with Brightspace set to English."
        )
    return one


def _time(match: re.Match[str]) -> datetime | None:
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"][0] in "Pp" else 0)
    day = " ".join(re.findall(r"\w+", match["day"])).replace("Sept ", "Sep ")
    for form in DAY_FORMS:
        try:
            return datetime.strptime(day, form).replace(hour=hour, minute=int(match["minute"]))
        except ValueError:
            continue
    return None


def is_gradebook(table: Table) -> bool:
    return bool(table.find(*KEYS) and (table.find(END) or columns(table)))


def person(table: Table, row: list[str]) -> Person | None:
    ids = [cell.removeprefix("#") for cell in table.cells(row, *KEYS) if cell != "#"]
    name = " ".join(table.cells(row, "First Name", "Last Name"))
    return Person(ids[0].casefold(), name, [*ids, *table.cells(row, "Email")], row) if ids else None


def columns(table: Table) -> dict[int, str]:
    found = [COLUMN.fullmatch(cell.strip()) for cell in table.headings]
    return {i: match["title"] for i, match in enumerate(found) if match}


def maximum(table: Table, row: list[str], column: int) -> str:
    match = re.search(r"<\s*(\S*).*?Max[\W_]*Points:\s*([^\s>]*)", table.headings[column], re.IGNORECASE)
    if not match:
        return ""
    return match[1] if "pass" in match[1].casefold() else match[2]


def matches(table: Table, people: dict[str, Person], records: list[Record]) -> list[Match]:
    """The number in a download is in no column of the gradebook. Some sites put an id beside the name."""
    by_name = defaultdict(list)
    for one in people.values():
        forms = [one.name, *one.ids, *(f"{one.name} {own}" for own in one.ids)]
        for form in set(map(shapes.words, forms)) - {()}:
            by_name[form].append(one)
    return [Match(by_name[shapes.words(shapes.name_in(record))]) for record in records]


def upload(table: Table, column: int, rows: list[list[str]]) -> str:
    """D2L's guide says to import no names."""
    kept = table.only([*table.find(*KEYS), column], rows)
    return Table([*kept.headings, END], [[*row, "#"] for row in kept.rows], ",").text()


def feedback(record: Record, person: Person, page: Path) -> dict[str, bytes | Path]:
    return {f"{record.upload}/feedback.html": page} if record.lms == "brightspace" and record.upload else {}
