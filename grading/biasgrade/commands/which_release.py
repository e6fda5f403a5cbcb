"""Find the release that a class is graded by."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from biasgrade.folder.graded import RELEASE_COPY
from biasgrade.folder.stored import assignment_held
from biasgrade.lab.master import find_labs
from biasgrade.lab.release import FOLDER, SUFFIX, Release, open_release, own_releases, public_release
from biasgrade.receiving.recognise import Contents
from biasgrade.receiving.uploads import Submission
from biasgrade.receiving.which_lab import EARLIER_KIT, labs_named, releases_named
from biaslab.errors import LabError
from biaslab.kernel import PUBLIC

ENOUGH = 40  # hand-ins that name a release, to tell the class's by
FINISH_IT = (
    "Finish that assignment with the commit that made its release: c36a048, which also grades af1081c's, or your "
    "private copy's. In a second clone, run `git checkout c36a048`, and grade there. Nothing was changed."
)


def release_of_folder(folder: Path, given: Path | None = None) -> Release:
    """The newest of the folder's own copy, and those in releases/ or at `given`."""
    held = assignment_held(folder)
    assert held
    own_id, labs = held
    if own_id == EARLIER_KIT:
        raise LabError(
            f"{folder} was graded by an earlier Bias Lab. This one can refresh, merge and export it, but not grade "
            f"into it. {FINISH_IT}"
        )
    found = [release for release in own_releases(given) if release.id == own_id]
    if given and not found:
        raise LabError(f"{folder} is for release {own_id}, which {given} is not. Give each its own --out folder.")
    if own_id == PUBLIC:
        return public_release(find_labs(labs))
    if (folder / RELEASE_COPY).exists():
        try:
            found.insert(0, open_release(folder / RELEASE_COPY))
        except LabError:
            if not found:
                raise
    if not found:
        raise _missing(own_id, given)
    return max(reversed(found), key=lambda release: release.facts["made"])


def release_of_download(download: list[Submission], wanted: Sequence[str], given: Path | None) -> Release:
    """The one that most hand-ins name. The repository's labs serve only where there is no release at all."""
    releases = own_releases(given)
    if given and not given.is_dir():
        return releases[0]
    votes, labs = _votes(download)
    found = {release.id: release for release in releases}
    usual = max(votes, key=lambda own_id: (votes[own_id], own_id in found), default=PUBLIC)
    if usual == EARLIER_KIT:
        raise LabError(f"These notebooks were released by an earlier Bias Lab, and name no release. {FINISH_IT}")
    if usual != PUBLIC:
        if usual not in found:
            raise _missing(usual, given)
        return found[usual]
    if fitting := [release for release in reversed(releases) if release.has_labs(wanted or labs)]:
        return max(fitting, key=lambda release: votes[release.id])
    if not (wanted or labs):
        raise LabError("No hand-in says which lab it is. Name the labs before the submissions, as in `grade 1 2`.")
    return public_release(find_labs(wanted or labs))


def _votes(download: list[Submission]) -> tuple[Counter[str], list[str]]:
    """How many hand-ins name each release, and the labs that they name."""
    votes, labs = Counter[str](), set[str]()
    for submission in download:
        notebooks = [notebook for _, notebook in Contents(submission.files).notebooks]
        votes.update({own_id for notebook in notebooks for own_id in releases_named(notebook)[:1]})
        labs.update(lab for notebook in notebooks for lab in labs_named(notebook))
        if votes.total() >= ENOUGH:
            break
    return votes, sorted(labs)


def _missing(own_id: str, given: Path | None) -> LabError:
    return LabError(
        f"These hand-ins are of release {own_id}, and its private half is not in {(given or FOLDER).resolve()}. Look "
        f"for {own_id}{SUFFIX} in {FOLDER}/, in the folder where `release` was run, or for {RELEASE_COPY} in a graded "
        "folder of this class. Copy it here, or name it with --release. Nothing was graded."
    )
