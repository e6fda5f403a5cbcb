import os
import re
import subprocess
import sysconfig
import venv
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.api import Gradebook
from support import (
    KIT,
    LAB1,
    LAB2,
    SMALL,
    WRONG,
    HandIn,
    blank,
    command,
    grade,
    grades,
    readable,
    secrets,
    small_release,
    small_scheme,
    squeezed,
    text_of,
    write_files,
    zipped,
)

from biasgrade.authoring.build import build
from biasgrade.lab.hidden import encoded_cases
from biasgrade.lab.master import Lab, all_labs, find_lab
from biasgrade.lab.notebooks import student_notebook
from biasgrade.lab.placeholders import fill_in
from biasgrade.lab.release import open_release
from biasgrade.lab.scheme import public_scheme
from biasgrade.lab.settings import Settings
from biasgrade.publishing.students_half import ROOT_FILES, students_files, write_students_zip
from biaslab import LabError


def test_the_built_notebooks_are_fresh():
    assert build(all_labs(), check=True) == []


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('core="', 'core="gone ', "refers to gone"),
        ("Exercises {numbers}", "Exercises 3 to 5", "'Exercises 3' is typed in"),
        ("{table of points}", "{number:gone}", "refers to gone"),
        ("# ## Sources", "<<<<<<< HEAD\n# a\n=======\n# b\n>>>>>>> main", r"line \d+: a merge conflict"),
        ("# ## Sources", "# a\n=======\n# b", r"line \d+: a merge conflict"),
        ('rubric="mitigation"', "", "rubric=NAME"),
        ("# BEGIN SOLUTION", "", "between"),
        ("# - 2 points:", "# - 3 points:", "its rubric gives out"),
    ],
)
def test_a_faulty_master_is_named(tmp_path, old, new, says):
    write_files(tmp_path, {LAB1.path.name: LAB1.path.read_text(encoding="utf-8").replace(old, new)})
    with pytest.raises(LabError, match=says):
        Lab(tmp_path / LAB1.path.name).cells  # noqa: B018


def headings(lab, kind):
    prose = "\n".join(cell.source for cell in lab.cells if cell.cell_type == "markdown")
    return re.findall(rf"^#+ {kind}s? (\d+(?: (?:to|and) \d+)?)", prose, re.M)


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
@pytest.mark.parametrize("kind", ["Exercise", "Question"])
def test_headings_count_up_from_one(lab, kind):
    ends = [list(map(int, re.findall(r"\d+", heading))) for heading in headings(lab, kind)]
    numbers = [number for pair in ends for number in range(pair[0], pair[-1] + 1)]
    assert numbers == list(range(1, len(numbers) + 1)) != []


@pytest.mark.parametrize(("size", "heading"), [(1, "Exercise 2"), (2, "Exercises 2 and 3"), (3, "Exercises 2 to 4")])
def test_a_heading_over_several_exercises_numbers_each(size, heading):
    def exercise(name):
        return new_code_cell(metadata={"exercise": name, "points": 5})

    cells = [new_markdown_cell("### Exercise {number}"), exercise("first")]
    cells += [new_markdown_cell("### Exercises {numbers}"), *(exercise(f"one{number}") for number in range(size))]
    cells += [new_markdown_cell("### Exercise {number}"), exercise("last")]
    cells += [new_markdown_cell(f"{{number:one{size - 1}}}, {{number:last}}")]
    fill_in(cells, "a master")
    prose = [cell.source.lstrip("# ") for cell in cells if cell.source]
    assert prose == ["Exercise 1", heading, f"Exercise {size + 2}", f"{size + 1}, {size + 2}"]


def test_a_lab_by_number_or_name():
    assert {find_lab(word) for word in ("1", "01", "ner_gender_bias", "01_ner_gender_bias.ipynb")} == {LAB1}
    with pytest.raises(LabError, match="no lab '99'"):
        find_lab("99")


@pytest.fixture(scope="module")
def public_kit():
    """The students' half of every lab, with the repository's own deals."""
    return students_files(all_labs(), Settings())


