import json
import os
import subprocess
import sys
import zipfile

import pytest
from support import (
    LAB1,
    LAB2,
    HandIn,
    write_files,
)

from biasgrade.commands.simulated import own_work
from biasgrade.lab.notebooks import as_text
from biasgrade.publishing.gradescope import SETUP, write_autograder


def result_of(tmp_path, labs, uploads, installed=True):
    write_autograder(labs, tmp_path / "autograder.zip")
    source = tmp_path / "source"
    zipfile.ZipFile(tmp_path / "autograder.zip").extractall(source)
    subprocess.run(["bash", "-n", source / "setup.sh"], check=True)
    if installed:
        # In place of setup.sh's install: this Python, with the zip's own code and data.
        python = f'#!/bin/sh\nPYTHONPATH="{source}/helpers:{source}/grading" exec "{sys.executable}" "$@"\n'
        write_files(source, {".venv/bin/python": python})
        (source / ".venv/bin/python").chmod(0o755)
    write_files(tmp_path / "submission", uploads)
    subprocess.run(["bash", source / "run_autograder"], env={**os.environ, "AUTOGRADER": str(tmp_path)}, check=True)
    result = json.loads((tmp_path / "results/results.json").read_text(encoding="utf-8"))
    return result.get("score", sum(test["score"] for test in result.get("tests", []))), result["output"]


@pytest.mark.parametrize(
    ("upload", "installed", "earned", "says"),
    [
        (HandIn().set("type3_error-code", "x = ("), True, 55, "syntax error"),
        ("<html></html>", True, 0, "an HTML page"),
        (HandIn(), False, 0, "autograder itself failed"),
    ],
)
def test_there_is_always_a_result(tmp_path, upload, installed, earned, says):
    score, output = result_of(tmp_path, LAB1, {"mine.ipynb": upload}, installed)
    assert score == earned and says in output


@pytest.mark.parametrize(("labs", "earned", "is_missing"), [([LAB1, LAB2], 144, False), ([LAB2], 74, True)])
def test_two_labs_are_one_upload(tmp_path, labs, earned, is_missing):
    uploads = {f"{place}.ipynb": as_text(own_work(lab, "ada17")) for place, lab in enumerate(labs)}
    score, output = result_of(tmp_path, [LAB1, LAB2], uploads)
    assert (score, "not handed in" in output) == (earned, is_missing)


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
    command = ["/bin/bash", "-c", SETUP.format(lab=LAB1.name)]
    said = subprocess.check_output(command, cwd=tmp_path, env={"PATH": str(tmp_path)}, text=True)
    assert said == f"{chosen} /autograder/source/run.py prove {LAB1.name}\n"
