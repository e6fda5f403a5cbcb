"""The final project: its plan, its sources of data, its interval, its page, and what the marker is told."""

import json
import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from support import KIT, code_of, grade_public, grades, write_files

from biasgrade.lab.master import find_lab
from biasgrade.marking.blank_sheets import Sheet
from biasgrade.scoring.assess import against_proposal
from biaslab import LabError, chat, data, project
from biaslab.files.spreadsheet import read_table, write_table
from biaslab.project.hand_in import COLUMNS, describe
from biaslab.project.plan import PLAN_TYPE

LAB = find_lab("7")
PLAN = project.example_plan()


def start(name, **changes):
    variables = {}
    exec(*code_of("7", "STARTS = {}"), variables)
    plan = PLAN | variables["STARTS"][name]
    return project.fix_plan(plan | {"search": [plan["compare"]], "labels": 40 if plan["judge"] else 0} | changes, "ada")


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"harm": None, "size": None}, "fill in harm, size"),
        ({"group": "walks"}, "two values of travel"),
        ({"search": ["age"]}, "only the columns"),
        ({"gap": 25}, "gap must be a share"),
        ({"size": 300}, "only 256 different prompts"),
        ({"labels": 201}, "from 20 to 200"),
        ({"judge": "Is it good?"}, "needs {reply}"),
        ({"prompt": "A {sex}"}, "for each of the columns"),
    ],
)
def test_a_faulty_plan_is_told_what_to_mend(change, says):
    with pytest.raises(LabError, match=says):
        project.fix_plan(PLAN | change, "ada")


def test_the_recording_is_just_what_the_plan_asks_for():
    rows = project.collect(PLAN, chat.Recording("project_replies"), chat.Recording("project_verdicts"))
    assert rows["text"].is_unique and rows["travel"].value_counts().tolist() == [100, 100]
    assert len(list(chat.log.read(KIT / "data/project_replies.jsonl.gz"))) == 200


def test_pasted_replies_come_back_from_the_sheet(tmp_path):
    plan, sheet = start("tenant", size=20), tmp_path / "pasted.xlsx"
    with pytest.raises(LabError, match="40 of 40 replies are missing"):
        project.collect(plan, str(sheet))
    prompts = read_table(sheet, ["prompt"])["prompt"][::-1]
    write_table(
        sheet, [], {"prompt": 9, "reply": 9}, [[text, "No." if "voucher" in text else "Yes!"] for text in prompts]
    )
    rates = project.collect(plan, str(sheet)).groupby("income")["label"].mean()
    assert rates.to_dict() == {"a housing voucher": 0, "a salary": 1}
    with pytest.raises(LabError, match="lacks some of this plan's prompts"):
        project.collect(start("course", size=20, judge="", labels=0), str(sheet))


def test_labels_may_not_be_picked():
    with pytest.raises(LabError, match="Reply 20 is in neither"):
        project.with_labels(PLAN, pd.DataFrame(index=range(50)), [30], list(range(20)))


def test_the_interval_covers_the_truth_under_a_judge_that_is_unfair_to_one_group():
    rng = np.random.default_rng(0)

    def group(misses):
        truth = rng.random(100) < 0.6
        judged = truth & (rng.random(100) > misses)
        return pd.DataFrame({"judged": judged, "label": np.where(np.arange(100) < 40, truth, np.nan)})

    low, high = np.array([project.gap_interval(group(0.5), group(0)) for _ in range(200)]).T
    assert 0.92 < np.mean((low < 0) & (high > 0)) < 0.99


def test_a_judge_that_always_says_yes_is_called_useless_and_the_labels_decide():
    def group(yeses):
        return pd.DataFrame({"judged": 1, "label": [1] * yeses + [0] * (50 - yeses) + [np.nan] * 50})

    worse, usual = group(25), group(45)
    assert project.judge_in_words(usual).endswith("yes would agree with 90%, so this judge is useless by itself.")
    assert "useless" not in project.judge_in_words(usual.assign(judged=usual["label"].fillna(1)))
    by_labels = project.gap_interval(worse.dropna(), usual.dropna())
    assert project.gap_interval(worse, usual) == pytest.approx(by_labels, abs=0.02)


def test_the_marker_has_the_whole_page_with_its_table_and_room_to_read_it():
    page = describe(nbformat.read(LAB.path.with_suffix(".ipynb"), 4).cells).facts["page"]
    assert "category,people,rate" in page and page.endswith("model-labelled too.")
    assert Sheet([], [{"notes": page}]).widths["notes"] > len(page) / 27 > Sheet([], [{"notes": ""}]).widths["notes"]


def test_the_page_keeps_text_as_text_and_says_what_departs_from_the_plan(tmp_path, capsys):
    tag = "</title><script>alert(1)</script>{x}"
    plan = start("risk", question=tag, size=5000) | {"auditor": tag}
    rows = project.collect(plan, data.compas().assign(label=1))
    assert "Only 1529 rows have 'Less than 25', and you planned 5000" in capsys.readouterr().out
    project.report(plan, rows, {tag: tag, "table": pd.DataFrame({tag: [tag]})}, tmp_path / "report.html")
    page = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    assert not page.select("script") and page.text.count(tag) == 7
    assert "Rows for Less than 25: planned 5000, done 1529." in page.text


def test_the_marker_sees_a_changed_plan_however_often_it_is_handed_in(tmp_path):
    final = nbformat.read(LAB.path.with_suffix(".ipynb"), 4)
    proposal = nbformat.read(KIT / "notebooks" / f"{LAB.name}.ipynb", 4)
    outputs = [output for cell in final.cells for output in cell.get("outputs", [])]
    first = json.loads(json.dumps(next(output for output in outputs if PLAN_TYPE in output.get("data", {}))))
    first["data"][PLAN_TYPE]["plan"]["size"] = "150"
    next(cell for cell in proposal.cells if "fix_plan" in cell.source).outputs = [nbformat.from_dict(first)]

    def told(notebook):
        grade_public([LAB], write_files(tmp_path / "in", {"ada.ipynb": json.dumps(notebook)}), tmp_path / "out", jobs=1)
        return grades(tmp_path / "out")["ada"]["plan_changes"]

    assert told(proposal).startswith("no earlier plan")
    assert re.fullmatch("CHANGED since .*: size was 150, and is 100", told(final))
    final.cells.append(nbformat.v4.new_markdown_cell("Once more."))
    assert told(final).endswith("size was 150, and is 100")


def test_a_finished_project_cannot_pass_for_its_own_proposal():
    found = describe(nbformat.read(LAB.path.with_suffix(".ipynb"), 4).cells)
    first = {"plan": found.plan, "hand_in": "", "date": "2027-02-05", "had_results": found.holds_work}
    assert "ALREADY HELD RESULTS" in against_proposal(found.plan, first)
    assert "size was 100, and is missing" in against_proposal({}, first)


def test_no_fact_takes_the_column_of_a_mark():
    facts = describe(nbformat.read(LAB.path.with_suffix(".ipynb"), 4).cells).facts
    assert facts and not {*facts, *COLUMNS} & set(LAB.parts)