def test_no_solution_rubric_or_hidden_case_is_among_the_students_files(public_kit):
    assert not [name for name in public_kit if re.search("solutions|grading|biasgrade|tests", name)]
    built = [file.read_text("utf-8") for file in KIT.glob("notebooks/*.ipynb")]
    public = squeezed("".join(readable(public_kit) + built))
    for lab in all_labs():
        assert [secret for secret in secrets(lab, public_scheme(lab)) if squeezed(secret) in public] == []
        assert not [name for name, cases in encoded_cases(lab.name).items() if squeezed(cases[:300]) in public]


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_the_teaching_notes_reach_their_page_and_no_notebook(lab, public_kit):
    wanted = ["What students should leave with", "A 90-minute path", "Where they get stuck", "Wrong answers to expect"]
    wanted += ["Discussion prompts", "Oral check"]
    assert [heading for heading in wanted if f"### {heading}" not in lab.notes] == []
    assert lab.notes in (KIT / "docs/teaching-notes.md").read_text(encoding="utf-8")
    texts = [*readable(public_kit), lab.path.with_suffix(".ipynb").read_text(encoding="utf-8")]
    assert not [text for text in texts if "Wrong answers to expect" in text or "If missed:" in text]


@pytest.mark.parametrize(
    ("lab", "data", "others"), [(LAB1, "names.zip", "job_|adult"), (LAB2, "job_replies", "names|ner_")]
)
def test_the_students_half_holds_only_what_its_labs_need(lab, data, others):
    files = students_files([lab], Settings())
    names, handout = "\n".join(name for name in files if not name.startswith("helpers/")), files["README.md"].decode()
    assert data in names and "cards/" in names and "00_primer" in names and "LICENSING.md" in names
    assert not re.search(f"{others}|compas|credit|swap|releases/", names)
    assert [name for name in files if re.search(r"0[1-9]_", name) and lab.name not in name] == []
    assert lab.title in handout and "AI tool" in handout and not re.search(r"__|[{}]", handout)
    assert ("may use the recording" in handout) == (lab is LAB2)


