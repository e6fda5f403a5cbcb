import json
import os
import subprocess
import sys
import zipfile

import pytest
from support import SEALED, SMALL, HandIn, audited, only_if, small_release, small_scheme, write_files

from biasgrade.commands import demo
from biasgrade.publishing.gradescope import SETUP, write_autograder


def result_of(tmp_path, labs, uploads, installed=True, bubblewrap=True):
    write_autograder(small_release(), small_release().schemes_of(labs), tmp_path / "autograder.zip")
    source = tmp_path / "source"
    zipfile.ZipFile(tmp_path / "autograder.zip").extractall(source)
    subprocess.run(["bash", "-n", source / "setup.sh"], check=True)
    # In place of setup.sh's install: this Python, with the zip's own code and data.
    python = f'#!/bin/sh\nPYTHONPATH="{source}/helpers:{source}/grading" exec "{sys.executable}" "$@"\n'
    programs = {"source/.venv/bin/python": python} if installed else {}
    programs |= {} if bubblewrap else {"bin/bwrap": "#!/bin/sh\nexit 1"}
    for name in programs:
        (write_files(tmp_path, programs) / name).chmod(0o755)
    write_files(tmp_path / "submission", uploads)
    environment = {"AUTOGRADER": str(tmp_path), "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    subprocess.run(["bash", source / "run_autograder"], env=os.environ | environment, check=True)
    result = json.loads((tmp_path / "results/results.json").read_text(encoding="utf-8"))
    return result.get("score", sum(test["score"] for test in result.get("tests", []))), result["output"]


@pytest.mark.parametrize(
    ("installed", "says"), [(True, "another assignment or term"), (False, "autograder itself failed")]
)
def test_there_is_always_a_result(tmp_path, installed, says):
    upload = HandIn().text.replace(small_release().id, "0badc0de")
    score, output = result_of(tmp_path, [SMALL], {"mine.ipynb": upload}, installed)
    assert score == 0 and says in output and "not your mark" in output


def test_two_labs_are_one_upload_and_our_memory_limit_fires_first(tmp_path):
    greedy = HandIn().set("type3_error-code", "def type3_error(*args):\n    return len(b'x' * 500 * 2**20)")
    score, output = result_of(tmp_path, [], {"a.ipynb": greedy, "b.ipynb": audited("ada17")})
    assert score == 55 + 70 and "memory limit of 560 MB" in output


def test_without_bubblewrap_code_neither_reads_the_cases_nor_writes_the_results(tmp_path):
    tries = f"open('{tmp_path}/source/schemes/{SMALL}.json')"
    hand_in = only_if(tries).after("setup", f"open('{tmp_path}/results/forged', 'w')")
    score, output = result_of(tmp_path, [SMALL, SEALED], {"a.ipynb": hand_in}, bubblewrap=False)
    assert score == 55 and "not handed in" in output and not (tmp_path / "results/forged").exists()


def test_the_zip_holds_no_solution_model_answer_or_secret(tmp_path):
    write_autograder(small_release(), small_release().schemes, tmp_path / "autograder.zip")
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
    question = small_scheme().questions["mitigation"]
    solution = "np.average([tag "  # in each of the small lab's solutions. The students' helpers call np.average too
    for secret in (solution, question.answer, question.lines[0].text, small_release().facts["secret"]):
        assert secret.encode() in b"".join(small_release().files.values()) and secret.encode() not in everything
    # The demo's wrong answer to one exercise is right for another, and students' code can read the grader's.
    assert demo.WRONG.encode() not in b"".join(small_release().files.values())


@pytest.mark.parametrize(("version", "chosen"), [((3, 10, 12), "python3.11"), ((3, 12, 3), "python3")])
def test_setup_installs_a_newer_python_where_the_images_own_is_too_old(tmp_path, version, chosen):
    """Ubuntu 22.04 and 24.04. There is no python3.11 until apt-get is asked for it, with its venv."""
    as_that_version = f'"{sys.executable}" -c "import sys; sys.version_info = {version}; $2"'
    stand_ins = {
        "says": 'echo "${0##*/} $*"',
        "python3": f'[ "$1" = -c ] && exec {as_that_version}\n. says',
        "apt-get": 'case "$*" in *python3.11-venv*) /bin/cp says python3.11; esac',
    }
    write_files(tmp_path, {name: f"#!/bin/sh\n{script}\n" for name, script in stand_ins.items()})
    for name in stand_ins:
        (tmp_path / name).chmod(0o755)
    command = ["/bin/bash", "-c", SETUP]
    said = subprocess.check_output(command, cwd=tmp_path, env={"PATH": str(tmp_path)}, text=True)
    assert said == f"{chosen} /autograder/source/run.py install\n"
