"""A plain folder. A student is a file's stem, or a subfolder's name, unless that plainly names something else."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePosixPath

from biasgrade.lab.master import all_labs
from biasgrade.receiving.names import without_lab, words
from biasgrade.receiving.uploads import File, Submission
from biaslab.errors import LabError

WORK = (".ipynb", ".zip")
# What people call their work, and the folders that they sort it into.
NOT_NAMES = """
    lab part hw homework assignment exercise notebook solution answer submission submitted work report note kit untitled
    final draft copy of my mine v version old new backup scratch test main start here data readme completed done and the
    late on time ontime resubmission resubmit resubmitted extension regrade extra email emailed class primer
"""
SECTION = r"(?:section|batch|week)[\W_]*[^\W_]{1,3}"
FEW = 3  # names that share their start. More than that are a pattern, as student_1 and student_2 are


@dataclass(frozen=True)
class Expected:
    """Where it is `settled`, or for a student who is `known` already, a doubt is a note and no stop."""

    known: Collection[str]
    labs: int  # so many notebooks in one student's folder are no surprise
    settled: bool


def owners(files: list[File], source: str, is_zip: bool, expected: Expected) -> list[Submission]:
    """One for each file."""
    tops, known = _by_top(files), expected.known
    notes = []
    if is_zip and len(tops) == 1 and (top := min(tops)) not in known and len(_others_in(top, files)) > 1:
        files = [_inside(file) for file in files]
        notes.append(f"{top}/ was taken for the class's folder, and not for one student's.")
    found = list(_sorted_out(files, expected))
    notebooks = [one.student for one in found if one.files[0].path.suffix == ".ipynb"]
    if len(set(notebooks)) > 1 and not any(map(without_lab, notebooks)) and not set(notebooks) & set(known):
        note = f"Its notebooks are named for labs, so all of it was taken for one student, {source}."
        return [Submission(source, files=[file], notes=[note]) for file in files]
    _join_parts(found)
    for one in found[:1]:
        one.notes += notes + _alike({one.student for one in found}) + _nameless(found)
    return found


def _sorted_out(files: list[File], expected: Expected) -> Iterator[Submission]:
    tops = _by_top(files)
    loose = {_person(_student(file)) for file in files if len(file.path.parts) == 1 and file.path.suffix in WORK}
    everyone = {_person(_student(file)) for file in files}
    section_of: dict[str, str] = {}
    for top, own in tops.items():
        inside = [_inside(file) for file in own if len(file.path.parts) > 1]
        is_section = re.fullmatch(SECTION, top, re.IGNORECASE)
        others = _others_in(top, own)
        if (is_section or not _person(top)) and top not in expected.known and _names_people(inside):
            for one in _sorted_out(inside, expected):
                one.late |= "late" in words(top)
                one.notes.append(f"{top}/ was taken for a folder of several students' work, and not for a student.")
                if is_section and (first := section_of.setdefault(one.student, top)) != top:
                    one.notes.append(f"{one.student} is in {first}/ and {top}/, and was taken for one student.")
                yield one
            continue
        notes = []
        is_doubtful = len(others) > expected.labs or (others and (loose or others.keys() & everyone))
        if is_doubtful or len(others) > 1:
            doubt = f"{top}/ holds {', '.join(list(others.values())[:FEW])}"
            if is_doubtful and not (expected.settled or top in expected.known):
                raise LabError(
                    f"Is {top} a student? {doubt}, which may be other students' work. If it is theirs, move it up "
                    f"beside the others. If each subfolder is one student's, add --from folder."
                )
            notes.append(f"{doubt}. All of it was taken for one student, {top}.")
        yield from (Submission(_student(file), files=[file], notes=list(notes)) for file in own)


def _names_people(files: list[File]) -> bool:
    return any(_person(_student(file)) for file in files if file.path.suffix in (*WORK, ".pdf"))


def _others_in(top: str, files: list[File]) -> dict[tuple[str, ...], str]:
    """The names in a folder's work that may be people's, and are not its own. Each has a file that bears it."""
    found = {}
    for file in files:
        if len(file.path.parts) > 1 and file.path.suffix in WORK:
            names = [*file.path.parts[1:-1], file.path.stem]
            name = next(filter(None, map(_person, names)), ())
            if name and not set(name) & set(_person(top)):
                found[name] = str(_inside(file).path)
    return found


def _join_parts(found: list[Submission]) -> None:
    """Once one student has a file for each lab, the lab is no part of anyone's name."""
    names = defaultdict(set)
    for one in found:
        names[(without_lab(one.student) or one.student).casefold()].add(one.student)
    if any(len({name.casefold() for name in own}) > 1 for own in names.values()):
        for one in found:
            own = names[(without_lab(one.student) or one.student).casefold()]
            if any(without_lab(name) not in ("", name) for name in own):
                one.student = without_lab(min(own))
                one.notes.append("Files whose names differ only in the lab were taken for one student's.")


def _alike(students: set[str]) -> list[str]:
    """As ada and Ada are, ada_ner and jobs_ada, or ada1 and ada2."""
    same, near = defaultdict(set), defaultdict(set)
    for student in students:
        same[_person(student)].add(student)
        name = _not_a_name().sub(" ", student).casefold()
        parts = re.findall(r"[^\W_]+", name)
        unnumbered = re.sub(r"(?<!\d)0?\d(?!\d)|[\W_]", "", name)
        for key in ("".join(parts), "".join(parts[:-1]), unnumbered):
            near[key].add(student)
    groups = [group for name, group in same.items() if name]
    groups += [group for name, group in near.items() if name and len(group) <= FEW]
    alike = sorted({", ".join(sorted(group)) for group in groups if len(group) > 1})
    advice = "If they are one, put the files in a folder of that student's name, and grade into a new --out folder."
    return [f"These were taken for different students: {'; '.join(alike)}. {advice}"] if alike else []


def _nameless(found: list[Submission]) -> list[str]:
    """As late.zip is, which may hold several students' work. One notebook alone can be called anything."""
    if len(found) == 1 and found[0].files[0].path.suffix != ".zip":
        return []
    names = sorted({one.student for one in found if not _person(one.student)})
    advice = "If one holds the work of several, unzip it, and grade into a new --out folder."
    return [f"These name nobody, and were taken for a student each: {', '.join(names)}. {advice}"] if names else []


def _person(name: str) -> tuple[str, ...]:
    """The words of a name that could be a person's."""
    return words(_not_a_name().sub(" ", name))


@cache
def _not_a_name() -> re.Pattern[str]:
    known = {*NOT_NAMES.split(), *(word for lab in all_labs() for word in lab.name.split("_")[1:])}
    word = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    return re.compile(rf"(?i)(?:(?<!\d)0\d_)?(?<![^\W\d_])(?:{word})s?(?![^\W\d_])(?:[\W_]*\d\d?(?!\d))?|\(\d\)")


def _student(file: File) -> str:
    is_folder = len(file.path.parts) > 1 or (file.open is None and file.path.suffix != ".ipynb")
    return file.path.parts[0] if is_folder else file.path.stem.removesuffix(".ipynb")


def _by_top(files: list[File]) -> dict[str, list[File]]:
    tops = defaultdict(list)
    for file in files:
        tops[file.path.parts[0]].append(file)
    return tops


def _inside(file: File) -> File:
    return replace(file, path=PurePosixPath(*file.path.parts[1:]))
