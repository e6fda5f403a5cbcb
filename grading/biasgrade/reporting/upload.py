"""Fill in the instructor's own gradebook file, and zip the feedback for upload."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from biasgrade.folder.files import write_zip
from biasgrade.folder.flags import counted, number
from biasgrade.folder.record import Record
from biasgrade.receiving.lms.shapes import Match, Person, words
from biasgrade.reporting.roster import Roster, points_in, spelled_like
from biaslab.notebook.own import plain_id

EXCUSED = ("ex", "exempt", "excused")
NO_GRADE = ("", "-", "needs grading", "in progress")
Told = dict[str, list[str]]  # the names under each heading


@dataclass
class Entry:
    """One student's mark, or that of a group that the LMS names."""

    record: Record  # only for who it is
    total: float | None
    why: str  # there is no total
    doubtful: bool
    feedback: Path
    names_used: list[str] = field(default_factory=list)  # each STUDENT in the hand-in
    partners: list[Record] = field(default_factory=list)  # one who has no entry of their own gets this one


def write_upload(
    entries: list[Entry], points: float, labs: list[str], roster: Roster, out: Path, column: str | None = None
) -> list[str]:
    """The totals are out of `points`, for the `labs` so named. Return what to tell the user."""
    target, told = roster.grade_column(column, labs), defaultdict[str, list[str]](list)
    pages: dict[str, bytes | Path] = {}
    tops = []
    for entry, person, who in _rows_to_fill(_with_partners(entries), roster, told):
        old = person.row[target].strip()
        if old.casefold() in EXCUSED:
            told["Excused in the gradebook, so left as they were"].append(who)
            continue
        if entry.total is None:
            told["Not yet marked, so left as they were"].append(f"{who} ({entry.why})")
            continue
        top = roster.maximum(person.row, target)
        tops.append(top)
        new = spelled_like(entry.total * (points_in(top) or points) / points, top)
        person.row[target] = new
        if old.casefold() not in NO_GRADE and points_in(old) != points_in(new):
            told["Had another grade, now replaced"].append(f"{who} ({old} is now {new})")
        if entry.doubtful:
            told["Exported, but look at their marks again (see report.html)"].append(who)
        if files := roster.system.feedback(entry.record, person, entry.feedback):
            pages |= files
        else:
            heading = f"{roster.system.NAME} cannot take their feedback from the zip, so send it yourself"
            told[heading].append(f"{who} ({entry.feedback})")

    roster.write(out)
    feedback = out.with_name(f"{out.stem}-feedback.zip")
    write_zip(feedback, pages)
    return [
        *("\n  ".join([f"{heading}:", *names]) for heading, names in told.items()),
        *(_scaling(top, points) for top in dict.fromkeys(tops) if points_in(top) != points),
        f"Wrote {counted(len(tops), 'grade')} to the column {roster.headings[target]!r} of {out}, and "
        f"{counted(len(pages), 'page')} to {feedback}.",
        roster.system.UPLOAD,
    ]


def _with_partners(entries: list[Entry]) -> list[Entry]:
    found = {entry.record.id: entry for entry in entries}
    for entry in entries:
        for partner in entry.partners:
            found.setdefault(partner.id, replace(entry, record=partner, partners=[entry.record, *entry.partners]))
    return list(found.values())


def _rows_to_fill(entries: list[Entry], roster: Roster, told: Told) -> list[tuple[Entry, Person, str]]:
    """Each row that is surely one entry's, and what to call its student. Everyone else is named in `told`."""
    found = roster.matches([entry.record for entry in entries])
    matches = {entry.record.id: _narrowed(entry, match, told) for entry, match in zip(entries, found, strict=True)}
    claims = defaultdict(list)
    for entry in entries:
        match = matches[entry.record.id]
        if not match.people:
            told[_not_found(entry.record, roster)].append(entry.record.student)
            continue
        for person in match.people:
            claims[person.key].append(entry)
        team = [one for record in (entry.record, *entry.partners) for one in matches[record.id].people]
        for name in dict.fromkeys(entry.names_used):
            if plain_id(name) and not any(_goes_by(one, name) for one in team):
                heading = "Their STUDENT is none of their ids in the gradebook, so check whose work it is"
                told[heading].append(f"{entry.record.student} (STUDENT is {name!r})")

    rows = []
    for key, claimants in claims.items():
        person, entry = roster.people[key], max(claimants, key=lambda one: bool(one.record.lms))
        match = matches[entry.record.id]
        if (len(match.people) > 1 and not match.is_group) or not all(_same_mark(entry, one) for one in claimants):
            names = ", ".join(one.record.student for one in claimants)
            told["In more than one match, so left out"].append(f"{names} (for {_label(person)})")
            continue
        if match.other_name:
            heading = "Matched by id, under another name (if it is a group's, list its members in groups.csv)"
            told[heading].append(f"{entry.record.student} (went to {_label(person)})")
        who = f"{_label(person)} of {entry.record.student}" if match.is_group else entry.record.student
        rows.append((entry, person, who))
    if absent := [_label(person) for key, person in roster.people.items() if key not in claims]:
        told["In the gradebook with no hand-in, so left as they were"] = absent
    return rows


def _narrowed(entry: Entry, match: Match, told: Told) -> Match:
    """Brightspace's download has only names. Of several rows that bear one, the student's own STUDENT picks."""
    if entry.record.lms != "brightspace" or len(match.people) < 2:
        return match
    used = set(map(plain_id, entry.names_used))
    own = [person for person in match.people if used & set(map(plain_id, person.ids))]
    if len(own) != 1:
        return match
    told["Share their name with another, and were matched by their STUDENT"].append(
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


def _scaling(top: str, points: float) -> str:
    if top:
        return f"Totals were scaled from {number(points)} points to the gradebook's {top}."
    return f"The file gives no Points Possible for this column, so the totals are out of {number(points)}."
