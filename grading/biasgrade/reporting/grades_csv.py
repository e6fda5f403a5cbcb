"""grades.csv: a row for each student."""

from biasgrade.folder.files import csv_text, write_csv
from biasgrade.folder.flags import Flag, Kind, number
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade
from biasgrade.folder.marks import QUIZ
from biaslab.files.spreadsheet import as_text

OPENING = ["student", "status", "auto_score", "auto_max", "total", "total_max", "flags"]


def write_grades(folder: Folder, grades: list[Grade]) -> None:
    labs = {folder.prefix(scheme): scheme for scheme in folder.schemes}
    facts = [prefix + column for prefix, scheme in labs.items() for column in scheme.hand_in_columns]
    parts = [prefix + part for prefix, scheme in labs.items() for part in scheme.parts]
    sums = [f"{prefix}total" for prefix in labs if prefix]
    if folder.quiz_points:
        parts.append(QUIZ)
    if any(grade.adjustments for grade in grades):
        sums.append("adjustment")
    columns = [*OPENING, *facts, "feedback", *parts, *sums]
    rows = [[row.get(name, "") for name in columns] for row in (_row(folder, grade) for grade in grades)]
    write_csv(folder.path / "grades.csv", csv_text([columns, *rows]))


def _row(folder: Folder, grade: Grade) -> dict[str, str]:
    flags = grade.flag_words
    if folder.facts["simulated"]:
        flags.insert(0, str(Flag(Kind.SIMULATED)))
    row = {name: number(score) for name, score in grade.scores.items()}
    for lab in grade.labs:
        row[f"{lab.prefix}total"] = str(lab.record.status) if lab.missing else number(lab.total)
        if lab.graded:
            row |= {lab.prefix + column: as_text(fact) for column, fact in lab.record.facts.items()}
    if grade.adjustments:
        row["adjustment"] = number(grade.adjusted_by)
    return row | {
        "student": as_text(grade.record.student),
        "status": as_text(grade.status_words),
        "auto_score": number(grade.auto_score),
        "auto_max": number(sum(sum(scheme.autograded.values()) for scheme in folder.schemes)),
        "total": number(grade.total),
        "total_max": number(folder.points),
        "flags": as_text("; ".join(flags)),
        "feedback": f"feedback/{grade.record.id}.html",
    }
