"""What `release --site` writes, and what it refuses. tests/browser/test_lite.py runs such a site."""

import io
import json
import zipfile

import pytest
from bs4 import BeautifulSoup
from support import SEALED, SMALL, built_small_kit, command, options_for, write_files

from biasgrade.commands.release import release
from biasgrade.lab.release import open_release
from biasgrade.publishing.browser import pyodide
from biaslab.errors import LabError


def test_a_site_has_the_students_half_alone_and_keeps_what_an_earlier_release_needs(tmp_path):
    write_files(tmp_path, {"assignment.toml": 'title = "Bias <b>101</b>"'})
    for lab in ("2", "1"):
        command("biasgrade.cli", "release", lab, "--site", "site", **options_for(built_small_kit()) | {"cwd": tmp_path})
    site = tmp_path / "site"
    page = BeautifulSoup((site / "index.html").read_bytes(), "html.parser")
    assert page.h1.text == "Bias <b>101</b>"
    assert [link["href"] for link in page.select("table a")] == [f"run/lab/index.html?path={SMALL}.ipynb"]

    kit = json.loads((site / "run/kit.json").read_bytes())
    assert kit["pyodide"].startswith("https://") and pyodide.VERSION in kit["pyodide"]
    code = zipfile.ZipFile(io.BytesIO((site / "run/kit" / kit["code"]).read_bytes())).namelist()
    assert {f"biaslab/checks/labs/{SEALED}.py", "seaborn/__init__.py"} <= set(code)
    assert not [name for name in [*code, *kit["files"]] if name.startswith(("biasgrade", "grading", "solutions"))]

    served = {file.read_bytes() for file in site.rglob("*") if file.is_file()}
    for packed in [content for content in served if zipfile.is_zipfile(io.BytesIO(content))]:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            served |= {archive.read(name) for name in archive.namelist()}
    for private in map(open_release, tmp_path.glob("releases/*.release")):
        (scheme,) = private.schemes
        kept = {content for name, content in private.files.items() if name.startswith(("schemes/", "course/"))}
        assert kept and not kept & served
        assert {content for name, content in private.files.items() if name.startswith("data/releases/")} <= served
        notebook = (site / f"run/files/{scheme.name}.ipynb").read_text(encoding="utf-8")
        assert "TODO" in notebook and "SOLUTION" not in notebook and "HIDDEN" not in notebook


@pytest.mark.parametrize(
    ("files", "options", "says"),
    [
        ({}, {}, "--out FILE.zip, --site DIR, or both"),
        ({}, {"site": "."}, "which students must not get"),
        ({"site/index.html": "", "site/.buildinfo": ""}, {"site": "site"}, "new or empty folder"),
        ({}, {"pyodide_folder": "p", "out": "a.zip"}, "Add --site"),
        ({"p/pyodide.mjs": '"0.27.7"'}, {"site": "site", "pyodide_folder": "p"}, "another version"),
        ({"p/pyodide.mjs": f'"{pyodide.VERSION}"'}, {"site": "site", "pyodide_folder": "p"}, "pyodide-lock.json"),
    ],
)
def test_a_wrong_place_is_refused_before_anything_is_made(tmp_path, monkeypatch, files, options, says):
    monkeypatch.chdir(write_files(tmp_path, files))
    with pytest.raises(LabError, match=says):
        release(["2"], **{"out": None} | {option: tmp_path / name for option, name in options.items()})
    assert not (tmp_path / "releases").exists()
