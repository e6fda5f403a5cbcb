"""Make a release's two halves. A second release of the same parts renews the first, and keeps what it marks by."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import biasgrade
from biasgrade.authoring.deal import deal, draw_cases
from biasgrade.authoring.digests import bare_code
from biasgrade.folder.files import zipped
from biasgrade.lab import notebooks
from biasgrade.lab.master import Lab
from biasgrade.lab.release import CODE, FACTS, FOLDER, FORMAT, GRADER, SUFFIX, Release, open_release, own_releases
from biasgrade.lab.scheme import Scheme, scheme_of
from biasgrade.lab.settings import Settings
from biasgrade.publishing.secret import derived, term_secret
from biasgrade.publishing.students_half import Files, files_under, students_files
from biaslab.errors import LabError, typed
from biaslab.files.whole import write_whole
from biaslab.paths import KIT, kit_path

LIBRARIES = ("numpy", "pandas", "scipy", "matplotlib", "scikit-learn")  # whose versions can move a mark


def make_release(labs: list[Lab], settings: Settings, mend: bool = False) -> tuple[Files, Release]:
    """The students' half, and the private one, which is written. `mend` takes the kit's present code and cases."""
    secret = term_secret()
    parts = [(lab.name, sorted({*lab.exercises, *lab.findings, *lab.questions})) for lab in labs]
    own_id = derived(secret, json.dumps(parts))[:8]
    labs = [replace(lab, release=own_id) for lab in labs]
    this_term = [release for release in reversed(own_releases()) if release.facts["secret"] == secret]
    earlier = next((release for release in this_term if release.id == own_id), None)
    other = next((release for release in this_term if release.facts["labs"] == [lab.name for lab in labs]), None)
    if mend and not earlier:
        raise LabError(
            f"{FOLDER}/ has no release of this term that sets just these parts, so there is none to mend. Give the "
            "labs and the settings that it was made with, in the folder where it was made."
        )
    if other and not earlier:
        print(f"This sets other parts than release {other.id}, so it is another assignment, to be graded apart.")

    kit = students_files(labs, settings) | _graders_files(labs)
    if earlier and not mend:
        kit = _with_earlier_code(kit, earlier, labs)
    private = {FACTS: json.dumps(_facts(labs, settings, secret, earlier, mend), indent=1)}
    for lab in labs:
        scheme, cases = _scheme_and_deal(lab, secret, earlier, mend)
        kit[f"data/releases/{own_id}/{lab.name}.json"] = json.dumps(lab.parts).encode("utf-8")
        if cases:
            kit[_deal_name(lab)] = cases
        private[f"schemes/{lab.name}.json"] = scheme.to_json()
        private[f"course/{lab.name}.ipynb"] = notebooks.as_text(notebooks.source_notebook(lab, scheme.cases))
        if lab.supplied:
            print(f"Lab {lab.number} supplies {', '.join(lab.supplied)}, solved, since what is left uses that.")

    file = earlier.file if earlier and earlier.file else FOLDER / f"{own_id}{SUFFIX}"
    write_whole(file, zipped({**kit, **private}))
    release = open_release(file)
    if earlier:
        _say_what_changed(earlier, release)
    return {name: content for name, content in kit.items() if not name.startswith("grading/")}, release


def _graders_files(labs: list[Lab]) -> Files:
    code = files_under("grading/biasgrade", Path(biasgrade.__file__).parent, {".py", ".html"}, labs)
    cases = files_under("grading/labs", kit_path("grading", "labs"), {".py", ".json"}, labs)
    files = {name: content for name, content in code.items() if name.startswith(GRADER)}
    files |= {name: content for name, content in cases.items() if not name.startswith("grading/labs/sealed/")}
    return files | {"grading/pyproject.toml": (KIT / "pyproject.toml").read_bytes()}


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


def _with_earlier_code(kit: Files, earlier: Release, labs: list[Lab]) -> Files:
    """With the release's own code and data in place of the kit's."""
    old, new = _code_and_data(earlier.files), _code_and_data(kit)
    changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    helpers_changed = any(not name.startswith("grading/") for name in changed)
    for lab, scheme in zip(labs, earlier.schemes, strict=True):
        if helpers_changed and not _bare_cells(scheme_of(lab, {}, None)) <= _bare_cells(scheme):
            raise LabError(
                f"Both lab {lab.number}'s code and the kit have changed since release {earlier.id}, so the lab may "
                "not run on the release's own kit. Nothing was written. To take the kit as it is now, which may "
                f"move marks, add --mend. For a new class, first run {typed('deal --again')}."
            )
    if changed:
        print("The kit has changed since. The release keeps its own code and cases; --mend would take the kit's.")
    return {name: content for name, content in kit.items() if name not in new} | old


def _code_and_data(files: Files) -> Files:
    made_anew = ("data/results/", "data/releases/")
    return {name: files[name] for name in files if name.startswith(CODE) and not name.startswith(made_anew)}


def _bare_cells(scheme: Scheme) -> set[str]:
    cells = scheme.code + scheme.solved
    return {bare_code(cell.partition("\n")[2] if cell.startswith("%%") else cell) for cell in cells}


def _facts(labs: list[Lab], settings: Settings, secret: str, earlier: Release | None, mend: bool) -> dict[str, Any]:
    followed = {"title": settings.title, "late_penalty": settings.late_penalty, "missing": settings.missing}
    followed["quiz_points"] = settings.quiz_points or None
    followed["deadline"] = settings.due.isoformat() if settings.due else None
    versions = {name: version(name) for name in LIBRARIES}
    return {
        "format": FORMAT,
        "id": labs[0].release,
        "revision": earlier.facts["revision"] + 1 if earlier else 1,
        "made": datetime.now(UTC).isoformat(),
        "secret": secret,
        "labs": [lab.name for lab in labs],
        "settings": followed,
        "libraries": earlier.facts["libraries"] if earlier and not mend else versions,
    }


def _say_what_changed(earlier: Release, release: Release) -> None:
    print(f"This renews release {release.id}: every student keeps their case, and earlier notebooks grade with it.")
    before, now = earlier.facts["settings"], release.facts["settings"]
    changed = [key for key in ("late_penalty", "missing", "quiz_points") if before.get(key) != now[key]]
    for old, new in zip(earlier.schemes, release.schemes, strict=True):
        changed += [f"the points of {name}" for name in new.parts if new.parts[name] != old.parts[name]]
        changed += [f"the hidden cases of {name}" for name in new.cases if new.cases[name] != old.cases[name]]
    if _code_and_data(earlier.files) != _code_and_data(release.files):
        changed.append("the kit's code")
    if changed:
        print(f"It changes {', '.join(changed)}. The next `grade` names each student whose score moves.")
