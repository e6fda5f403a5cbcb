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
from biasgrade.publishing.release import make_release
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
    chosen, as_set = settings.read_settings(file, find_labs(labs))
    matplotlib.use("agg")  # the hidden cases are tried on plots too
    print(f"Making the release{f', by {file}' if file else ''}. This takes up to a minute.", flush=True)
    students, private = make_release(as_set, chosen, mend)
    points = sum(scheme.points for scheme in private.schemes)
    told = []
    if out:
        write_students_zip(out, students)
        told.append(f"Wrote {out} ({out.stat().st_size / 1e6:.0f} MB), for the students: {points:g} points.")
    if site:
        lite.write_course_site(site, students, as_set, chosen, bundled)
        told.append(f"Wrote {site}, for the students: {points:g} points. Put that folder on any https host.")
        told.append("Write later releases into the same folder, so that notebooks which are begun go on working.")
    if file is None:
        write_whole(settings.FILE, settings.example(find_labs(labs)))
        told.append(f"To set a deadline, the parts or their points, edit {settings.FILE}, and run this again.")
    assert private.file
    return [*told, f"Keep {FOLDER / private.file.name}, and keep it from the students: grading needs it."]


def release_for(labs: Sequence[str], given: Path | None) -> tuple[Release, list[Scheme]]:
    """The newest release that has these labs, and their schemes. With none, one is made."""
    found = next((one for one in reversed(own_releases(given)) if one.has_labs(labs)), None)
    if not found and given:
        raise LabError(f"{given} holds no release of {', '.join(labs)}. Check the labs and --release.")
    if not found:
        chosen, as_set = settings.read_settings(settings.settings_file(None), find_labs(labs))
        matplotlib.use("agg")
        found = make_release(as_set, chosen, mend=False)[1]
        command = typed(" ".join(["release", *labs, "--out bias-lab.zip"]))
        print(f"Made a release. Keep {FOLDER}/ from the students, who need its other half: {command}.")
    print(f"This is for release {found.id}, from {found.file}.")
    return found, found.schemes_of(labs)
