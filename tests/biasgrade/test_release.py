"""An assignment from a clone to an upload, and what may happen to the kit on the way."""

import os
import re
import shutil
import subprocess
import zipfile

import nbformat
import pytest
from support import (
    KIT,
    LAB1,
    LAB2,
    SEALED,
    SMALL,
    WRONG,
    HandIn,
    audited,
    built_small_kit,
    command,
    edit,
    fill,
    grades,
    options_for,
    printed,
    read_csv,
    readable,
    run_cells,
    secrets,
    small_release,
    squeezed,
    text_of,
    write_files,
    zipped,
)

from biasgrade.commands.grade import grade
from biasgrade.lab.course import write_course
from biasgrade.lab.release import FORMAT, open_release, own_releases
from biasgrade.lab.scheme import public_scheme
from biasgrade.lab.settings import read_settings
from biaslab import LabError
from biaslab.notebook.sealed import OPEN_CASES


class Clone:
    def __init__(self, folder):
        self.folder, self.options = folder, options_for(folder)

    def run(self, *args, ok=True):
        return command("biasgrade.cli", *args, ok=ok, **self.options)

    def release(self, *args):
        self.told = self.run("release", *args, "--out", "bias-lab.zip")
        release = own_releases(self.folder / "releases")[-1]
        assert release.schemes  # read now, before it is renewed
        return release


@pytest.fixture
def clone(tmp_path):
    return Clone(shutil.copytree(built_small_kit(), tmp_path / "kit"))


def scores(folder):
    return {student: row["auto_score"] for student, row in grades(folder).items()}


@pytest.fixture(scope="module")
def homework(tmp_path_factory):
    """A fresh clone of the real kit, and its release of the cores of labs 1 and 2."""

    def git(*args):
        return subprocess.check_output(["git", *args], cwd=kit, text=True)

    kit = tmp_path_factory.mktemp("clone")
    tracked = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=KIT, text=True)
    write_files(kit, {name: (KIT / name).read_bytes() for name in tracked.splitlines() if (KIT / name).is_file()})
    git("init", "--quiet")
    before, clone = git("status", "--porcelain", "--untracked-files"), Clone(kit)

    settings = 'title = "Homework 1"\nparts = "core"\nlate_penalty = 10\nmissing = "zero"\n'
    # One deal, since near a line the solution's audit may differ from the key's first finding, which ada types in.
    write_files(kit, {"assignment.toml": settings, "releases/secret.txt": "0" * 64})
    release = clone.release("1", "2")
    assert "Keep releases/" in clone.told and git("status", "--porcelain", "--untracked-files") == before
    return clone, release


def test_no_solution_rubric_hidden_test_or_truth_reaches_students(homework, tmp_path):
    clone, release = homework
    with zipfile.ZipFile(clone.folder / "bias-lab.zip") as archive:
        assert not [name for name in archive.namelist() if re.search("solutions|grading|biasgrade|tests", name)]
        public = squeezed("".join(readable({name: archive.read(name) for name in archive.namelist()})))
    assert release.facts["secret"] not in public
    write_course(tmp_path, release, release.schemes)
    _, labs = read_settings(clone.folder / "assignment.toml", [LAB1, LAB2])
    for lab, scheme in zip(labs, release.schemes, strict=True):
        private = squeezed((tmp_path / "source" / lab.name / f"{lab.name}.ipynb").read_text(encoding="utf-8"))
        for secret in map(squeezed, secrets(lab, scheme)):
            assert secret in private  # so the search can find it
            assert secret not in public
        assert all(cases != public_scheme(lab).cases[name] for name, cases in scheme.cases.items())
        truths = [squeezed(truth.explanation[:70]) for truth in scheme.key.truths[OPEN_CASES::50]]
        key = squeezed((tmp_path / "keys" / f"{lab.name}.csv").read_text(encoding="utf-8"))
        # The audit's hidden cases are another draw from the same dealer, so their truths open in the same words.
        outside_the_audit = public + private.replace(squeezed(scheme.cases["audit"]), "")
        assert all(truth in key and truth not in outside_the_audit for truth in truths)
        assert scheme.key.deal != public_scheme(lab).key.deal


