"""The class report: how the marks fell, how the markers compare, and who needs a human look."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import ceil
from statistics import fmean, median
from typing import Any

from biasgrade.folder.flags import UNCONFINED, counted, number
from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade, LabGrade
from biasgrade.folder.marks import WHOLE_LAB
from biasgrade.folder.record import explanation
from biasgrade.marking.likeness import Likeness, Pair
from biasgrade.marking.row_ids import alias
from biasgrade.reporting.pages import render
from biaslab.files.whole import write_whole

BINS = 10
MISTAKES_SHOWN = 5
UNLIKE_SHOWN = 10  # for each question, the widest apart first
Work = list[tuple[Grade, LabGrade]]  # each student's graded hand-in of one lab


def summary(grades: list[Grade]) -> str:
    graded = [one for one in grades if one.handed_in and all(lab.graded or lab.missing for lab in one.labs)]
    return (
        f"{counted(len(grades), 'student')}: {len(graded)} autograded, {len(grades) - len(graded)} not. "
        f"{sum(grade.total is not None for grade in grades)} fully marked, and "
        f"{len(_attention(grades))} to look at."
    )


def write_report(folder: Folder, grades: list[Grade], likenesses: list[Likeness]) -> None:
    labs = []
    for place, (scheme, likeness) in enumerate(zip(folder.schemes, likenesses, strict=False)):
        work = [(grade, grade.labs[place]) for grade in grades if grade.labs[place].graded]
        exercises = [_exercise(name, points, work) for name, points in scheme.autograded.items()]
        questions = [_question(name, grades[0].labs[place], work, likeness) for name in scheme.questions]
        labs.append({"scheme": scheme, "exercises": exercises, "questions": questions})
    auto_max = sum(sum(scheme.autograded.values()) for scheme in folder.schemes)
    page = render(
        "report.html",
        folder,
        summary=summary(grades),
        warning="" if folder.facts.get("confined", True) else UNCONFINED,
        distributions=[
            _distribution("Autograded score", [one.auto_score for one in grades if one.graded], auto_max),
            _distribution("Total, where fully marked", [one.total for one in grades], folder.points),
        ],
        grades=grades,
        labs=labs,
        alike=[pair for likeness in likenesses for pair in likeness.copied],
        attention=_attention(grades),
        alias=lambda record: alias(record, WHOLE_LAB),
    )
    write_whole(folder.path / "report.html", page)


def _attention(grades: list[Grade]) -> list[Grade]:
    """Those who were not autograded come first."""
    wanted = [grade for grade in grades if grade.flags or not grade.graded]
    return sorted(wanted, key=lambda grade: grade.graded)


def _exercise(name: str, points: float, work: Work) -> dict[str, Any]:
    mistakes = defaultdict(list)
    for grade, lab in work:
        mark = lab.record.exercises[name]
        if mark["failed"] and name in lab.scheme.findings:  # each student's advice is about their own case
            mistakes[f"Wrong about {', '.join(mark['failed'])}"].append(grade.record)
        elif mark["failed"]:
            mistakes[mark["advice"] or explanation(mark)].append(grade.record)
    commonest = sorted(mistakes.items(), key=lambda mistake: -len(mistake[1]))
    if rest := [record for _, records in commonest[MISTAKES_SHOWN:] for record in records]:
        commonest[MISTAKES_SHOWN:] = [("Other mistakes", rest)]
    return {
        "name": name,
        "points": points,
        "mean": _mean(lab.parts[name].score for _, lab in work),
        "mistakes": commonest,
    }


def _question(name: str, any_hand_in: LabGrade, work: Work, likeness: Likeness) -> dict[str, Any]:
    question, by_line, by_marker = any_hand_in.scheme.questions[name], defaultdict(list), defaultdict(list)
    for lab in dict.fromkeys(lab for _, lab in work):
        for line, earned in lab.lines(name):
            by_line[line].append(earned)
        if (mark := lab.parts[name].mark) and mark.marker:
            by_marker[mark.marker].append(mark.points or 0)
    unlike = [pair for pair in likeness.like_answers if pair.where == name and _marks_apart(pair)]
    return {
        "name": any_hand_in.prefix + name,
        "heading": question.heading,
        "points": question.points,
        "mean": _mean(lab.parts[name].score for _, lab in work),
        "unmarked": [lab.record for lab in dict.fromkeys(lab for _, lab in work) if lab.parts[name].score is None],
        "lines": [(line, fmean(earned), len(earned)) for line, earned in by_line.items()],
        "markers": [(marker, fmean(marks), len(marks)) for marker, marks in sorted(by_marker.items())],
        "unlike": sorted(unlike, key=_marks_apart, reverse=True)[:UNLIKE_SHOWN],
        "more_unlike": max(len(unlike) - UNLIKE_SHOWN, 0),
    }


def _marks_apart(pair: Pair) -> float:
    one, other = pair.one.scores[pair.where], pair.other.scores[pair.where]
    return 0 if one is None or other is None else abs(one - other)


def _mean(scores: Iterable[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return fmean(known) if known else None


def _distribution(title: str, scores: list[float | None], top: float) -> dict[str, Any]:
    known, width = [score for score in scores if score is not None], 10 * max(ceil(top / BINS / 10), 1)
    starts = range(0, max(ceil(top), 1), width)
    counts = Counter(min(max(int(score // width) * width, 0), starts[-1]) for score in known)
    ends = [*(f"under {start}" for start in starts[1:]), number(top)]
    bins = [(f"{start} to {end}", counts[start]) for start, end in zip(starts, ends, strict=True)][::-1]
    return {"title": title, "top": top, "count": len(known), "median": median(known) if known else None, "bins": bins}
