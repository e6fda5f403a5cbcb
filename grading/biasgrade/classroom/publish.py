"""Write what people read: grades.csv, a feedback page for each student, and the class report."""

import re
from collections import Counter
from math import ceil
from statistics import median
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from biasgrade.classroom.autograde import explanation
from biasgrade.classroom.files import write_csv, write_whole
from biasgrade.classroom.results import Standing, counted, number, results
from biasgrade.classroom.sandbox import UNCONFINED
from biasgrade.classroom.sanitise import safe_markdown
from biasgrade.classroom.workspace import GRADED, Workspace
from biaslab.spreadsheet import as_text

REPLY_COLUMNS = ["model", "source", "replies", "screenshots"]
BIN_POINTS = 10

_PAGES = Environment(loader=PackageLoader("biasgrade.classroom"), autoescape=True, undefined=StrictUndefined)
_PAGES.filters |= {"number": number, "counted": counted, "markdown": lambda text: Markup(safe_markdown(text))}
_PAGES.filters["with_code"] = lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def publish(workspace: Workspace) -> list[Standing]:
    standings = results(workspace)
    common = {"lab": workspace.lab, "simulated": workspace.facts["simulated"], "GRADED": GRADED}
    for standing in standings:
        page = _PAGES.get_template("feedback.html").render(standing=standing, record=standing.record, **common)
        write_whole(workspace.feedback(standing.record), page)
    write_whole(
        workspace.folder / "report.html",
        _PAGES.get_template("report.html").render(_report(workspace, standings) | common),
    )
    write_grades(workspace, standings)
    return standings


def write_grades(workspace: Workspace, standings: list[Standing]) -> None:
    lab = workspace.lab
    parts, told = [*lab.exercises, *lab.questions], REPLY_COLUMNS * lab.collects_replies
    rows = [["student", "status", "auto_score", "auto_max", "total", "total_max", "flags", *told, "feedback", *parts]]
    for standing in standings:
        record = standing.record
        flags = ["simulated"] * workspace.facts["simulated"] + standing.flags
        replies = [as_text(record.replies.get(column, "") if record.status == GRADED else "") for column in told]
        rows.append(
            [
                *(as_text(record.student), as_text(record.status)),
                *map(number, (standing.auto_score, sum(lab.exercises.values()), standing.total, lab.points)),
                *(as_text("; ".join(flags)), *replies, f"feedback/{record.id}.html"),
                *(number(standing.scores.get(part)) for part in parts),
            ]
        )
    write_csv(workspace.folder / "grades.csv", rows)


def summary(standings: list[Standing]) -> str:
    graded = [standing for standing in standings if standing.record.status == GRADED]
    return (
        f"{counted(len(standings), 'student')}: {len(graded)} autograded, {len(standings) - len(graded)} not. "
        f"{sum(standing.total is not None for standing in standings)} fully marked, and "
        f"{len(_attention(standings))} to look at."
    )


def _attention(standings: list[Standing]) -> list[Standing]:
    """Those who were not autograded come first."""
    wanted = [standing for standing in standings if standing.flags or standing.record.status != GRADED]
    return sorted(wanted, key=lambda standing: standing.record.status == GRADED)


def _report(workspace: Workspace, standings: list[Standing]) -> dict[str, Any]:
    lab = workspace.lab
    graded = [standing for standing in standings if standing.record.status == GRADED]
    exercises = []
    for name, points in lab.exercises.items():
        marks = [standing.record.exercises[name] for standing in graded]
        mistakes = Counter(mark["advice"] or explanation(mark) for mark in marks if mark["failed"])
        mean = sum(mark["score"] for mark in marks) / len(marks) if marks else None
        exercises.append({"name": name, "points": points, "mean": mean, "mistakes": mistakes.most_common(3)})
    return {
        "summary": summary(standings),
        "warning": "" if workspace.facts.get("confined", True) else UNCONFINED,
        "distributions": [
            _distribution("Autograded score", [s.auto_score for s in graded], sum(lab.exercises.values())),
            _distribution("Total, where fully marked", [s.total for s in standings], lab.points),
        ],
        "exercises": exercises,
        "unmarked": Counter(name for standing in graded for name in standing.unmarked),
        "attention": _attention(standings),
    }


def _distribution(title: str, scores: list[float | None], top: float) -> dict[str, Any]:
    known = [score for score in scores if score is not None]
    starts = range(0, max(ceil(top), 1), BIN_POINTS)
    counts = Counter(min(max(int(score // BIN_POINTS) * BIN_POINTS, 0), starts[-1]) for score in known)
    ends = [*(f"under {start}" for start in starts[1:]), number(top)]
    bins = [(f"{start} to {end}", counts[start]) for start, end in zip(starts, ends, strict=True)][::-1]
    return {"title": title, "top": top, "count": len(known), "median": median(known) if known else None, "bins": bins}
