"""The solutions as a self-learner reads them: on a git host. tests/browser/test_site.py has the site."""

import re

import nbformat
import pytest
from bs4 import BeautifulSoup
from support import LAB2, write_files

from biasgrade.lab.master import all_labs
from biasgrade.publishing.website import _sources, write_site
from biaslab import LabError


def outputs(lab):
    cells = nbformat.read(lab.path.with_suffix(".ipynb"), 4).cells
    return [output.data for cell in cells for output in cell.get("outputs", []) if "data" in output]


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_a_git_host_can_show_every_output(lab):
    assert lab.path.with_suffix(".ipynb").stat().st_size < 2_000_000
    for shown in outputs(lab):
        assert "text/plain" in shown and not [kind for kind in shown if "widget" in kind or "javascript" in kind]
        page = BeautifulSoup(shown.get("text/html", ""), "html.parser")
        assert not page.select("iframe")
        for script in page.select("script"):  # a git host drops it, and must still have the table to show
            script.decompose()
            assert page.select("table") and not page.select("input, button")


def test_the_site_is_not_written_over_other_files(tmp_path):
    with pytest.raises(LabError, match="new or empty folder"):
        write_site(all_labs(), write_files(tmp_path, {"index.html": "mine"}))


def test_a_site_of_one_lab_links_to_no_other():
    pages = [text for name, text in _sources([LAB2]).items() if name != "reference.md"]
    assert set(re.findall(r"\]\((\d\d_\w+)\.(?:ipynb|html)", "".join(pages))) == {"00_primer", LAB2.name}