def test_the_homework_from_a_fresh_clone_to_an_upload_while_the_labs_change(homework, tmp_path):
    clone, release = homework
    kit = clone.folder

    # A student works on the zip alone.
    zipfile.ZipFile(kit / "bias-lab.zip").extractall(tmp_path)
    alone = os.environ | {"PYTHONPATH": str(tmp_path / "bias-lab/helpers")}
    files = {}
    for lab in (LAB1, LAB2):
        notebook = audited("ada", release, lab.name).notebook
        notebook.cells = [cell for cell in notebook.cells if not cell.source.startswith("%%needs model")]
        nbformat.write(notebook, tmp_path / "mine.ipynb")
        said = "\n".join(map(printed, run_cells(notebook, tmp_path, env=alone).cells))
        assert "Nothing is missing" in said
        assert not any(sign in said for sign in ("Waiting for", "SAVED RESULT", "could not finish"))
        files[f"ada_1_90{lab.number}_{lab.name}.ipynb"] = nbformat.writes(notebook)
    files["bo_2_903_lab.ipynb"] = audited("bo", release, LAB1.name).set("type2_error-code", WRONG)
    files["cy_3_904_lab.ipynb"] = LAB1.path.with_suffix(".ipynb").read_bytes()
    write_files(tmp_path / "in", files)

    # Then the kit moves on.
    for file in [*kit.rglob(f"{LAB2.name}.*"), kit / "data/job_replies.jsonl"]:
        file.unlink()
    edit(kit / "solutions" / LAB1.path.name, "type2_error", "second_error")
    edit(kit / "helpers/biaslab/checks/compare.py", "TOLERANCE = 1e-6", "TOLERANCE = 1")
    edit(kit / "grading/biasgrade/running/autograde.py", "points * trial.share", "0")

    clone.run("grade", tmp_path / "in", "--out", "graded")
    ada, bo, cy = grades(kit / "graded").values()
    assert (ada["auto_score"], ada["flags"]) == (ada["auto_max"], "") and bo["lab1_type2_error"] == "0"
    assert cy["auto_score"] == "" and "from the public repository" in cy["status"]

    write_files(kit, {"graded/adjustments.csv": "student,days_late\nada_1,1\n"})
    clone.run("sheets", "graded")
    for scheme in release.schemes:
        for name, question in scheme.questions.items():
            marks = dict.fromkeys(["ada_1", "bo_2"], f"{question.points:g}")
            fill(kit / f"graded/sheets/lab{scheme.number}_{name}.xlsx", marks)
    clone.run("merge", "graded")
    write_files(kit, {"gradebook.csv": "Student,ID,SIS Login ID,Homework 1 (7)\nAda,1,ada,\nBo,2,bo,\nCy,3,cy,\n"})
    clone.run("export", "graded", "--to", "canvas", "--roster", "gradebook.csv", "--out", "upload.csv")
    first, second = (scheme.points for scheme in release.schemes)
    uploaded = {row[1]: float(row[-1]) for row in read_csv(kit / "upload.csv")[1:] if row[1]}
    assert uploaded == pytest.approx({"1": 0.9 * (first + second), "2": first - 5})
    assert "Homework 1" in text_of(kit / "graded/feedback/ada_1.html")


def test_two_instructors_and_two_terms_have_different_truths_and_do_not_mix(clone):
    first = clone.release("2")
    assert "For a new term" in clone.run("deal") and clone.release("2").id == first.id
    clone.run("deal", "--again")
    second = clone.release("2")
    schemes = [release.schemes_of([SEALED])[0] for release in (first, second, small_release())]
    assert len({first.id, second.id, small_release().id}) == len({scheme.cases["rate"] for scheme in schemes}) == 3
    ours, theirs = (scheme.key.truths for scheme in schemes[:2])
    assert ours[:OPEN_CASES] == theirs[:OPEN_CASES] and sum(a == b for a, b in zip(ours, theirs, strict=True)) < 150

    files = {f"{name}.ipynb": audited(name, first) for name in ("ada", "bo")}
    files["new.ipynb"] = audited("new", second)
    files["public.ipynb"] = (clone.folder / f"notebooks/{SEALED}.ipynb").read_bytes()
    files["bare.ipynb"] = audited("bare", first).delete("setup").without_metadata().text.replace(first.id, "")
    clone.run("grade", "2", write_files(clone.folder / "in", files), "--out", "graded")
    rows = grades(clone.folder / "graded")
    assert scores(clone.folder / "graded") == {"ada": "70", "bare": "70", "bo": "70", "new": "", "public": ""}
    assert f"release {second.id}, from another assignment or term" in rows["new"]["status"]
    assert "public repository" in rows["public"]["status"] and "names no release" in rows["bare"]["flags"]


