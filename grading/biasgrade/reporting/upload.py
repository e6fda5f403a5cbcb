"""Write the grades as the LMS imports them, and zip the feedback."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from biasgrade.folder.files import write_zip
from biasgrade.folder.flags import counted, number
from biasgrade.folder.record import Record
from biasgrade.receiving.lms.shapes import Match, Person, points_in, words
from biasgrade.reporting.feedback import scaled
from biasgrade.reporting.roster import Roster, spelled_like
from biaslab.notebook.own import plain_id

EXCUSED = ("ex", "exempt", "excused")
NO_GRADE = ("", "-", "needs grading", "in progress")
Notices = dict[str, list[str]]  # what to tell the user: the names under each heading


@dataclass
class Entry:
    """One student's mark, or that of a group that the LMS names."""

    record: Record  # only for who it is
    total: float | None
    why_no_total: str
    doubtful: bool
    feedback: Path
    names_used: list[str] = field(default_factory=list)  # each STUDENT in the hand-in
    partners: list[Record] = field(default_factory=list)  # one who has no entry of their own gets this one


def write_upload(entries: list[Entry], points: float, roster: Roster, column: int, out: Path) -> list[str]:
    """The totals are out of `points`. Return what to tell the user."""
    maximum = roster.maximum(column)
    notices: Notices = defaultdict(list)
    pages: dict[str, bytes | Path] = {}
    filled = set()
    for entry, person, who in _rows_to_fill(_with_partners(entries), roster, notices):
        old = person.row[column].strip()
        if old.casefold() in EXCUSED:
            notices["Excused in the gradebook, so left as they were"].append(who)
            continue
        if entry.total is None:
            notices["Not yet marked, so left as they were"].append(f"{who} ({entry.why_no_total})")
            continue
        new = spelled_like(scaled(entry.total, points, points_in(maximum)), maximum)
        person.row[column] = new
        filled.add(person.key)
        if old.casefold() not in NO_GRADE and points_in(old) != points_in(new):
            notices["Had another grade, now replaced"].append(f"{who} ({old} is now {new})")
        if entry.doubtful:
            notices["Exported, but look at their marks again (see report.html)"].append(who)
        if files := roster.system.feedback(entry.record, person, entry.feedback):
            pages |= files
        else:
            heading = f"{roster.system.NAME} cannot take their feedback from the zip, so send it yourself"
            notices[heading].append(f"{who} ({entry.feedback})")

    roster.write(out, column, [person.row for person in roster.people.values() if person.key in filled])
    feedback = out.with_name(f"{out.stem}-feedback.zip")
    write_zip(feedback, pages)

    lines = ["\n  ".join([f"{heading}:", *names]) for heading, names in notices.items()]
    if not maximum:
        lines.append(f"The file gives no Points Possible for this column, so the totals are out of {number(points)}.")
    elif points_in(maximum) != points:
        lines.append(f"Totals were scaled from {number(points)} points to the gradebook's {maximum}, in feedback too.")
    lines.append(
        f"Wrote {counted(len(filled), 'grade')} to the column {roster.headings[column]!r} of {out}, and "
        f"{counted(len(pages), 'page')} to {feedback}."
    )
    return [*lines, roster.system.UPLOAD]


def _with_partners(entries: list[Entry]) -> list[Entry]:
    found = {entry.record.id: entry for entry in entries}
    for entry in entries:
        for partner in entry.partners:
            found.setdefault(partner.id, replace(entry, record=partner, partners=[entry.record, *entry.partners]))
    return list(found.values())


def _rows_to_fill(entries: list[Entry], roster: Roster, notices: Notices) -> list[tuple[Entry, Person, str]]:
    """Each row that is surely one entry's, and what to call its student. Everyone else is named in `notices`."""
    found = roster.matches([entry.record for entry in entries])
    matches = {}
    for entry, match in zip(entries, found, strict=True):
        matches[entry.record.id] = _among_namesakes(entry, match, notices)
    by_row = defaultdict(list)
    for entry in entries:
        match = matches[entry.record.id]
        if not match.people:
            notices[_not_found(entry.record, roster)].append(entry.record.student)
            continue
        for person in match.people:
            by_row[person.key].append(entry)
        team = [one for record in (entry.record, *entry.partners) for one in matches[record.id].people]
        for name in dict.fromkeys(entry.names_used):
            if plain_id(name) and not any(_goes_by(one, name) for one in team):
                heading = "Their STUDENT is none of their ids in the gradebook, so check whose work it is"
                notices[heading].append(f"{entry.record.student} (STUDENT is {name!r})")

    rows = []
    for key, own_entries in by_row.items():
        person, entry = roster.people[key], max(own_entries, key=lambda one: bool(one.record.lms))
        match = matches[entry.record.id]
        fits_several_rows = len(match.people) > 1 and not match.is_group
        if fits_several_rows or not all(_same_mark(entry, one) for one in own_entries):
            names = ", ".join(one.record.student for one in own_entries)
            notices["In more than one match, so left out"].append(f"{names} (for {_label(person)})")
            continue
        if match.other_name:
            heading = "Matched by id, under another name (if it is a group's, list its members in groups.csv)"
            notices[heading].append(f"{entry.record.student} (went to {_label(person)})")
        who = f"{_label(person)} of {entry.record.student}" if match.is_group else entry.record.student
        rows.append((entry, person, who))
    if absent := [_label(person) for key, person in roster.people.items() if key not in by_row]:
        notices["In the gradebook with no hand-in, so left as they were"] = absent
    return rows


def _among_namesakes(entry: Entry, match: Match, notices: Notices) -> Match:
    """Brightspace's download has only names. Of several rows that bear one, the student's own STUDENT picks."""
    if entry.record.lms != "brightspace" or len(match.people) < 2:
        return match
    used = set(map(plain_id, entry.names_used))
    own = [person for person in match.people if used & set(map(plain_id, person.ids))]
    if len(own) != 1:
        return match
    notices["Share their name with another, and were matched by their STUDENT"].append(
        f"{entry.record.student} (went to {_label(own[0])})"
    )
    return Match(own)


def _same_mark(entry: Entry, other: Entry) -> bool:
    """groups.csv may list a student whom the LMS's own group holds too."""
    are_partners = any(partner.id == other.record.id for partner in entry.partners)
    return other is entry or (are_partners and other.total == entry.total)


def _goes_by(person: Person, student: str) -> bool:
    last, _, first = person.name.partition(",")
    logins = [own.partition("@")[0] for own in person.ids]
    if plain_id(student) in map(plain_id, [*person.ids, *logins, person.name, first + last, last + first]):
        return True
    return bool(person.name) and words(student) == words(person.name)


def _label(person: Person) -> str:
    return f"{person.name} ({person.key})".strip()


def _not_found(record: Record, roster: Roster) -> str:
    heading = f"Not found in {roster.file.name}"
    if not record.lms:
        return f"{heading} (the name must be one of the student's ids there)"
    if record.lms != roster.lms:
        return f"{heading} (they came from {record.lms.title()})"
    if record.anonymous:
        return f"{heading} (anonymous: show the names in Canvas, download again, and grade that into the same folder)"
    return f"{heading} ({roster.system.NOT_FOUND})" if roster.system.NOT_FOUND else heading
