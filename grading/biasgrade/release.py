"""The students' zip: an installable project made from a list of what may go in, so that nothing else can."""

import tomllib
import zipfile
from pathlib import Path

import tomli_w

import biaslab
from biasgrade import notebooks
from biasgrade.build import build
from biasgrade.master import Lab, all_labs
from biaslab.errors import LabError
from biaslab.paths import kit_path

TOP = "bias-lab"
ROOT_FILES = ["run.py", "constraints.txt", "environment.yml"]
DATA_SUFFIXES = {".csv", ".data", ".json", ".jsonl", ".md", ".parquet", ".png", ".test", ".zip"}


def write_release(labs: list[Lab], out: Path) -> None:
    if out.suffix.lower() != ".zip":
        raise LabError(f"The release is a zip file. Give --out a name that ends in .zip, not {out.name!r}.")
    if stale := [path.name for path in build(labs, check=True) if path.parent.name == "solutions"]:
        raise LabError(f"The saved results of {', '.join(stale)} are out of date. Run `biasgrade build` first.")
    files = _contents(labs)
    out.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in sorted(files.items()):
            # With no dates in it, the same kit gives the same zip.
            entry = zipfile.ZipInfo(f"{TOP}/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def _contents(labs: list[Lab]) -> dict[str, str | bytes]:
    root, package = kit_path("data").parent, Path(biaslab.__file__).parent
    files: dict[str, str | bytes] = {name: (root / name).read_bytes() for name in ROOT_FILES}
    files |= {"pyproject.toml": _project(root), "README.md": _handout(labs)}
    files[f"notebooks/{notebooks.START_PAGE}.ipynb"] = notebooks.as_text(notebooks.start_notebook(labs))
    files |= {f"notebooks/{lab.name}.ipynb": notebooks.as_text(notebooks.student_notebook(lab)) for lab in labs}

    withheld = {lab.name for lab in all_labs()} - {lab.name for lab in labs}
    sources = [(f"helpers/biaslab/{p.relative_to(package).as_posix()}", p) for p in package.rglob("*.py")]
    sources = [(name, path) for name, path in sources if not name.startswith("helpers/biaslab/_kit/")]
    data = [path for path in kit_path("data").rglob("*") if path.is_file() and path.suffix in DATA_SUFFIXES]
    for name, path in [*sources, *((path.relative_to(root).as_posix(), path) for path in data)]:
        if not {path.stem, path.parent.name} & withheld and not any(part.startswith(".") for part in name.split("/")):
            files[name] = path.read_bytes()
    return files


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
        f"| {lab.title} | {lab.prerequisites} | {lab.time} | {sum(lab.exercises.values()):g} "
        f"| {sum(question.points for question in lab.questions.values()):g} | `{lab.name}.ipynb` |"
        for lab in labs
    ]
    return kit_path("solutions", "handout.md").read_text(encoding="utf-8").replace("{labs}", "\n".join(rows))
