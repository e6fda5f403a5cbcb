"""A student's page: what they earned, what they lost, and why. It shows no hidden input, solution or rubric."""

from markupsafe import Markup

from biasgrade.folder.graded import Folder
from biasgrade.folder.grades import Grade
from biasgrade.reporting.pages import render
from biasgrade.scoring import pictures
from biasgrade.scoring.sanitise import safe_markdown
from biaslab.files.whole import write_whole


def scaled(total: float, points: float, gradebook_points: float | None) -> float:
    """A total out of `points`, as both the upload and the feedback give it."""
    return total * (gradebook_points or points) / points


def write_feedback(folder: Folder, grade: Grade) -> None:
    def as_html(answer: str) -> Markup:
        return Markup(safe_markdown(answer, pictures.stored_for(answer, folder.pictures)))

    out_of = folder.facts.get("gradebook_points") or folder.points
    total = None if grade.total is None else scaled(grade.total, folder.points, out_of)
    page = render("feedback.html", folder, grade=grade, total=total, out_of=out_of, as_html=as_html)
    write_whole(folder.feedback(grade.record), page)
