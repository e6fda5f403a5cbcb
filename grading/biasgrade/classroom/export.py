"""Fill in the instructor's own Canvas or Moodle file, and zip the feedback for upload."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from biasgrade.archive import write_zip
from biasgrade.classroom.publish import publish
from biasgrade.classroom.results import Standing, number
from biasgrade.classroom.workspace import Record, Workspace, safe_id, write_whole
from biasgrade.master import Lab
from biaslab import spreadsheet
from biaslab.errors import LabError

# For a plain folder, a student's file name may be any of these.
OTHER_IDS = {
    "canvas": ["ID", "SIS User ID", "SIS Login ID", "Integration ID"],
    "moodle": ["ID number", "Email address", "Username"],
}
GET_IT = {"canvas": "Grades, then Export", "moodle": "the assignment's Download grading worksheet"}


@dataclass
class Roster:
    rows: list[list[str]]
    header: int
    delimiter: str

    def find(self, *names: str) -> list[int]:
        wanted = {spreadsheet.heading(name) for name in names}
        return [i for i, cell in enumerate(self.rows[self.header]) if spreadsheet.heading(cell) in wanted]


def export(workspace: Workspace, lms: str, roster_file: Path, out: Path, column: str | None = None) -> list[str]:
    """Write `out`, and the feedback zip beside it. Return what to tell the user."""
    if out.suffix.lower() != ".csv" or (out.exists() and roster_file.exists() and out.samefile(roster_file)):
        raise LabError("Give --out a new name that ends in .csv, so that your own export stays as it is.")
    if out.resolve() == workspace.folder / "grades.csv":
        raise LabError("grades.csv in that folder is the grader's own. Give --out another name.")
    roster, lab = _read(roster_file, lms), workspace.lab
    target, people = _grade_column(roster, lms, column, lab), _people(roster, lms)
    if doubled := [key for key, count in Counter(key for key, _ in people).items() if count > 1]:
        raise LabError(f"{roster_file.name} has two rows with the id {doubled[0]}. Export it again.")
    standings = publish(workspace)
    matches = {s.record.id: [key for key, row in people if _is(s.record, key, row, roster, lms)] for s in standings}
    claims = Counter(key for keys in matches.values() for key in keys)

    told: dict[str, list[str]] = {}
    pages, filled, rows = {}, 0, dict(people)
    for standing in standings:
        record, keys = standing.record, matches[standing.record.id]
        if len(keys) != 1 or claims[keys[0]] > 1:
            problem = "In more than one match, so left out" if keys else f"Not found in {roster_file.name}"
            told.setdefault(problem, []).append(record.student)
        elif standing.total is None:
            told.setdefault("Not yet marked, so left as they were", []).append(f"{record.student} ({_why(standing)})")
        else:
            row = rows[keys[0]]
            row += [""] * (target + 1 - len(row))
            top = _maximum(roster, lms, row, target)
            scale = float(top.replace(",", ".")) / lab.points if top else 1
            row[target] = number(standing.total * scale).replace(".", "," if "," in top else ".")
            if scale != 1:
                told[f"Totals were scaled from {lab.points} points to the gradebook's {top}"] = []
            if any(flag.startswith(("changed after it was marked", "the mark for")) for flag in standing.flags):
                told.setdefault("Exported, but look at their marks again (see report.html)", []).append(record.student)
            filled += 1
            if name := _feedback_name(record, lms, keys[0]):
                pages[name] = workspace.folder / "feedback" / f"{record.id}.html"
            else:
                told.setdefault("Not from Canvas's zip, so send their feedback yourself", []).append(record.student)
    name_at = (roster.find("Student", "LastName", "Full name") or [0])[0]
    if absent := [f"{row[name_at].strip()} ({key})" for key, row in people if not claims[key]]:
        told["In the gradebook with no hand-in, so left as they were"] = absent

    csv.writer(text := io.StringIO(), delimiter=roster.delimiter).writerows(roster.rows)
    content, feedback = text.getvalue(), out.with_name(f"{out.stem}-feedback.zip")
    write_whole(out, content if content.isascii() else f"\ufeff{content}")
    write_zip(feedback, pages)
    lines = [
        heading + (":" + "".join(f"\n  {one}" for one in names) if names else ".") for heading, names in told.items()
    ]
    heading = roster.rows[roster.header][target]
    return [*lines, f"Wrote {filled} grades to the column {heading!r} of {out}, and {len(pages)} pages to {feedback}."]


def _read(file: Path, lms: str) -> Roster:
    raw = spreadsheet.read_bytes(file)
    if not raw.startswith(b"PK"):
        for delimiter, rows in zip(spreadsheet.DELIMITERS, spreadsheet.grids(file, raw, exact=True), strict=True):
            for header in range(min(len(rows), spreadsheet.HEADER_WITHIN)):
                roster = Roster(rows, header, delimiter)
                if lms == "canvas" and roster.find("ID") and roster.find("Student", "LastName"):
                    return roster
                # Moodle's headings are in the user's language, but its first column always reads like "Participant 12".
                first = rows[header + 1][:1] if header + 1 < len(rows) else []
                foreign = (
                    first
                    and len(rows[header]) > 3
                    and re.fullmatch(r"[^\d,;\t]+\d+", first[0])
                    and not roster.find("ID")
                )
                if lms == "moodle" and (roster.find("Identifier") or foreign):
                    return roster
    raise LabError(f"{file.name} is not a CSV file as {lms.title()} exports it. Get one from {GET_IT[lms]}.")


def _people(roster: Roster, lms: str) -> list[tuple[str, list[str]]]:
    """Each student's id and row. Canvas's rows for points and posting have no id."""
    at = (roster.find("ID" if lms == "canvas" else "Identifier") or [0])[0]
    rows = [row for row in roster.rows[roster.header + 1 :] if len(row) > at]
    return [(found[1], row) for row in rows if (found := re.fullmatch(r"\D*(\d+)(?:[.,]0+)?\s*", row[at]))]


def _grade_column(roster: Roster, lms: str, wanted: str | None, lab: Lab) -> int:
    headings = roster.rows[roster.header]
    titles = {i: match[1] for i, cell in enumerate(headings) if (match := re.fullmatch(r"(.*) \(\d+\)\s*", cell))}
    if wanted:
        found = roster.find(wanted) or [
            i for i in titles if spreadsheet.heading(titles[i]) == spreadsheet.heading(wanted)
        ]
    elif lms == "moodle":
        found = roster.find("Grade")
    else:
        # A wrong guess would overwrite another assignment, so the heading has to name this lab.
        found = [
            i for i, title in titles.items() if re.search(rf"(?i)\blab *0?{int(lab.name[:2])}\b|{lab.name}", title)
        ]
        found = found or list(titles) * (len(titles) == 1)
    if len(found) != 1:
        choices = "; ".join(headings[i] for i in titles or range(len(headings)))
        raise LabError(f"Which column takes the grades? Name it with --column. The file has: {choices}.")
    return found[0]


def _maximum(roster: Roster, lms: str, row: list[str], target: int) -> str:
    if lms == "canvas":
        source = next((r for r in roster.rows if any(cell.strip().lower() == "points possible" for cell in r[:3])), [])
        at = target
    else:
        source, at = row, (roster.find("Maximum grade") or [target + 1])[0]
    top = source[at].strip() if at < len(source) else ""
    if lms == "moodle" and not re.fullmatch(r"\d+([.,]\d+)?", top):
        raise LabError("The worksheet gives no maximum grade in points. Set the assignment's grade type to Point.")
    return top if re.fullmatch(r"\d+([.,]\d+)?", top) and float(top.replace(",", ".")) else ""


def _is(record: Record, key: str, row: list[str], roster: Roster, lms: str) -> bool:
    if record.lms:
        return (record.lms, record.lms_id) == (lms, key)
    ids = [row[i].strip().casefold() for i in roster.find(*OTHER_IDS[lms]) if i < len(row)]
    return record.student.casefold() in [key, *ids]


def _why(standing: Standing) -> str:
    return ", ".join(standing.unmarked) or standing.record.status


def _feedback_name(record: Record, lms: str, key: str) -> str | None:
    """Both read the student's id from between a file name's underscores, so the name part must have none."""
    name = safe_id(re.sub(r"[\d_]+", " ", record.student).strip() or "student", set())
    if lms == "moodle":
        return f"{name}_{key}_assignsubmission_file_feedback.html"
    return f"{name}_{key}_{record.attachment}_feedback.html" if record.attachment else None
