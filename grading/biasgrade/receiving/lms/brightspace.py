"""Brightspace. A download's folders, or files, begin `user-assignment - Name - Oct 3, 2026 1159 PM`."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from biasgrade.folder.grades import Grade
from biasgrade.folder.record import Record
from biasgrade.receiving.names import words
from biasgrade.receiving.system import Lms, Match, Person, as_csv, filled, named_parts
from biasgrade.receiving.uploads import File, Submission
from biaslab.notebook.own import plain_id

UPLOAD_NAME = re.compile(
    r"(?P<upload>(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<day>(?:(?! - ).)*\b20\d\d\b(?:(?! - ).)*?)\s"
    r"(?P<hour>\d\d?)[:_.h]?(?P<minute>\d\d)\s?(?P<half>[AaPp]\.?[Mm]\.?)?)(?: ?- ?(?P<file>.+)| ?\(\d+\))?"
)
DAY_FORMS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y %m %d")
KEYS = ("OrgDefinedId", "Username")
END = "End-of-Line Indicator"
UNKNOWN_ORDER = (
    "Some uploads' dates are not in English, so their order is not known. Check anyone who is flagged for several "
    "notebooks, or download again with Brightspace set to English."
)


class Brightspace(Lms):
    NAME = "Brightspace"
    GET_IT = "Grades, Enter Grades, then Export, with points grades and both names"
    UPLOAD = "In Brightspace, give the zip to the assignment's Add Feedback Files, then the first to Grades, Import."
    NOT_FOUND = (
        "they are found by name, so export First Name and Last Name too. A group's hand-in does not name its members: "
        "list them, with it, in groups.csv"
    )
    COLUMN = re.compile(r"(?P<title>.+?)\s*Points Grade\s*(?:<.*>)?", re.IGNORECASE)
    INDEX = "index.html"

    @staticmethod
    def owners(files: list[File]) -> dict[File, Submission]:
        owned = {}
        for file, match, inside in named_parts(files, UPLOAD_NAME):
            when, user = match.string[match.start("day") : match.end("upload")].strip(), match["id"]
            own = replace(file, path=PurePosixPath(when, match["file"] or "", *inside))
            one = Submission(f"{match['name']}_{user}", "brightspace", user, upload=match["upload"].strip())
            if time := _time(match):
                one.files = [own.uploaded(time, by=user)]
            else:
                one.files, one.notes = [own], [UNKNOWN_ORDER]
            owned[file] = one
        return owned

    def is_gradebook(self) -> bool:
        return bool(self.find(*KEYS) and (self.find(END) or self.columns()))

    def person(self, row: list[str]) -> Person | None:
        ids = [cell.removeprefix("#") for cell in filled(row, self.find(*KEYS)) if cell != "#"]
        name = " ".join(filled(row, self.find("First Name", "Last Name")))
        return Person(ids[0].casefold(), name, [*ids, *filled(row, self.find("Email"))], row) if ids else None

    def maximum(self, row: list[str], column: int) -> str:
        match = re.search(r"<\s*(\S*).*?Max[\W_]*Points:\s*([^\s>]*)", self.headings[column], re.IGNORECASE)
        if not match:
            return ""
        return match[1] if "pass" in match[1].casefold() else match[2]

    def matches(self, grades: list[Grade]) -> list[Match]:
        """The number in a download is in no column of the gradebook. Some sites put an id beside the name."""
        by_name = defaultdict(list)
        for one in self.people.values():
            forms = [one.name, *one.ids, *(f"{one.name} {own}" for own in one.ids)]
            for form in set(map(words, forms)) - {()}:
                by_name[form].append(one)
        return [_among_namesakes(by_name[words(grade.record.name)], grade) for grade in grades]

    def upload(self, column: int, rows: list[list[str]]) -> str:
        """D2L's guide says to import no names."""
        headings, *kept = self.cut([*self.find(*KEYS), column], rows)
        return as_csv([[*headings, END], *([*row, "#"] for row in kept)])

    def feedback(self, record: Record, person: Person, page: Path) -> dict[str, bytes | Path]:
        return {f"{record.upload}/feedback.html": page} if record.lms == "brightspace" and record.upload else {}


def _among_namesakes(people: list[Person], grade: Grade) -> Match:
    own = [person for person in people if set(grade.names_used) & set(map(plain_id, person.ids))]
    if len(people) > 1 and len(own) == 1:
        return Match(own, notice="Share their name with another, and were matched by their STUDENT")
    return Match(people)


def _time(match: re.Match[str]) -> datetime | None:
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"][0] in "Pp" else 0)
    day = " ".join(re.findall(r"\w+", match["day"])).replace("Sept ", "Sep ")
    for form in DAY_FORMS:
        with suppress(ValueError):
            return datetime.strptime(day, form).replace(hour=hour, minute=int(match["minute"]))
    return None