def test_releasing_again_keeps_the_cases_and_the_marks_and_mending_names_who_moved(clone):
    first = clone.release()
    (clone.folder / "releases/secret.txt").unlink()
    edit(clone.folder / f"solutions/{SMALL}.py", "Each takes a few sentences.", "Be brief, and quote your numbers.")
    edit(clone.folder / f"grading/labs/sealed/{SEALED}.py", "uniform(0.1, 0.8)", "uniform(0.2, 0.7)")
    edit(clone.folder / f"grading/labs/{SMALL}.py", "(False, True) * 9", "(False,) * 9")
    edit(clone.folder / "helpers/biaslab/checks/compare.py", "TOLERANCE = 1e-6", "TOLERANCE = 1e-7")
    second = clone.release()
    assert second.id == first.id and "keeps their case" in clone.told and "--mend" in clone.told
    assert second.code_digest == first.code_digest
    assert all(new.scores_like(old) for old, new in zip(first.schemes, second.schemes, strict=True))

    unweighted = "def type3_error(tags, counts=None):\n    return tags.count('O') / len(tags)"
    files = {"ada/1.ipynb": HandIn(release=first), "ada/2.ipynb": audited("ada", first)}
    files["bo/1.ipynb"] = HandIn(release=second).set("type3_error-code", unweighted)
    files["bo/2.ipynb"] = audited("bo", second)
    assert "Be brief" in files["bo/1.ipynb"].text and "Be brief" not in files["ada/1.ipynb"].text
    clone.run("grade", write_files(clone.folder / "in", files), "--out", "graded")
    rows = grades(clone.folder / "graded").values()
    assert [(row["auto_score"], row["flags"]) for row in rows] == [("135", ""), ("130", "")]

    mended = clone.release("--mend")
    assert "the hidden cases of type1_error" in clone.told and mended.schemes[1].key == first.schemes[1].key
    told = clone.run("grade", "in", "--out", "graded")
    assert "bo's score moved from 60 to 65: lab1_type3_error from 5 to 10." in told and "ada's" not in told
    assert read_csv(clone.folder / "graded/changes.csv")[-1][1:] == ["bo", "lab1_type3_error", "5", "10", "regrade"]


def test_other_parts_are_another_assignment_and_other_points_are_not(clone):
    first = clone.release("1")
    edit(clone.folder / "assignment.toml", "# mitigation = 7", "mitigation = 10")
    assert clone.release("1").id == first.id and "It changes the points of mitigation" in clone.told
    edit(clone.folder / "assignment.toml", "mitigation = 10", "")
    edit(clone.folder / "assignment.toml", "# leave_out", "leave_out")
    assert "none to mend" in clone.run("release", "1", "--mend", "--out", "x.zip", ok=False)
    assert clone.release("1").id != first.id and "another assignment" in clone.told


def test_a_lab_whose_code_has_changed_with_the_kit_is_not_renewed_in_silence(clone):
    before = clone.release("1").file.read_bytes()
    edit(clone.folder / "helpers/biaslab/checks/compare.py", "TOLERANCE = 1e-6", "TOLERANCE = 1e-7")
    edit(clone.folder / f"solutions/{SMALL}.py", "import pandas as pd", "import pandas as pd\nimport math")
    assert "add --mend" in clone.run("release", "1", "--out", "x.zip", ok=False)
    assert next(clone.folder.glob("releases/*.release")).read_bytes() == before


def test_the_private_half_is_found_kept_or_asked_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    release, submissions = small_release(), write_files(tmp_path / "in", {"ada.ipynb": HandIn()})
    with pytest.raises(LabError, match=rf"Look for {release.id}\.release in releases/"):
        grade(["1"], submissions, tmp_path / "graded")
    assert not (tmp_path / "graded").exists()
    write_files(tmp_path, {"releases/renamed (1).zip": release.file.read_bytes(), "releases/notes.txt": "x"})
    grade(["1"], submissions, tmp_path / "graded")
    shutil.rmtree(tmp_path / "releases")
    grade([], write_files(tmp_path / "late", {"bo.ipynb": HandIn()}), tmp_path / "graded")
    assert scores(tmp_path / "graded") == {"ada": "65", "bo": "65"}
    with pytest.raises(LabError, match="its own --out"):
        grade(["2"], submissions, tmp_path / "graded")


def test_what_is_no_private_half_is_named(tmp_path):
    files = {"cut": small_release().file.read_bytes()[:999], "students": zipped({"run.py": ""})}
    write_files(tmp_path, files | {"newer": zipped({"release.json": f'{{"format": {FORMAT + 1}}}'})})
    for name, says in {"cut": "damaged", "students": "private half", "newer": "newer Bias", "none": "exist"}.items():
        with pytest.raises(LabError, match=says):
            open_release(tmp_path / name)


def test_messages_give_the_command_as_it_was_typed(clone):
    clone.options["env"]["BIASLAB_COMMAND"] = "py run.py"
    edit(clone.folder / f"solutions/{SMALL}.py", "a few sentences", "some sentences")
    assert "Run `py run.py build`" in clone.run("build", "--check", ok=False)


def test_a_course_with_no_release_makes_the_one_that_the_students_then_get(clone):
    assert "Made a release" in clone.run("course", "course", "1")
    (made,) = own_releases(clone.folder / "releases")
    assert clone.release("1").id == made.id