def test_the_install_cell_installs_the_release_where_the_kit_is_missing(tmp_path):
    """As on Colab: the libraries are there, torch among them, and biaslab is not."""
    venv.create(tmp_path / "colab")
    site = next((tmp_path / "colab").rglob("site-packages"))
    write_files(site, {"libraries.pth": sysconfig.get_path("purelib")})
    write_students_zip(release := tmp_path / "colab/kit.zip", students_files([LAB1], Settings()))
    # Unpacked, and zipped again by a Mac's Finder.
    with zipfile.ZipFile(release) as archive:
        files = {name.replace("bias-lab", "bias-lab 2", 1): archive.read(name) for name in archive.namelist()}
    forks = {re.sub(r"(.*)/", r"__MACOSX/\1/._", name): b"\0\5\26\7" for name in files}
    write_files(tmp_path, {"Bias Lab (1).zip": zipped(forks | files), "another.zip": zipped({"run.py": ""})})
    install, setup = [cell for cell in student_notebook(LAB1).cells if cell.cell_type == "code"][:2]
    assert install.metadata.jupyter.source_hidden and setup.source == LAB1.setup
    code = f"{install.source}\nfrom biaslab import data\nprint(data.__file__, len(data.places()))"
    python, environment = next((tmp_path / "colab").glob("*/python")), {**os.environ, "PYTHONPATH": ""}
    environment["PIP_NO_BUILD_ISOLATION"] = "0"  # which turns it off: hatchling is among the libraries
    environment["_PIP_USE_IMPORTLIB_METADATA"] = "0"  # or an older pip reads each library's metadata many times
    said = subprocess.check_output([python, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert said.splitlines()[-1].startswith(str(site))
    assert [path.name.split("-")[0] for path in site.glob("*.dist-info")] == ["biaslab"]


def test_the_wheel_holds_the_whole_kit_and_works_outside_the_checkout(tmp_path):
    command("pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, KIT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    (about,) = site.glob("*.dist-info")
    assert {path.name for path in site.iterdir()} == {"biaslab", "biasgrade", about.name}
    assert "License-Expression: MIT AND CC-BY-4.0" in (about / "METADATA").read_text(encoding="utf-8")
    assert (about / "licenses" / "LICENSE").is_file()
    wanted = [path for folder in ("data", "notebooks") for path in (KIT / folder).rglob("*.*")]
    wanted = [path.relative_to(KIT) for path in wanted if "checkpoints" not in str(path)]
    assert (site / "biasgrade/publishing/land_on_match.js").is_file()
    assert [path for path in (*wanted, *ROOT_FILES) if not (site / "biaslab/_kit" / path).is_file()] == []
    model_answer = LAB1.questions["mitigation"].answer[:40].encode()
    assert not [path for path in site.rglob("*.*") if path.is_file() and model_answer in path.read_bytes()]

    installed = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    on_a_hub = installed | {"env": installed["env"] | {"JUPYTERHUB_USER": "ada", "HOME": str(tmp_path / "ada")}}
    command("biaslab.cli", "start", "--no-open", **on_a_hub)
    assert "is shared" in command("biaslab.cli", "start", "--no-open", "--solutions", ok=False, **on_a_hub)
    assert "is shared" in command("biasgrade.cli", "solve", ok=False, **on_a_hub)
    command("biaslab.cli", "start", "--no-open", "--solutions", **installed)
    assert model_answer in (tmp_path / "my_work" / "solutions" / f"{LAB1.name}.ipynb").read_bytes()
    assert "Change labs in a git clone" in command("biasgrade.cli", "new", "pay_gap", ok=False, **installed)

    assert "Running" not in command("biasgrade.cli", "release", "7", "--out", "seven.zip", **installed)
    release = open_release(next(tmp_path.glob("releases/*.release")))
    write_files(tmp_path, {"in/ada.ipynb": HandIn(release.facts["labs"][0], release=release)})
    command("biasgrade.cli", "grade", "in", "--out", "graded", **installed)
    row = grades(tmp_path / "graded")["ada"]
    assert row["auto_score"] == row["auto_max"] != "0"


def test_nbgraders_own_commands_work_on_the_course_give_the_same_scores_and_show_no_rubric(tmp_path):
    command("biasgrade.cli", "course", tmp_path, "1", "--release", small_release().file)
    scheme, file = small_scheme(), f"{SMALL}/{SMALL}.ipynb"
    command("nbgrader", "generate_assignment", SMALL, cwd=tmp_path)
    released = nbformat.read(tmp_path / "release" / file, 4)
    assert [cell.source for cell in released.cells] == [cell.source for cell in HandIn(text=blank()).cells]

    students = {"solved": HandIn(), "mistaken": HandIn().set("type2_error-code", WRONG), "blank": blank()}
    write_files(tmp_path, {f"submitted/{student}/{file}": hand_in for student, hand_in in students.items()})
    # The kernels get the students' half, and no more.
    half = {name: raw for name, raw in small_release().files.items() if name.startswith(("helpers", "data"))}
    with_kit = os.environ | {"PYTHONPATH": str(write_files(tmp_path / "kit", half) / "helpers")}
    command("nbgrader", "autograde", SMALL, cwd=tmp_path, env=with_kit)
    grade(tmp_path / "submitted", tmp_path / "graded")
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}", "biaslab") as book:
        theirs = {
            one: [book.find_grade(name, SMALL, SMALL, one).score for name in scheme.exercises] for one in students
        }
    ours = grades(tmp_path / "graded")
    assert theirs == {student: [float(ours[student][name]) for name in scheme.exercises] for student in students}
    assert list(map(sum, theirs.values())) == [65, 55, 0]

    command("nbgrader", "generate_feedback", SMALL, "--student", "mistaken", cwd=tmp_path)
    page = text_of(tmp_path / "feedback/mistaken" / SMALL / f"{SMALL}.html")
    assert "Failed: the weighted share" in page and "says the first thing" not in page and "_score(" not in page
