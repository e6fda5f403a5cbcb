import copy
import os
import re
import subprocess
import sysconfig
import venv
import zipfile

import nbformat
import pytest
from biasgrade.publishing.kit_files import ROOT_FILES
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.api import Gradebook
from support import KIT, LAB1, LAB2, command, grades, write_files, zipped

from biasgrade.authoring.build import build
from biasgrade.commands.grade import grade
from biasgrade.lab.hidden import encoded_cases
from biasgrade.lab.master import Lab, all_labs, find_lab, marked
from biasgrade.lab.notebooks import student_notebook
from biasgrade.lab.placeholders import fill_in
from biasgrade.lab.rubric import for_the_marker
from biasgrade.publishing.release import write_release
from biaslab import LabError


def test_the_built_notebooks_are_fresh():
    assert build(all_labs(), check=True) == []


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"name_tag" points=', '"name_tag" points=10', "the points add up to"),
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


def squeezed(text):
    return re.sub(r"\\n|[\s\\\",]", "", text)


def secrets(lab):
    for cell in marked(lab.cells, "exercise").values():
        yield cell.source.split("# BEGIN SOLUTION")[1].split("# END SOLUTION")[0]
    for question in lab.questions.values():
        yield from (question.answer[:150], for_the_marker(question.rubric)[:150])
    yield from (encoded_cases(lab.name)[name][:300] for name in lab.exercises)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    write_release(all_labs(), path := tmp_path_factory.mktemp("release") / "kit.zip")
    return path


def test_no_solution_rubric_or_hidden_test_reaches_students(release, tmp_path):
    with zipfile.ZipFile(release) as archive:
        assert not [name for name in archive.namelist() if re.search("solutions|grading|biasgrade|tests", name)]
        texts = [archive.read(name).decode() for name in archive.namelist() if name.endswith((".py", ".ipynb", ".md"))]
    public = squeezed("".join(texts + [path.read_text(encoding="utf-8") for path in KIT.glob("notebooks/*")]))
    command("biasgrade.cli", "course", tmp_path)
    for lab in all_labs():
        private = squeezed((tmp_path / "source" / lab.name / f"{lab.name}.ipynb").read_text(encoding="utf-8"))
        for secret in map(squeezed, secrets(lab)):
            assert secret in private  # so the search can find it
            assert secret not in public
        # An optional exercise's cases are in no course, and must stay out of the release all the same.
        assert not [name for name, cases in encoded_cases(lab.name).items() if squeezed(cases[:300]) in public]


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_the_teaching_notes_reach_their_page_and_no_notebook(lab, release):
    wanted = ["What students should leave with", "A 90-minute path", "Where they get stuck", "Wrong answers to expect"]
    wanted += ["Discussion prompts", "Oral check"]
    assert [heading for heading in wanted if f"### {heading}" not in lab.notes] == []
    assert lab.notes in (KIT / "docs/teaching-notes.md").read_text(encoding="utf-8")
    with zipfile.ZipFile(release) as archive:
        texts = [archive.read(name) for name in archive.namelist() if name.endswith((".py", ".ipynb", ".md"))]
    texts.append(lab.path.with_suffix(".ipynb").read_bytes())
    assert not [text for text in texts if b"Wrong answers to expect" in text or b"If missed:" in text]


@pytest.mark.parametrize("lab", [LAB1, LAB2], ids=["1", "2"])
def test_the_handout_asks_about_the_recording_only_with_lab_2(lab, tmp_path):
    write_release([lab], tmp_path / "kit.zip")
    with zipfile.ZipFile(tmp_path / "kit.zip") as archive:
        handout = archive.read("bias-lab/README.md").decode("utf-8")
    assert lab.title in handout and ("may you use the recording" in handout) == (lab is LAB2)


def test_a_release_holds_only_the_labs_asked_for(tmp_path):
    write_release([LAB2], tmp_path / "kit.zip")
    names = zipfile.ZipFile(tmp_path / "kit.zip").namelist()
    assert {"bias-lab/LICENSE", "bias-lab/LICENSING.md", "bias-lab/data/cards/jobs.md"} <= set(names)
    assert "bias-lab/notebooks/00_primer.ipynb" in names
    assert f"bias-lab/notebooks/{LAB2.name}.ipynb" in names and not [name for name in names if LAB1.name in name]


