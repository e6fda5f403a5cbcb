"""The command that makes an assignment, and how the others find one."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib

from biasgrade.folder.files import require_zip_name
from biasgrade.lab import settings
from biasgrade.lab.master import find_labs
from biasgrade.lab.release import FOLDER, Release, own_releases
from biasgrade.lab.scheme import Scheme
from biasgrade.publishing.browser import lite, pyodide
from biasgrade.publishing.release import Halves, make_release
from biasgrade.publishing.students_half import write_students_zip
from biaslab.errors import LabError, typed
from biaslab.files.whole import write_whole


def release(
    labs: Sequence[str],
    out: Path | None,
    given: Path | None = None,
    mend: bool = False,
    site: Path | None = None,
    pyodide_folder: Path | None = None,
) -> list[str]:
    """Return what to tell the user."""
    if not (out or site):
        raise LabError("Say where the students' half goes: --out FILE.zip, --site DIR, or both.")
    if pyodide_folder and not site:
        raise LabError("--pyodide is for a site. Add --site DIR.")
    if out:
        require_zip_name(out)
    if site:
        lite.require_jupyterlite()
        lite.require_course_folder(site)
        if FOLDER.resolve().is_relative_to(site.resolve()):
            raise LabError(
                f"{site} would also hold {FOLDER}/, which students must not get. Give --site another folder."
            )
    bundled = pyodide.needed_from(pyodide_folder) if pyodide_folder else {}
    file = settings.settings_file(given)
    halves = _make(labs, file, mend)
    points = sum(scheme.points for scheme in halves.private.schemes)
    told = list(halves.told)
    if out:
        write_students_zip(out, halves.students)
        told.append(f"Wrote {out} ({out.stat().st_size / 1e6:.0f} MB), for the students: {points:g} points.")
    if site:
        chosen, as_set = settings.read_settings(file, find_labs(labs))
        lite.write_course_site(site, halves.students, as_set, chosen, bundled)
        told.append(f"Wrote {site}, for the students: {points:g} points. Put that folder on any https host.")
        told.append("Write later releases into the same folder, so that notebooks which are begun go on working.")
    if file is None:
        write_whole(settings.FILE, settings.example(find_labs(labs)))
        told.append(f"To set a deadline, the parts or their points, edit {settings.FILE}, and run this again.")
    return [*told, _keep_it(halves.private)]


def release_for(labs: Sequence[str], given: Path | None) -> tuple[Release, list[Scheme]]:
    """The newest release that has these labs, and their schemes. With none, one is made."""
    found = next((one for one in reversed(own_releases(given)) if one.has_labs(labs)), None)
    if found:
        print(f"This is for release {found.id}, from {found.file}.")
    elif given:
        raise LabError(f"{given} holds no release of {', '.join(labs)}. Check the labs and --release.")
    else:
        found = _make(labs, settings.settings_file(None)).private
        command = " ".join(["release", *labs, "--out bias-lab.zip"])
        print(f"{_keep_it(found)}\nThe students need its other half, from {typed(command)}.")
    return found, found.schemes_of(labs)


def _make(labs: Sequence[str], file: Path | None, mend: bool = False) -> Halves:
    chosen, as_set = settings.read_settings(file, find_labs(labs))
    matplotlib.use("agg")  # the hidden cases are tried on plots too
    print(f"Making the release{f', by {file}' if file else ''}. This takes up to a minute.", flush=True)
    return make_release(as_set, chosen, mend)


def _keep_it(release: Release) -> str:
    assert release.file
    return f"Keep {FOLDER / release.file.name}, and keep it from the students: grading needs it."
