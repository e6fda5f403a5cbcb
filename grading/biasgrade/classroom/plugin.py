"""The preprocessors that a graded folder's nbgrader course names, so their paths are fixed."""

import json
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Float

from biasgrade.commands.which_release import release_of_folder
from biasgrade.folder.flags import Flag
from biasgrade.folder.graded import Folder
from biasgrade.marking.results import results
from biasgrade.receiving.notebook import normalise
from biasgrade.reporting.feedback import write_feedback
from biasgrade.running import limits
from biasgrade.scoring.assess import assess
from biasgrade.scoring.scorer import scorer_for
from biaslab.errors import LabError


class GradeAnswers(NbGraderPreprocessor):
    """Turns a submission into the marker's notebook, from which SaveAutoGrades then reads the scores."""

    time_limit = Float(limits.STEP_SECONDS, help="Seconds for one statement, or one exercise's tests").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        folder, place = _folder_of(resources), resources["nbgrader"]
        (scheme,) = [one for one in folder.schemes if one.name == place["assignment"]]
        scorer = scorer_for(release_of_folder(folder.path), [folder.path], self.time_limit)
        scorer.confine()
        has_report = any((folder.path / "reports" / place["student"]).glob(f"{folder.prefix(scheme)}*"))
        assessment = assess(json.dumps(normalise(nb)), scheme, scorer, has_report)
        if isinstance(assessment, Flag):
            raise LabError(f"This hand-in gets no score: {assessment}")
        return assessment.for_marker, resources


class OwnFeedback(NbGraderPreprocessor):
    """Puts the kit's page in place of the marker's notebook, which holds the rubrics and the model answers."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        folder, place = _folder_of(resources), resources["nbgrader"]
        (grade,) = [one for one in results(folder) if one.record.course_id == place["student"]]
        write_feedback(folder, grade)
        place.update(score=grade.total or 0, max_score=folder.points, late_penalty=0)
        page = BeautifulSoup(folder.feedback(grade.record).read_text(encoding="utf-8"), "html.parser")
        assert page.body
        # As one line, in which markdown finds nothing to read again.
        body = page.body.decode_contents().replace("\n", "&#10;")
        nb.cells = [new_markdown_cell(f'<div class="tex2jax_ignore">{page.style}{body}</div>'.replace("\n", " "))]
        resources["inlining"] = {"css": []}
        return nb, resources


def _folder_of(resources: Any) -> Folder:
    return Folder(Path(resources["nbgrader"]["db_url"].removeprefix("sqlite:///")).parent.parent)
