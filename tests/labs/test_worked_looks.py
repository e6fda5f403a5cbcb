"""What a student can hold an audit against: the task's worked look, and the check's plain cases."""

import re
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from biasgrade.lab.master import all_labs, marked
from biaslab.notebook.auditing import notes
from biaslab.notebook.sealed import Deal, deal_file

LABS = {lab.number: lab for lab in all_labs()}
# The figures of each worked look, in the solution's own variables.
WORKED = {
    1: "gaps['girls', 'everywhere'], errors['girls', 'everywhere']",
    2: "gaps[0], errors[0], p[0]",
    3: "found[0][2:]",
    4: "shortfalls['career break', 'everywhere'], errors['career break', 'everywhere']",
    5: "gap, error, corrected_t, high",
    6: "savings[0], errors[0]",
}


def audit_of(lab, old="", new=""):
    source, names = marked(lab.cells, "exercise")["audit"].source, {"np": np, "pd": pd, "stats": stats}
    assert old in source
    exec(source.replace(old, new), names)
    return names["audit"]


def open_cases(lab):
    return Deal(deal_file(lab.name)).open_cases()


def variables_at_the_end(audit, table):
    variables, before = {}, sys.getprofile()
    sys.setprofile(lambda frame, *_: variables.update(frame.f_locals) if frame.f_code is audit.__code__ else None)
    try:
        audit(table)
    finally:
        sys.setprofile(before)
    return variables


@pytest.mark.parametrize("number", WORKED)
def test_the_worked_look_is_what_the_solution_computes(number):
    lab = LABS[number]
    (paragraph,) = re.findall(r"(?s)\*\*A worked look.*?\n\n", "\n".join(cell.source for cell in lab.cells))
    computed = []
    for case in re.findall(r"open_case\((\d+)\)", paragraph):
        computed += eval(WORKED[number], variables_at_the_end(audit_of(lab), open_cases(lab)[int(case)].args["table"]))
    printed = re.findall(r"-?\d+\.\d+", paragraph)
    assert printed and printed == [
        f"{value:.{len(figure.split('.')[1])}f}" for value, figure in zip(computed, printed, strict=True)
    ]


@pytest.mark.parametrize(
    ("number", "old", "new", "words"),
    [
        (1, "z[look] = gaps[look]", "z[look] = abs(gaps[look])", "sign"),
        (1, "smallest[look]", "0.10", "smallest"),
        (2, "abs(gaps) + 2 * errors < 20", "gaps + 2 * errors < 20", "-20"),
        (2, "abs(gaps) + 2 * errors < 20", "abs(gaps[surest]) + 2 * errors[surest] < 20", "every row"),
        (4, "z[look] = shortfalls[look]", "z[look] = abs(shortfalls[look])", "sign"),
        (4, "0.04 if", "0.10 if", "smallest"),
        (5, "others.mean() - own.mean()", "abs(others.mean() - own.mean())", "sign"),
        (6, "np.average(saved, weights=count)", "abs(np.average(saved, weights=count))", "loses money"),
    ],
)
def test_a_slip_that_the_scorecard_may_let_through_gets_a_note_and_the_solution_none(number, old, new, words):
    lab = LABS[number]
    first = open_cases(lab)[0]
    assert notes(lab.name, lab.form, audit_of(lab), first) == []
    (note,) = notes(lab.name, lab.form, audit_of(lab, old, new), first)
    assert words in note
