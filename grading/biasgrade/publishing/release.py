"""Make a release's two halves. A second release of the same parts renews the first, and keeps what it marks by."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import biasgrade
from biasgrade.authoring.conflicts import refuse_conflicts
from biasgrade.authoring.deal import deal
from biasgrade.authoring.digests import bare_code
from biasgrade.authoring.draw import draw_cases
from biasgrade.folder.files import zipped
from biasgrade.lab import notebooks
from biasgrade.lab.master import Lab
from biasgrade.lab.release import FACTS, FOLDER, FORMAT, LIBRARIES, SUFFIX, Release, open_release, own_releases
from biasgrade.lab.scheme import Scheme, scheme_of
from biasgrade.lab.settings import Settings
from biasgrade.publishing.secret import derived, term_secret
from biasgrade.publishing.students_half import Files, files_under, students_files
from biaslab.errors import LabError, typed
from biaslab.files.whole import write_whole
from biaslab.paths import KIT, kit_path


@dataclass
class Halves:
    students: Files
    private: Release
    told: list[str] = field(default_factory=list)


def make_release(labs: list[Lab], settings: Settings, mend: bool = False) -> Halves:
    """Writes the private half. With `mend`, a renewed release takes the kit's present code and hidden cases."""
    refuse_conflicts()
    secret = term_secret()
    parts = [(lab.name, sorted({*lab.exercises, *lab.findings, *lab.questions})) for lab in labs]
    own_id = derived(secret, json.dumps(parts))[:8]
    labs = [replace(lab, release=own_id) for lab in labs]
    earlier = next((release for release in reversed(own_releases()) if release.id == own_id), None)
    if mend and not earlier:
        raise LabError(
            f"{FOLDER}/ has no release of this term that sets just these parts, so there is none to mend. Give the "
            "labs and the settings that it was made with, in the folder where it was made."
        )

    students, graders = students_files(labs, settings), _graders_files(labs)
    told = _on_other_releases(labs, secret) if earlier is None else []
    if earlier and not mend:
        told += _keep_the_code(earlier, labs, students, graders)

    private = {}
    for lab in labs:
        scheme, cases = _scheme_and_deal(lab, secret, earlier, mend)
        students[f"data/releases/{own_id}/{lab.name}.json"] = json.dumps(lab.parts).encode("utf-8")
        if cases:
            students[_deal_name(lab)] = cases
        private[f"schemes/{lab.name}.json"] = scheme.to_json()
        private[f"course/{lab.name}.ipynb"] = notebooks.as_text(notebooks.source_notebook(lab, scheme.cases))
        if lab.supplied:
            told.append(f"Lab {lab.number} supplies {', '.join(lab.supplied)}, solved, since what is left uses that.")

    private[FACTS] = json.dumps(_facts(labs, settings, secret, earlier, mend), indent=1)
    file = earlier.file if earlier and earlier.file else FOLDER / f"{own_id}{SUFFIX}"
    write_whole(file, zipped({**students, **graders, **private}))
    release = open_release(file)
    return Halves(students, release, _on_renewal(earlier, release, mend) + told if earlier else told)


def _graders_files(labs: list[Lab]) -> Files:
    files = files_under("grading/biasgrade", Path(biasgrade.__file__).parent, {".py", ".html"}, labs)
    files |= files_under("grading/labs", kit_path("grading", "labs"), {".py", ".json"}, labs)
    files["grading/pyproject.toml"] = (KIT / "pyproject.toml").read_bytes()
    return {name: content for name, content in files.items() if not name.startswith("grading/labs/sealed/")}


def _scheme_and_deal(lab: Lab, secret: str, earlier: Release | None, mend: bool) -> tuple[Scheme, bytes]:
    hidden_seed, sealed_seed = (int(derived(secret, f"{use} of {lab.name}"), 16) for use in ("hidden cases", "deal"))
    if earlier is None:
        cases, key = deal(lab, sealed_seed) if lab.is_dealt else (b"", None)
        return scheme_of(lab, draw_cases(lab, hidden_seed), key), cases
    (old,) = earlier.schemes_of([lab.name])
    new = scheme_of(lab, draw_cases(lab, hidden_seed) if mend else old.cases, old.key)
    # Notebooks from before hold the earlier words, which are not the student's own.
    new = replace(new, prose=old.prose | new.prose, code=list(dict.fromkeys(old.code + new.code)))
    return new, earlier.files.get(_deal_name(lab), b"")