def test_the_install_cell_installs_the_release_where_the_kit_is_missing(release, tmp_path):
    """As on Colab: the libraries are there, torch among them, and biaslab is not."""
    venv.create(tmp_path / "colab")
    site = next((tmp_path / "colab").rglob("site-packages"))
    write_files(site, {"libraries.pth": sysconfig.get_path("purelib")})
    # Unpacked, and zipped again by a Mac's Finder.
    with zipfile.ZipFile(release) as archive:
        files = {name.replace("bias-lab", "bias-lab 2", 1): archive.read(name) for name in archive.namelist()}
    forks = {re.sub(r"(.*)/", r"__MACOSX/\1/._", name): b"\0\5\26\7" for name in files}
    write_files(tmp_path, {"Bias Lab (1).zip": zipped(forks | files), "another.zip": zipped({"run.py": ""})})
    install, setup = [cell for cell in student_notebook(LAB1).cells if cell.cell_type == "code"][:2]
    assert install.metadata.jupyter.source_hidden and setup.source == LAB1.setup
    code = f"{install.source}\nfrom biaslab import data\nprint(data.__file__, len(data.places()))"
    python, environment = next((tmp_path / "colab").glob("*/python")), {**os.environ, "PYTHONPATH": ""}
    said = subprocess.check_output([python, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert said.splitlines()[-1].startswith(str(site))
    assert [path.name.split("-")[0] for path in site.glob("*.dist-info")] == ["biaslab"]


def test_the_wheel_holds_the_whole_kit_and_works_outside_the_checkout(tmp_path):
    command("pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, KIT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    (about,) = site.glob("*.dist-info")
    assert {path.name for path in site.iterdir()} == {"biaslab", "biasgrade", about.name}
    assert "License-Expression: MIT AND CC-BY-4.0" in (about / "METADATA").read_text(encoding="utf-8")
    assert (about / "licenses" / "LICENSE").is_file()
    wanted = [
        path for folder in ("data", "notebooks", "solutions", "grading/labs") for path in (KIT / folder).rglob("*.*")
    ]
    wanted = [path.relative_to(KIT) for path in wanted if not re.search("__pycache__|checkpoints", str(path))]
    assert {"slices", "sealed", "edition1"} <= {path.parent.name for path in wanted}
    assert (site / "biasgrade/publishing/land_on_match.js").is_file()
    assert [path for path in (*wanted, *ROOT_FILES) if not (site / "biaslab/_kit" / path).is_file()] == []

    installed = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    command("biaslab.cli", "start", "--no-open", "--solutions", **installed)
    assert (tmp_path / "my_work" / "solutions" / f"{LAB1.name}.ipynb").is_file()
    assert "Change labs in a git clone" in command("biasgrade.cli", "new", "pay_gap", ok=False, **installed)


def test_nbgraders_own_commands_work_on_the_course_and_give_the_same_scores(tmp_path):
    command("biasgrade.cli", "course", tmp_path, "1")
    lab = LAB1
    command("nbgrader", "generate_assignment", lab.name, cwd=tmp_path)
    file = f"{lab.name}/{lab.name}.ipynb"
    released, ours = (
        nbformat.read(path, 4) for path in (tmp_path / "release" / file, KIT / "notebooks" / f"{lab.name}.ipynb")
    )
    assert [cell.source for cell in released.cells] == [cell.source for cell in ours.cells]

    # The result cells are left out, to save time: nbval runs them.
    solved, blank = nbformat.read(lab.path.with_suffix(".ipynb"), 4), released
    mistaken = copy.deepcopy(solved)
    for cell in mistaken.cells:
        if cell.id == "type1_error-code":
            cell.source = "def type1_error(tags, counts=None):\n    return np.mean([t[2:] != 'PER' for t in tags])"
    students = {"solved": solved, "mistaken": mistaken, "blank": blank}
    for student, notebook in students.items():
        notebook.cells = [cell for cell in notebook.cells if not cell.source.startswith("%%needs")]
        write_files(tmp_path, {f"submitted/{student}/{file}": nbformat.writes(notebook)})
    command("nbgrader", "autograde", lab.name, cwd=tmp_path)
    grade(lab, tmp_path / "submitted", tmp_path / "graded")
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}", "biaslab") as book:
        theirs = {
            student: [book.find_grade(name, lab.name, lab.name, student).score for name in lab.exercises]
            for student in students
        }
    ours = grades(tmp_path / "graded")
    assert theirs == {student: [float(ours[student][name]) for name in lab.exercises] for student in students}
    assert sum(theirs["solved"]) == sum(lab.exercises.values()) > sum(theirs["mistaken"]) > sum(theirs["blank"]) == 0
