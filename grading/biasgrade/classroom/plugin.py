"""The nbgrader preprocessor that stands in for its own clean-up and execution. Stored courses name this path."""

from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Float, List, Unicode

from biasgrade.folder import stored
from biasgrade.folder.workspace import Workspace
from biasgrade.lab.master import find_lab
from biasgrade.lab.scheme import scheme_of
from biasgrade.receiving.notebook import normalise
from biasgrade.receiving.which_lab import declared_edition, likeliest_editions
from biasgrade.running import limits
from biasgrade.running.session import Conditions
from biasgrade.scoring.assess import assess


class GradeAnswers(NbGraderPreprocessor):
    """Turns a submission into the marker's notebook, from which SaveAutoGrades then reads the scores."""

    time_limit = Float(limits.STEP_SECONDS, help="Seconds for one statement, or one exercise's tests").tag(config=True)
    private = List(Unicode(), help="Folders that students' code must not see").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        place, notebook = resources["nbgrader"], normalise(nb)
        folder = Path(place.get("db_url", "").removeprefix("sqlite:///")).parent.parent
        private = [Path(path) for path in self.private]
        if (folder / stored.CLASS).is_file():
            (view,) = [one for one in Workspace(folder).each_lab() if one.scheme.name == place["assignment"]]
            scheme = view.scheme
            has_report = any((folder / "reports" / place["student"]).glob(f"{view.prefix}*"))
            private.append(folder)
        else:
            lab = find_lab(place["assignment"])
            edition = declared_edition(notebook, lab) or max(likeliest_editions(notebook, lab))
            scheme = scheme_of(lab, edition)
            has_report = bool(place.get("has_report"))
        return assess(notebook, scheme, Conditions(self.time_limit, private), has_report).for_marker, resources
