import os
import re
import shutil
import subprocess
import sysconfig
import venv
import zipfile

import nbformat
import pytest
from nbgrader.api import Gradebook
from support import KIT, LAB1, LAB2, HandIn, command, write_files

from biasgrade.build import build
from biasgrade.hidden import encoded_cases
from biasgrade.master import Lab, all_labs, find_lab, marked
from biasgrade.release import write_release
from biaslab import LabError


def test_the_built_notebooks_are_fresh():
    assert build(all_labs(), check=True) == []


def test_check_sees_a_change_to_prose_or_data_and_prose_needs_no_run(tmp_path):
    for folder in ("helpers", "grading", "data", "notebooks", "solutions"):
        shutil.copytree(KIT / folder, tmp_path / folder)
    copy = {
        "env": {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path / "helpers"), str(tmp_path / "grading")])}
    }
    master = tmp_path / "solutions" / LAB1.path.name
    master.write_text(master.read_text(encoding="utf-8").replace("Her brother", "Her cousin"), encoding="utf-8")
    assert f"notebooks/{LAB1.name}.ipynb, solutions/" in command(
        "biasgrade.cli", "build", "1", "--check", ok=False, **copy
    )
    assert "Running" not in command("biasgrade.cli", "build", "1", **copy)
    write_files(tmp_path, {"data/places.csv": "place,kind\n"})
    assert f"Out of date: solutions/{LAB1.name}" in command("biasgrade.cli", "build", "1", "--check", ok=False, **copy)


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("points=15", "points=16", "add up to 101"),
        ('rubric="mitigation"', "", "rubric=NAME"),
        ("# BEGIN SOLUTION", "", "between"),
    ],
)
def test_a_faulty_master_is_named(tmp_path, old, new, says):
    write_files(tmp_path, {LAB1.path.name: LAB1.path.read_text(encoding="utf-8").replace(old, new)})
    with pytest.raises(LabError, match=says):
        Lab(tmp_path / LAB1.path.name).cells  # noqa: B018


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
        yield from (question.answer[:150], question.rubric[:150])
    yield from (cases[:300] for cases in encoded_cases(lab.name).values())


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


def test_a_release_holds_only_the_labs_asked_for(tmp_path):
    write_release([LAB2], tmp_path / "kit.zip")
    names = zipfile.ZipFile(tmp_path / "kit.zip").namelist()
    assert f"bias-lab/notebooks/{LAB2.name}.ipynb" in names and not [name for name in names if LAB1.name in name]


def test_the_set_up_cell_installs_the_release_where_the_kit_is_missing(release, tmp_path):
    """As on Colab: the libraries are there, torch among them, and biaslab is not."""
    venv.create(tmp_path / "colab")
    site = next((tmp_path / "colab").rglob("site-packages"))
    write_files(site, {"libraries.pth": sysconfig.get_path("purelib")})
    shutil.copy(release, tmp_path / "Bias Lab (1).zip")
    code = HandIn().cell("setup").source + "\nprint(data.__file__, len(data.places()))"
    python, environment = next((tmp_path / "colab").glob("*/python")), {**os.environ, "PYTHONPATH": ""}
    said = subprocess.check_output([python, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert said.splitlines()[-1].startswith(str(site))
    assert [path.name.split("-")[0] for path in site.glob("*.dist-info")] == ["biaslab"]


def test_nbgraders_own_commands_work_on_the_course(tmp_path):
    command("biasgrade.cli", "course", tmp_path, "1", "2")
    for lab in (LAB1, LAB2):
        command("nbgrader", "generate_assignment", lab.name, cwd=tmp_path)
        file = f"{lab.name}/{lab.name}.ipynb"
        released, ours = (
            nbformat.read(path, 4) for path in (tmp_path / "release" / file, KIT / "notebooks" / f"{lab.name}.ipynb")
        )
        assert [cell.source for cell in released.cells] == [cell.source for cell in ours.cells]

        # The result cells are left out, to save time: nbval runs them.
        solved, blank = nbformat.read(lab.path.with_suffix(".ipynb"), 4), released
        for student, notebook in {"solved": solved, "blank": blank}.items():
            notebook.cells = [cell for cell in notebook.cells if not re.match("%%needs (?!model)", cell.source)]
            write_files(tmp_path, {f"submitted/{student}/{file}": nbformat.writes(notebook)})
        command("nbgrader", "autograde", lab.name, cwd=tmp_path)
        with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}", "biaslab") as book:
            scores = [book.find_submission(lab.name, student).score for student in ("solved", "blank")]
        assert scores == [sum(lab.exercises.values()), 0]
