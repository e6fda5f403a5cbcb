"""The quiz as Chromium prints it, with pages as full as the quiz lets them be."""

import re
from types import SimpleNamespace

import pandas as pd
import pytest

from biasgrade.folder.record import Record
from biasgrade.reporting.pages import render
from biasgrade.reporting.quiz_pages import Page
from biasgrade.scoring.quiz_listing import COLUMNS, HEADING_LINES, LINES, fits_on_paper
from biasgrade.scoring.quiz_values import INPUT_VALUES, ROWS, fits, shown


def pages():
    table = pd.DataFrame({"stratum": ["a long name"] * ROWS, "protected": True, "decision": 0})
    code = "\n".join(["x" * COLUMNS] * (LINES - 2) + ["y" * 2 * COLUMNS])
    assert fits(table, INPUT_VALUES)
    assert fits_on_paper(code)
    assert not fits_on_paper(f"{code}\nz")
    inputs = {"people": shown(table, True), "job_types": "['Software', 'Sales']", "min_size": "1"}
    finding = {"verdict": "biased", "country": "Omegaland", "pronoun": "she", "job_type": "Finance", "size": [1, 9]}
    full = {"exercise": "conditional_parity", "code": code, "inputs": [inputs], "line": 3, "changed": "y" * 2 * COLUMNS}
    full |= {"answers": ["1", "2"], "right": "1", "audit": {"case": "your sealed case", "finding": finding}}
    supplied = full | {
        "code": "\n".join(["x"] * HEADING_LINES),
        "inputs": [inputs, inputs],
        "line": None,
        "audit": None,
    }
    short = full | {"code": "a\nb\nc", "inputs": [{"n": "1"}]}
    return [Page(Record(str(at), "A long name " * 20), asked) for at, asked in enumerate([full, supplied, short] * 3)]


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_one_student_to_a_sheet(page, paper):
    lab = SimpleNamespace(title="A lab with a long title " * 9)
    folder = SimpleNamespace(schemes=[lab], facts={"simulated": False}, points=100)
    page.set_content(render("quiz_pages.html", folder, pages=pages(), lab=lab))
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == len(pages())
    # Chromium would shrink a page that is too wide, and the count would not show it.
    assert page.evaluate("document.body.scrollWidth <= document.body.clientWidth")
