"""The students' half: an installable project, made from a list of what may go in, so that nothing else can."""

import re
import tomllib
from collections.abc import Collection
from fnmatch import fnmatch
from pathlib import Path

import tomli_w

import biaslab
from biasgrade.authoring.build import results_and_inputs
from biasgrade.folder.files import write_zip
from biasgrade.lab.master import Lab, all_labs
from biasgrade.lab.notebooks import students_notebooks
from biasgrade.lab.settings import Settings
from biaslab.paths import KIT, kit_path

TOP = "bias-lab"
ROOT_FILES = ["run.py", "constraints.txt", "environment.yml", "LICENSE", "LICENSING.md"]

Files = dict[str, bytes]


def students_files(labs: list[Lab], settings: Settings) -> Files:
    """All but the sealed cases."""
    texts = {f"notebooks/{name}": text for name, text in students_notebooks(labs, on_the_start_page=labs).items()}
    texts |= {"pyproject.toml": _project(), "README.md": _handout(labs, settings)}
    files = {name: text.encode("utf-8") for name, text in texts.items()}
    files |= {name: (KIT / name).read_bytes() for name in ROOT_FILES}
    files |= files_under("helpers/biaslab", Path(biaslab.__file__).parent, {".py"}, labs)
    for lab in labs:
        results, inputs = results_and_inputs(lab)
        files |= {f"data/results/{lab.name}/{name}": content for name, content in results.items()}
        files |= {name: (KIT / name).read_bytes() for name in _data_sets_of(inputs)}
    return files


def write_students_zip(out: Path, files: Files) -> None:
    write_zip(out, {f"{TOP}/{name}": content for name, content in files.items()})


def files_under(name: str, folder: Path, suffixes: Collection[str], labs: list[Lab]) -> Files:
    """A folder's files of these kinds, as if it were called `name`, without those that belong to other labs."""
    left_out = {lab.name for lab in all_labs()} - {lab.name for lab in labs} | {"_kit"}
    files = {}
    for path in folder.rglob("*"):
        inside = path.relative_to(folder)
        hidden = any(part.startswith(".") for part in inside.parts)
        if path.is_file() and path.suffix in suffixes and not hidden and not left_out & {path.stem, *inside.parts}:
            files[f"{name}/{inside.as_posix()}"] = path.read_bytes()
    return files


def _data_sets_of(inputs: list[str]) -> list[str]:
    """The data that a solution reads, with the rest of each data set and its card, as data/README.md lists them."""
    read = [name.removeprefix("data/") for name in inputs if name.startswith("data/")]
    read = [name for name in read if not name.startswith(("results/", "releases/"))]
    names, readme = {"README.md", *read}, kit_path("data", "README.md").read_text(encoding="utf-8")
    for row in re.findall(r"(?m)^\| `.*", readme):
        patterns = re.findall(r"`([^`]*[^`/])`", row.split("|")[1])
        if any(fnmatch(name, pattern) for name in read for pattern in patterns):
            names |= {file.name for pattern in patterns for file in kit_path("data").glob(pattern)}
            names |= set(re.findall(r"cards/[\w-]+\.md", row))
    # An author's own card need not be listed there.
    for card in kit_path("data", "cards").glob("*.md"):
        if card.name not in readme and any(name in card.read_text(encoding="utf-8") for name in read):
            names.add(f"cards/{card.name}")
    return [f"data/{name}" for name in names]


def _project() -> str:
    full = tomllib.loads((KIT / "pyproject.toml").read_text(encoding="utf-8"))
    project, left_out = full["project"], tuple(full["tool"]["biasgrade"]["instructor-only"])
    project["dependencies"] = [line for line in project["dependencies"] if not line.startswith(left_out)]
    project["optional-dependencies"] = {"models": project["optional-dependencies"]["models"]}
    project["scripts"] = {"biaslab": project["scripts"]["biaslab"]}
    project["license-files"] = ["LICENSE", "LICENSING.md"]
    sources = {"helpers/biaslab": "biaslab", "data": "biaslab/_kit/data", "notebooks": "biaslab/_kit/notebooks"}
    wheel = {"dev-mode-dirs": ["helpers"], "only-include": list(sources), "sources": sources}
    tool = {"hatch": {"build": {"targets": {"wheel": wheel}}}}
    return tomli_w.dumps({"build-system": full["build-system"], "project": project, "tool": tool})


def _handout(labs: list[Lab], settings: Settings) -> str:
    rows = [
        f"| {lab.title} | {lab.prerequisites} | {lab.time} | {sum((lab.exercises | lab.findings).values()):g} "
        f"| {sum(question.points for question in lab.questions.values()):g} | `{lab.name}.ipynb` |"
        for lab in labs
    ]
    page = kit_path("solutions", "handout.md").read_text(encoding="utf-8")
    return page.format(title=settings.title or "Bias Lab", terms=settings.terms_as_a_list(labs), labs="\n".join(rows))
