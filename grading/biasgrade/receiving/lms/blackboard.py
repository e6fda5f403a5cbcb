"""Blackboard. A download's files are named `Title_username_attempt_time_file`, and each attempt has a receipt."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from pathlib import Path, PurePosixPath

from biasgrade.folder.files import safe_id
from biasgrade.folder.record import Record
from biasgrade.receiving.lms import shapes
from biasgrade.receiving.lms.shapes import File, Match, Person, Submission, Table
from biaslab.files.spreadsheet import decode

NAME = "Blackboard"
GET_IT = "the Gradebook's Download Gradebook (Ultra), or the Grade Center's Work Offline, then Download (Original)"
UPLOAD = (
    "In Blackboard, give the first to the Gradebook's Upload Gradebook (Ultra), or the Grade Center's Work Offline, "
    "Upload (Original). The zip is not for upload: it has a page for each username, to attach or send yourself."
)
NOT_FOUND = "a group's hand-in does not name its members: list them, with it, in groups.csv"

FILE = re.compile(
    r"(?P<attempt>(?P<head>.+?_.+?)_(?P<word>[^\W\d_]+)_(?P<time>20\d\d(?:-\d\d){5}))(?:_(?P<file>.+)|(?P<end>\.\w+))"
)
COLUMN = re.compile(r"(?P<title>.*)\[[^\[\]:]+:\s*(?P<points>\d(?:[\d.,]*))\s*(?P<shown>[^\[\]]*)\]\s*(?:\|\s*\d+)?")
NOT_POINTS = ("percentage", "letter", "text", "complete/incomplete")
RECEIPT_BYTES = 1000  # its first line is enough


def owners(files: list[File]) -> dict[File, Submission]:
    named = {file: match for file in files if (match := FILE.fullmatch(file.path.name))}
    receipts = {match["attempt"]: file for file, match in named.items() if match["end"] == ".txt"}
    # In another language "attempt" is another word, and only the receipt shows that this is Blackboard.
    named = {file: match for file, match in named.items() if match["word"] == "attempt" or match["attempt"] in receipts}
    heads = {match["head"] for match in named.values()}
    stated = {named[file]["head"]: user for file in receipts.values() if (user := _username(file, named[file]["head"]))}
    titles = {head.removesuffix(user) for head, user in stated.items()}
    # The title and the username may both hold underscores. With no receipt, the title is what all names begin with.
    common = _common_start(heads)
    titles |= {f"{head.partition('_')[0]}_" for head in heads if head.count("_") == 1}

    owned = {}
    for file, match in named.items():
        head = match["head"]
        title = max((title for title in titles if head.startswith(title)), key=len, default=common)
        user = stated.get(head, head.removeprefix(title))
        own = replace(file, path=PurePosixPath(match["time"], match["file"] or f"attempt{match['end']}"))
        if match["end"] == ".txt":
            own = replace(own, open=None)
        with suppress(ValueError):
            own = own.uploaded(datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S"), by=user)
        owned[file] = Submission(user, "blackboard", user.casefold(), files=[own])
        if title not in titles:
            owned[file].notes.append(f"No receipt gives the username, so {title!r} was taken for the title before it.")
    return owned


def _common_start(heads: set[str]) -> str:
    places = zip(*(head.split("_")[:-1] for head in heads), strict=False)
    return "".join(f"{parts[0]}_" for parts in takewhile(lambda parts: len(set(parts)) == 1, places))


def _username(receipt: File, head: str) -> str:
    """A receipt begins `Name: Ada Byron (username)`."""
    if receipt.open is None:
        return ""
    try:
        with receipt.open() as stream:
            text = decode(stream.read(RECEIPT_BYTES))
    except Exception:  # each way of compressing has errors of its own
        return ""
    match = re.match(r".*\(([^()\n]+)\)", text.strip())
    return match[1] if match and head.endswith(f"_{match[1]}") else ""


def is_gradebook(table: Table) -> bool:
    has_column = any(re.search(r"\[.+:.+\]", cell) for cell in table.headings)
    return has_column and bool(_username_column(table))


def _username_column(table: Table) -> list[int]:
    """In another language it is the third, after the two names."""
    if table.find("Username") or any("total pts" in cell.casefold() for cell in table.headings):
        return table.find("Username")
    return [2] if len(table.headings) > 3 and "[" not in "".join(table.headings[:3]) else []


def person(table: Table, row: list[str]) -> Person | None:
    username = row[_username_column(table)[0]].strip()
    names = table.cells(row, "First Name", "Last Name") if table.find("Username") else shapes.filled(row, [1, 0])
    ids = [username, *table.cells(row, "Student ID")]
    return Person(username.casefold(), " ".join(names), ids, row) if username else None


def columns(table: Table) -> dict[int, str]:
    """A calculated column is out of "up to" some points, and is not among them."""
    found = [COLUMN.fullmatch(cell.strip()) for cell in table.headings]
    return {i: match["title"].strip() or match[0] for i, match in enumerate(found) if match}


def maximum(table: Table, row: list[str], column: int) -> str:
    match = COLUMN.fullmatch(table.headings[column].strip())
    if not match:
        return ""
    shown = match["shown"].strip()
    return shown if shown.casefold() in NOT_POINTS else match["points"]


def matches(table: Table, people: dict[str, Person], records: list[Record]) -> list[Match]:
    return [Match([people[record.lms_id]] if record.lms_id in people else []) for record in records]


def upload(table: Table, column: int, rows: list[list[str]]) -> str:
    who = table.find("Last Name", "First Name", "Username", "Student ID") if table.find("Username") else [0, 1, 2]
    return table.only([*who, column], rows).text(quote_all=True)


def feedback(record: Record, person: Person, page: Path) -> dict[str, bytes | Path]:
    return {f"{safe_id(person.key, set())}.html": page}
