"""grades.csv: a row for each student."""

from biasgrade.folder.files import write_csv
from biasgrade.folder.flags import Flag, Kind, number
from biasgrade.folder.standings import Standing
from biasgrade.folder.workspace import Workspace
from biaslab.files.spreadsheet import as_text

OPENING = ["student", "status", "auto_score", "auto_max", "total", "total_max", "flags"]


def write_grades(workspace: Workspace, standings: list[Standing]) -> None:
    labs = workspace.each_lab()
    facts = [lab.prefix + column for lab in labs for column in lab.scheme.hand_in_columns]
    parts = [lab.prefix + part for lab in labs for part in lab.scheme.parts]
    sums = [f"{lab.prefix}total" for lab in labs if lab.prefix]
    if any(standing.adjustments for standing in standings):
        sums.append("adjustment")
    columns = [*OPENING, *facts, "feedback", *parts, *sums]
    rows = (_row(workspace, standing) for standing in standings)
    write_csv(workspace.folder / "grades.csv", [columns, *([row.get(name, "") for name in columns] for row in rows)])


def _row(workspace: Workspace, standing: Standing) -> dict[str, str]:
    flags = standing.flags
    if workspace.facts["simulated"]:
        flags.insert(0, str(Flag(Kind.SIMULATED)))
    row = {name: number(score) for name, score in standing.scores.items()}
    for lab in standing.labs:
        row[f"{lab.prefix}total"] = str(lab.record.status) if lab.missing else number(lab.total)
        if lab.graded:
            row |= {lab.prefix + column: as_text(fact) for column, fact in lab.record.facts.items()}
    if standing.adjustments:
        row["adjustment"] = number(sum(adjustment.points for adjustment in standing.adjustments))
    return row | {
        "student": as_text(standing.record.student),
        "status": as_text(standing.status_words),
        "auto_score": number(standing.auto_score),
        "auto_max": number(sum(sum(scheme.autograded.values()) for scheme in workspace.schemes)),
        "total": number(standing.total),
        "total_max": number(workspace.points),
        "flags": as_text("; ".join(flags)),
        "feedback": f"feedback/{standing.record.id}.html",
    }
