"""The students' zip: an installable project made from a list of what may go in, so that nothing else can."""

import re
import tomllib
from pathlib import Path

import tomli_w

import biaslab
from biasgrade.authoring.build import build_results
from biasgrade.authoring.conflicts import refuse_conflicts
from biasgrade.folder.files import write_zip
from biasgrade.lab import notebooks
from biasgrade.lab.master import Lab
from biasgrade.publishing.kit_files import DATA_SUFFIXES, ROOT_FILES, kit_files
from biaslab.errors import LabError
from biaslab.paths import kit_path

TOP = "bias-lab"


def write_release(labs: list[Lab], out: Path) -> None:
    refuse_conflicts()
    if stale := [path.name for path in build_results(labs, check=True)]:
        raise LabError(f"The saved results of {', '.join(stale)} are out of date. Run `biasgrade build` first.")
    write_kit(labs, out)


def write_kit(labs: list[Lab], out: Path) -> None:
    """With the saved results as they are stored."""
    root = kit_path("data").parent
    files: dict[str, str | bytes] = {name: (root / name).read_bytes() for name in ROOT_FILES}
    files |= {"pyproject.toml": _project(root), "README.md": _handout(labs)}
    files[f"notebooks/{notebooks.START_PAGE}.ipynb"] = notebooks.as_text(notebooks.start_notebook(labs))
    files[f"notebooks/{notebooks.PRIMER}.ipynb"] = notebooks.as_text(notebooks.primer_notebook())
    files |= {f"notebooks/{lab.name}.ipynb": notebooks.as_text(notebooks.student_notebook(lab)) for lab in labs}
    files |= kit_files("helpers/biaslab", Path(biaslab.__file__).parent, {".py"}, labs)
    files |= kit_files("data", kit_path("data"), DATA_SUFFIXES, labs)
    write_zip(out, {f"{TOP}/{name}": content for name, content in files.items()})


def _project(root: Path) -> str:
    full = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    project, left_out = full["project"], tuple(full["tool"]["biasgrade"]["instructor-only"])
    project["dependencies"] = [line for line in project["dependencies"] if not line.startswith(left_out)]
    project["optional-dependencies"] = {"models": project["optional-dependencies"]["models"]}
    project["scripts"] = {"biaslab": project["scripts"]["biaslab"]}
    sources = {"helpers/biaslab": "biaslab", "data": "biaslab/_kit/data", "notebooks": "biaslab/_kit/notebooks"}
    wheel = {"dev-mode-dirs": ["helpers"], "only-include": list(sources), "sources": sources}
    tool = {"hatch": {"build": {"targets": {"wheel": wheel}}}}
    return tomli_w.dumps({"build-system": full["build-system"], "project": project, "tool": tool})


def _handout(labs: list[Lab]) -> str:
    rows = [
        f"| {lab.title} | {lab.prerequisites} | {lab.time} | {sum((lab.exercises | lab.findings).values()):g} "
        f"| {sum(question.points for question in lab.questions.values()):g} | `{lab.name}.ipynb` |"
        for lab in labs
    ]
    page, numbers = kit_path("solutions", "handout.md").read_text(encoding="utf-8"), {int(lab.name[:2]) for lab in labs}
    # A blank about one lab goes only to the students who get that lab.
    page = re.sub(r"(?m)^\| Lab (\d+):.*\n", lambda row: row[0] if int(row[1]) in numbers else "", page)
    return page.replace("{labs}", "\n".join(rows))
