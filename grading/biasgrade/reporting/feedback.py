"""A student's page: what they earned, what they lost, and why. It shows no hidden input, solution or rubric."""

from markupsafe import Markup

from biasgrade.folder.standings import Standing
from biasgrade.folder.workspace import Workspace
from biasgrade.reporting.pages import render
from biasgrade.scoring import pictures
from biasgrade.scoring.sanitise import safe_markdown
from biaslab.files.whole import write_whole


def scaled(total: float, points: float, gradebook_points: float | None) -> float:
    """A total out of `points`, as both the upload and the feedback give it."""
    return total * (gradebook_points or points) / points


def write_feedback(workspace: Workspace, standing: Standing) -> None:
    def as_html(answer: str) -> Markup:
        return Markup(safe_markdown(answer, pictures.stored_for(answer, workspace.pictures)))

    out_of = workspace.facts.get("gradebook_points") or workspace.points
    grade = None if standing.total is None else scaled(standing.total, workspace.points, out_of)
    page = render("feedback.html", workspace, standing=standing, grade=grade, out_of=out_of, as_html=as_html)
    write_whole(workspace.feedback(standing.record), page)
