"""A release's private half: one zip file, with all that grading needs. Its own code scores the hand-ins.

| in it | is |
|---|---|
| `release.json` | `Release.facts` |
| `schemes/`, `course/` | each lab's marking scheme, and its source notebook for plain nbgrader |
| `helpers/`, `grading/`, `data/` and the rest | a copy of the kit, as far as these labs need it |
"""

import hashlib
import json
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from biasgrade.lab.master import Lab, lab_named
from biasgrade.lab.scheme import Scheme, public_scheme, read_scheme
from biaslab.errors import LabError
from biaslab.kernel import PUBLIC

FORMAT = 1
FOLDER = Path("releases")
SUFFIX = ".release"  # not .zip, so that it is not handed to students by mistake
FACTS = "release.json"
CODE = ("helpers/", "grading/", "data/")
# All of biasgrade that scores a hand-in. Students' code can read it, and the rest holds answers, as in the demo.
GRADER = tuple(
    f"grading/biasgrade/{name}"
    for name in ("__init__.py", "lab/", "folder/", "running/", "receiving/", "scoring/", "publishing/gradescope.py")
)


@dataclass(frozen=True, eq=False)
class Release:
    """With no file, it is the repository's own labs, as they are now."""

    facts: dict[str, Any]  # format, id, revision, made, secret, labs, settings, libraries
    file: Path | None = None
    labs: list[Lab] = field(default_factory=list)

    @property
    def id(self) -> str:
        return str(self.facts["id"])

    @cached_property
    def schemes(self) -> list[Scheme]:
        if self.file is None:
            return [public_scheme(lab) for lab in self.labs]
        return [read_scheme(self.files[f"schemes/{lab}.json"]) for lab in self.facts["labs"]]

    def has_labs(self, wanted: Sequence[str]) -> bool:
        try:
            return all(lab_named(word, self.facts["labs"]) for word in wanted)
        except LabError:
            return False

    def schemes_of(self, wanted: Sequence[str]) -> list[Scheme]:
        """Of the labs with these numbers or names, or of all."""
        names = [lab_named(word, self.facts["labs"]) for word in wanted]
        return [scheme for scheme in self.schemes if scheme.name in names or not wanted]

    def scheme_text(self, lab: str) -> str:
        """As the release's own code reads it."""
        return self.files[f"schemes/{lab}.json"].decode("utf-8") if self.file else self.schemes_of([lab])[0].to_json()

    @cached_property
    def files(self) -> dict[str, bytes]:
        assert self.file
        try:
            with zipfile.ZipFile(self.file) as archive:
                return {name: archive.read(name) for name in archive.namelist()}
        except Exception:  # each way of compressing has errors of its own
            raise LabError(f"{self.file} is damaged. Put back a whole copy of it.") from None

    @cached_property
    def code_digest(self) -> str:
        """Of all that a score rests on, beside the scheme."""
        code = [name for name in sorted(self.files) if name.startswith(CODE)]
        return hashlib.sha256(b"".join(self.files[name] for name in code)).hexdigest()


def public_release(labs: Iterable[Lab]) -> Release:
    in_order = sorted(set(labs), key=lambda lab: lab.name)
    return Release({"id": PUBLIC, "labs": [lab.name for lab in in_order], "settings": {}}, labs=in_order)


def open_release(file: Path) -> Release:
    if not file.exists():
        raise LabError(f"{file} does not exist. Give the file that `release` wrote to {FOLDER}/.")
    if not (release := _release_in(file)):
        raise LabError(
            f"{file} is damaged, or is not a release's private half. That ends in {SUFFIX}, and is in {FOLDER}/ where "
            "the release was made."
        )
    return release


def own_releases(given: Path | None = None) -> list[Release]:
    """The file that --release names, or those under any name in its folder, or else in releases/. The newest last."""
    if given and not given.is_dir():
        return [open_release(given)]
    found = map(_release_in, filter(Path.is_file, (given or FOLDER).glob("*")))
    return sorted(filter(None, found), key=lambda release: release.facts["made"])


def _release_in(file: Path) -> Release | None:
    try:
        with zipfile.ZipFile(file) as archive:
            facts = json.loads(archive.read(FACTS))
    except (zipfile.BadZipFile, KeyError, ValueError):
        return None
    if facts["format"] > FORMAT:
        raise LabError(f"{file} was written by a newer Bias Lab. Update the kit to open it.")
    return Release(facts, file.resolve())
