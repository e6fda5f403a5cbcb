"""Each student's standing: their record, joined with the marks in the gradebook."""

from dataclasses import dataclass, field

from nbgrader.api import MissingEntry

from biasgrade.classroom.workspace import GRADED, WAITING, WHOLE_LAB, Record, Workspace


@dataclass
class Standing:
    record: Record
    auto_score: float | None = None  # the tests' own verdict
    scores: dict[str, float | None] = field(default_factory=dict)  # with the marker's word; None is not yet marked
    comments: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    doubtful: bool = False  # a marker should look at their own marks again

    def doubt(self, flag: str) -> None:
        self.flags.append(flag)
        self.doubtful = True

    @property
    def unmarked(self) -> list[str]:
        return [name for name, score in self.scores.items() if score is None]

    @property
    def total(self) -> float | None:
        """None until every part has its mark."""
        if self.record.status != GRADED:
            return None if self.record.status == WAITING else self.record.hand_mark
        return None if self.unmarked else round(sum(score or 0 for score in self.scores.values()), 2)


def results(workspace: Workspace) -> list[Standing]:
    lab, standings = workspace.lab, []
    points = lab.exercises | {name: question.points for name, question in lab.questions.items()}
    with workspace.gradebook() as book:
        for record in workspace.records():
            standing = Standing(record, flags=["late"] * record.late + ["changed since first graded"] * record.changed)
            standing.flags += record.intake_flags
            standings.append(standing)
            given = {WHOLE_LAB: record.hand_mark} if record.status != GRADED else {}
            if record.status == GRADED:
                try:
                    submitted = book.find_submission_notebook(lab.name, lab.name, record.course_id)
                except MissingEntry:
                    record.status = "missing from the gradebook: grade again with --force"
                    continue
                grades = {grade.name: grade for grade in submitted.grades}
                standing.auto_score = round(sum(grades[name].auto_score or 0 for name in lab.exercises), 2)
                for name in points:
                    grade = grades[name]
                    score = grade.auto_score if grade.manual_score is None else grade.manual_score
                    standing.scores[name] = None if score is None else score + (grade.extra_credit or 0)
                    given[name] = grade.manual_score
                    if not 0 <= (score or 0) <= points[name]:
                        standing.doubt(f"the mark for {name} is outside 0 to {points[name]:g}")
                standing.comments = {
                    c.name.removesuffix("-code"): c.manual_comment for c in submitted.comments if c.manual_comment
                }
                standing.flags += record.notes + record.flags
                if record.hand_mark is not None:
                    standing.flags.append(f"an earlier mark by hand ({record.hand_mark:g}) no longer counts")
            if stale := [name for name, mark in record.marked_before_change.items() if given.get(name) == mark]:
                standing.doubt(f"changed after it was marked: {', '.join(stale)}")
    return standings


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 2):g}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
