"""Blackboard. A download's files are named `Title_username_attempt_time_file`, and each attempt has a receipt."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from pathlib import PurePosixPath

from biasgrade.receiving.system import Lms, Person, as_csv, filled
from biasgrade.receiving.uploads import File, Submission
from biaslab.files.spreadsheet import decode

FILE = re.compile(
    r"(?P<attempt>(?P<head>.+?_.+?)_(?P<word>[^\W\d_]+)_(?P<time>20\d\d(?:-\d\d){5}))(?:_(?P<file>.+)|(?P<end>\.\w+))"
)
NOT_POINTS = ("percentage", "letter", "text", "complete/incomplete")
RECEIPT_BYTES = 1000  # its first line is enough


class Blackboard(Lms):
    NAME = "Blackboard"
    GET_IT = "the Gradebook's Download Gradebook (Ultra), or the Grade Center's Work Offline, then Download (Original)"
    UPLOAD = (
        "In Blackboard, give the first to the Gradebook's Upload Gradebook (Ultra), or the Grade Center's Work "
        "Offline, Upload (Original). The zip is not for upload: it has a page for each username, to send yourself."
    )
    NOT_FOUND = "a group's hand-in does not name its members: list them, with it, in groups.csv"
    # A calculated column is out of "up to" some points, and does not fit.
    COLUMN = re.compile(r"(?P<title>.*)\[[^\[\]:]+:\s*(?P<points>\d[\d.,]*)\s*(?P<shown>[^\[\]]*)\]\s*(?:\|\s*\d+)?")

    @staticmethod
    def owners(files: list[File]) -> dict[File, Submission]:
        named = {file: match for file in files if (match := FILE.fullmatch(file.path.name))}
        receipts = {match["attempt"]: file for file, match in named.items() if match["end"] == ".txt"}
        # In another language "attempt" is another word, and only the receipt shows that this is Blackboard.
        named = {file: one for file, one in named.items() if one["word"] == "attempt" or one["attempt"] in receipts}
        heads = {match["head"] for match in named.values()}
        stated = {named[file]["head"]: user for file in receipts.values() if (user := _username(file, named[file]))}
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
            owned[file] = one = Submission(user, "blackboard", user.casefold(), files=[own])
            if title not in titles:
                one.notes.append(f"No receipt gives the username, so {title!r} was taken for the title before it.")
        return owned

    def is_gradebook(self) -> bool:
        """In another language the username is the third column, after the two names."""
        bracketed = [place for place, cell in enumerate(self.headings) if re.search(r"\[.+:.+\]", cell)]
        is_english = "total pts" in "".join(self.headings).casefold()
        return bool(bracketed and (self.find("Username") or (bracketed[0] > 2 and not is_english)))

    def person(self, row: list[str]) -> Person | None:
        username = row[(self.find("Username") or [2])[0]].strip()
        names = filled(row, self.find("First Name", "Last Name") if self.find("Username") else [1, 0])
        ids = [username, *filled(row, self.find("Student ID"))]
        return Person(username.casefold(), " ".join(names), ids, row) if username else None

    def maximum(self, row: list[str], column: int) -> str:
        match = self.COLUMN.fullmatch(self.headings[column].strip())
        if not match:
            return ""
        shown = match["shown"].strip()
        return shown if shown.casefold() in NOT_POINTS else match["points"]

    def upload(self, column: int, rows: list[list[str]]) -> str:
        who = self.find("Last Name", "First Name", "Username", "Student ID") if self.find("Username") else [0, 1, 2]
        return as_csv(self.cut([*who, column], rows), quote_all=True)


def _common_start(heads: set[str]) -> str:
    places = zip(*(head.split("_")[:-1] for head in heads), strict=False)
    return "".join(f"{parts[0]}_" for parts in takewhile(lambda parts: len(set(parts)) == 1, places))


def _username(receipt: File, name: re.Match[str]) -> str:
    """A receipt begins `Name: Ada Byron (username)`."""
    if receipt.open is None:
        return ""
    try:
        with receipt.open() as stream:
            text = decode(stream.read(RECEIPT_BYTES))
    except Exception:  # each way of compressing has errors of its own
        return ""
    match = re.match(r".*\(([^()\n]+)\)", text.strip())
    return match[1] if match and name["head"].endswith(f"_{match[1]}") else ""