def _deal_name(lab: Lab) -> str:
    return f"data/releases/{lab.release}/{lab.name}.zip"


def _keep_the_code(earlier: Release, labs: list[Lab], students: Files, graders: Files) -> list[str]:
    """Where the kit has changed since, put the release's own code and data back into both halves."""
    old, new = _marking_code(earlier.files), _marking_code(students | graders)
    changed = {name for name in old.keys() | new.keys() if _bare(name, old) != _bare(name, new)}
    if not changed:
        return []
    if any(not name.startswith("grading/") for name in changed):
        for lab, scheme in zip(labs, earlier.schemes, strict=True):
            now = scheme_of(lab, {}, None)
            if not set(map(_bare_cell, now.code + now.solved)) <= set(map(_bare_cell, scheme.code + scheme.solved)):
                raise LabError(
                    f"Both lab {lab.number}'s code and the kit have changed since release {earlier.id}, so the lab may "
                    "not run on the release's own kit. Nothing was written. To take the kit as it is now, which may "
                    f"move marks, add --mend. For a new class, first run {typed('deal --again')}."
                )
    for name in new:
        (graders if name in graders else students).pop(name)
    for name, content in old.items():
        (graders if name.startswith("grading/") else students)[name] = content
    return ["The kit has changed since. The release keeps its own code and hidden cases; --mend would take the kit's."]


def _marking_code(files: Mapping[str, bytes]) -> Files:
    return {
        name: content
        for name, content in files.items()
        if name.startswith(("helpers/", "grading/", "data/"))
        and not name.startswith(("data/results/", "data/releases/"))
    }


def _bare(name: str, files: Files) -> str | bytes | None:
    return bare_code(files[name].decode("utf-8-sig")) if name in files and name.endswith(".py") else files.get(name)


def _bare_cell(cell: str) -> str:
    return bare_code(cell.partition("\n")[2] if cell.startswith("%%") else cell)


def _facts(labs: list[Lab], settings: Settings, secret: str, earlier: Release | None, mend: bool) -> dict[str, Any]:
    followed = {"title": settings.title, "late_penalty": settings.late_penalty, "missing": settings.missing}
    followed["quiz_points"] = settings.quiz_points or None
    followed["deadline"] = settings.due.isoformat() if settings.due else None
    return {
        "format": FORMAT,
        "id": labs[0].release,
        "revision": earlier.facts["revision"] + 1 if earlier else 1,
        "made": datetime.now(UTC).isoformat(),
        "secret": secret,
        "labs": [lab.name for lab in labs],
        "settings": followed,
        "libraries": earlier.facts["libraries"]
        if earlier and not mend
        else {name: version(name) for name in LIBRARIES},
    }


def _on_other_releases(labs: list[Lab], secret: str) -> list[str]:
    names = [lab.name for lab in labs]
    others = [one.id for one in own_releases() if one.facts["secret"] == secret and one.facts["labs"] == names]
    words = "This sets other parts than release {}, so it is another assignment. The two cannot be graded together."
    return [words.format(others[-1])] if others else []


def _on_renewal(earlier: Release, release: Release, mend: bool) -> list[str]:
    told = [f"This renews release {release.id}: every student keeps their case, and earlier notebooks grade with it."]
    before, now = earlier.facts["settings"], release.facts["settings"]
    changed = [key for key in ("late_penalty", "missing", "quiz_points") if before.get(key) != now[key]]
    for old, new in zip(earlier.schemes, release.schemes, strict=True):
        changed += [f"the points of {name}" for name in new.parts if new.parts[name] != old.parts[name]]
        changed += [f"the hidden cases of {name}" for name in new.cases if new.cases[name] != old.cases[name]]
    if mend and earlier.code_digest != release.code_digest:
        changed.append("the kit's code")
    if changed:
        told.append(f"It changes {', '.join(changed)}. The next `grade` names each student whose score moves.")
    return told
