"""A student's steps in one real kernel, which is wiped between tests."""

import json
import os
import re
from base64 import b64decode
from io import BytesIO

import nbformat
import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel
from nbformat.v4 import new_code_cell, new_markdown_cell, output_from_msg
from nbgrader.utils import determine_grade
from PIL import Image
from support import KIT, LAB1, LAB2, printed

from biaslab import hub
from biaslab.notebook.written import ANSWER_STUB
from biaslab.terminal import KERNEL_STARTUP

WIPE = """import gc
from biaslab.notebook import results
gc.freeze()  # or the reset searches all the libraries for garbage
results.HISTORY.clear(), results.RUNS.clear(), results.MAKERS.clear(), results.FUNCTIONS.clear()
get_ipython().reset(new_session=False)"""
TYPE1 = "def type1_error(tags, counts=None):\n    return np.average(['PER' not in t for t in tags], weights=counts)"


class Kernel:
    def __init__(self, client, folder):
        self.client = client
        self.folder = folder
        self.sends_ids = True

    def cell(self, source, cell_id=None):
        """As JupyterLab runs it. Some other front ends do not say which cell it is."""
        content = {"code": source, "silent": False, "allow_stdin": False, "stop_on_error": False}
        metadata = {"cellId": cell_id or source} if self.sends_ids else {}
        request = self.client.session.msg("execute_request", content, metadata=metadata)
        self.client.shell_channel.send(request)
        cell = new_code_cell(source)
        while True:
            message = self.client.get_iopub_msg(timeout=300)
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            if message["content"].get("execution_state") == "idle":
                return cell
            if message["msg_type"] in ("stream", "display_data", "execute_result", "error"):
                cell.outputs.append(output_from_msg(message))

    def __call__(self, source, cell_id=None):
        cell = self.cell(source, cell_id)
        return printed(cell) + "".join(f"<{output.ename}>" for output in cell.outputs if "ename" in output)

    def begin(self, notebook):
        assert self(code(notebook, "begin(")) == ""

    def save(self, notebook):
        (self.folder / "mine.ipynb").write_text(json.dumps(notebook), encoding="utf-8")


def built(lab, folder="solutions"):
    return nbformat.read(KIT / folder / f"{lab.name}.ipynb", 4)


def code(notebook, sign):
    return next(cell.source for cell in notebook.cells if cell.cell_type == "code" and sign in cell.source)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """The kernel, as the kit's JupyterLab starts it, and what three cells said before any set-up."""
    folder = tmp_path_factory.mktemp("work")
    environment = os.environ | {"PYTHONSTARTUP": str(KERNEL_STARTUP), "JPY_SESSION_NAME": "mine.ipynb"}
    manager, client = start_new_kernel(cwd=str(folder), env=environment)
    try:
        kernel = Kernel(client, folder)
        yield kernel, [kernel(source) for source in ('check("f")', "# Mine\n%%needs data\n1", "%%needs data\n1", "1/0")]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def run(started):
    kernel, _ = started
    kernel.sends_ids = True
    kernel(WIPE)
    kernel.begin(built(LAB1))
    for file in kernel.folder.glob("*.ipynb"):
        file.unlink()
    return kernel


@pytest.fixture(params=[True, False], ids=["with cell ids", "without"])
def either(run, request):
    run.sends_ids = request.param
    return run


def test_after_a_restart_a_cell_points_to_the_set_up_cell(started, run):
    *pointed, other = started[1]
    assert all("Run the set-up cell" in said for said in pointed)
    assert other == "<ZeroDivisionError>" and run("misspelt") == "<NameError>"


def test_a_comment_may_stand_above_the_marker(run):
    assert run("# Mine\n\n  # and more\n%%needs data  # why\n1 + 1") == "2"
    assert run("# Mine\n%%needs type1_error\n1 + 1") == "Waiting for the exercise type1_error.\n"


def test_a_check_and_the_cells_that_wait_for_it(run):
    wrong = run("def type2_error(tags, counts=None):\n    return tags.count('O') / len(tags)\ncheck('type2_error')")
    assert wrong.startswith("type2_error: not yet.\n  tags ") and "0.1\n  got      0.2\n  That is type 3" in wrong
    raised = run("def type3_error(tags, counts=None):\n    return tags.O\ncheck('type3_error')")
    assert "line 2 of your cell: return tags.O" in raised and "AttributeError" in raised
    assert "no such exercise" in run("check('type_1')")

    run("%%needs type1_error\nshare = type1_error(['O'])")
    assert run("%%needs share\nshare") == "Waiting for the exercise type1_error.\n"
    run(TYPE1)
    assert run("%%needs share\nshare") == "Waiting for a new run of the cell above that makes `share`.\n"


def chain(run, first):
    """Later cells make `twice` from `base`, and then more: by a need, by a function, and with no marker."""
    run(first, "first")
    run("%%needs base\ntwice = 2 * base")
    run("%%needs data\ndef describe():\n    return twice")
    run("mine = twice + 1")
    assert run("%%needs describe\ndescribe(), mine") == "(2, 3)"


def is_cleared(run):
    left = run("sorted({'twice', 'describe', 'mine'} & set(globals()))")
    return left == "[]" and run("%%needs describe\ndescribe()").startswith("Waiting for ")


@pytest.mark.parametrize(
    "again",
    [
        "%%needs data\nbase = not_yet",
        "%%needs data\nbase = 1\nraise LabError('No key.')",
        "%%needs data\nbase = 1 / 0",
        "%%needs data\nraise KeyboardInterrupt\nbase = 1",
        "%%needs data\nbase = 5",
    ],
    ids=["waits", "cannot finish", "raises", "is interrupted", "gives another value"],
)
def test_what_was_made_from_a_cell_goes_when_it(either, again):
    either("%%needs type1_error\nnot_yet = 1")
    chain(either, "%%needs data\nbase = 1")
    either(again, "first")
    assert is_cleared(either)
    assert either("globals().get('base')") == ("5" if "5" in again else "")
    assert "`mine` is waiting for" in either("mine")


def test_what_a_cell_made_goes_when_it_cannot_be_parsed(run):
    chain(run, "%%needs data\nbase = 1")
    assert "<SyntaxError>" in run("%%needs data\nbase = (", "first")
    assert is_cleared(run)


def test_what_a_cell_made_goes_when_its_marker_gets_a_need_that_is_not_ready(run):
    chain(run, "%%needs data\nbase = 1")
    run("%%needs nothing_yet\nbase = 1", "first")
    assert is_cleared(run)


@pytest.mark.parametrize(
    ("setting", "first", "changed"),
    [
        ("STUDENT = 'a'", "%%needs student\nbase = len(STUDENT)", "STUDENT = 'ab'"),
        ("STUDENT = 'a'", "%%needs student\nbase = len(STUDENT)", "STUDENT = ''"),
        ("STUDENT = 'a'", "base = len(STUDENT)", "STUDENT = 'ab'"),
        ("MODEL = 'a'", "%%needs data\nbase = len(MODEL)", "MODEL = 'ab'"),
        ("%%needs data\nMODEL = 'a'", "%%needs MODEL\nbase = len(MODEL)", "%%needs data\nMODEL = 'ab'"),
        ("year = 1", "%%needs data\nbase = len(pd.DataFrame({'y': [1]}).query('y == @year'))", "year = 2"),
        (TYPE1, "%%needs type1_error\nbase = int(type1_error(['O']))", TYPE1 + " / 2"),
    ],
)
def test_results_go_when_an_input_changes_and_only_then(either, setting, first, changed):
    either(setting, "setting")
    chain(either, first)
    assert either(setting, "setting") + either(first, "first") == ""
    assert not is_cleared(either) and "from before a change" not in either("check_all()")
    either(changed, "setting")
    assert "Some outputs are from before a change to" in either("check_all()")
    assert is_cleared(either)


def test_cells_may_share_a_name_and_refine_a_result(either):
    either("%%needs data\nbase, rows = 1, 1")
    either("%%needs base\nkept = base + rows")
    either("%%needs data\nfor rows in [2, 3]:\n    other = rows")
    either("%%needs base\nbase = base + 1")
    assert either("%%needs type1_error\nrows, more = 4, 4").startswith("Waiting")
    assert either("kept, base, other") == "(2, 2, 3)"
    either("%%needs base\nbase = freed = None")
    assert either("kept") == "2" and "from before a change" not in either("check_all()")


def test_a_cell_that_cannot_be_read_gets_only_pythons_error(run):
    assert run("if 1:\n    a = 1\n  b = 2") == "<IndentationError>"


def is_watermarked(cell):
    (png,) = [output.data["image/png"] for output in cell.outputs if "image/png" in output.get("data", {})]
    pixels = np.asarray(Image.open(BytesIO(b64decode(png))).convert("RGB"))
    return bool((np.abs(pixels - np.array([219, 140, 155])).max(axis=2) < 8).sum() > 500)


def test_saved_results_are_marked_wherever_they_go_and_leave_when_switched_off(either):
    makes, figure = "%%needs type1_error -> rates\nrates = 1\nrates", "show(plt.subplots()[0], alt=f'{size}')"
    either("USE_SAVED_RESULTS = True", "switch")
    restored = either(makes)
    assert restored.startswith("*** SAVED RESULT") and "15660 rows" in restored
    for later in (
        "%%needs rates\ndef count():\n    return len(rates)",
        "%%needs count\nsize = count()",
        "size",
        "f = lambda: size",
        "f()",
    ):
        assert either(later).startswith("*** SAVED RESULT, not your own: this cell builds on rates")
    assert is_watermarked(either.cell(f"%%needs size\n{figure}")) and is_watermarked(either.cell(figure))
    assert not is_watermarked(either.cell("show(plt.subplots()[0], alt='mine')"))
    assert "saved results, and not your own" in either("check_all()")

    either("USE_SAVED_RESULTS = False", "switch")
    for later in ("%%needs count\nsize = count()", "%%needs data\nlen(rates)", makes):
        assert either(later) == "Waiting for the exercise type1_error.\n"
    either(TYPE1)
    assert either(makes) == either("%%needs rates\nrates") == "1"


@pytest.mark.parametrize(
    "form", ["table", "table.to_dict('records')", "table.set_index(['year', 'sex'])['error'].rename(None)"]
)
def test_a_supplied_cell_gets_a_plain_table_and_keeps_its_own(run, form):
    run(f"""def errors_by_year(tally, error, weight):
    tally["spoilt"] = 1
    rows = [(*key, error(own["tag"], own[weight])) for key, own in tally.groupby(["year", "sex"])]
    table = pd.DataFrame(rows, columns=["year", "sex", "error"]).assign(more=1)
    return {form}""")
    run("tally = pd.DataFrame({'year': [1], 'sex': 'F', 'tag': 'O', 'names': 1})\nmine = errors_by_year")
    run("def work():\n    return errors_by_year(tally, lambda *_: 0.5, 'names')")
    said = run("%%needs errors_by_year\nwork().to_dict(), 'spoilt' in tally")
    assert said == "({'year': {0: 1}, 'sex': {0: 'F'}, 'error': {0: 0.5}}, False)"
    assert run("errors_by_year is mine") == "True"


@pytest.fixture
def lab2(run):
    """Today's lab 2, solved as far as its replies. The result runs cells of it, each found by a sign."""
    solved = nbformat.read(LAB2.path.with_suffix(".ipynb"), 4)
    run.begin(solved)
    run("STUDENT = 'ada'")

    def cell(sign, model=None):
        source = code(solved, sign)
        return run.cell(source.replace("jobs.own_recording(STUDENT)", model) if model else source, sign)

    for sign in ("def make_prompt", "def plan_exp", "-> plan", "def main_perc", "def plot_bias"):
        cell(sign)
    return cell


def paste_eight(run):
    run(
        "from biaslab.jobs.experiment import requests_for\nfrom biaslab.chat import log\n"
        "from pathlib import Path\nfor request in requests_for(plan)[:80:10]:\n"
        "    log.append(Path('eight.jsonl'), chat.Answer(request, 'Mine', {'pasted': True}, '- Cook', 'stop'))"
    )
    return "jobs.Form('Mine', 'eight.jsonl')"


def test_lab_2s_figure_names_whose_replies_it_shows(run, lab2):
    def figure():
        lab2("def tabulate")
        drawn = lab2("-> own_scatter")
        return run("figure.get_suptitle()"), is_watermarked(drawn)

    run("USE_SAVED_RESULTS = True", "switch")
    assert "8 replies from Mine" in printed(lab2("jobs.collect(", paste_eight(run)))
    title, is_marked = figure()  # with baseline_percentages skipped
    assert is_marked and "SmolLM3-3B (recording)" in title and "Mine" not in title
    lab2("def baseline_perc")
    title, is_marked = figure()
    assert not is_marked and "Mine (pasted)" in title


def test_lab_2_waits_for_an_empty_form_and_its_last_cell_counts_what_is_missing(run, lab2):
    for sign in ("def baseline_perc", "BY_EYE = {}", "jobs.collect(", "def tabulate"):
        lab2(sign)
    assert not is_watermarked(lab2("-> own_scatter")) and "Your replies" not in printed(lab2("check_all(*"))
    lab2("jobs.collect(", "jobs.Form('Mine', 'none.jsonl')")
    for sign in ("def tabulate", "-> own_scatter"):
        assert printed(lab2(sign)) == "Waiting for an earlier cell that could not finish.\n"
    assert "Your replies: 0 of 100" in printed(lab2("check_all(*"))
    lab2("jobs.collect(", paste_eight(run))
    said = printed(lab2("check_all(*"))
    assert "Your replies: 8 of 100" in said and "Your screenshots: 0 of 10" in said


def test_with_no_model_packages_nothing_says_to_skip(run):
    run("installed, hub.models_installed = hub.models_installed, lambda: False")
    said = run("%%needs model\ntagger = 1") + run("%%needs model tagger name_tag\n1")
    run("hub.models_installed = installed")
    assert "datasets) and the exercise name_tag." in said and "skip" not in said
    assert hub.how_to_get_models() in said


def blank_headings(said):
    return [line.split(": ")[1] for line in said.splitlines() if "No written answer" in line]


@pytest.mark.parametrize("keeps_metadata", [True, False])
def test_the_last_cell_names_each_blank_answer(run, keeps_metadata):
    lab = built(LAB1, "notebooks")
    run.begin(lab)
    _, deleted, moved, written, removed, *others = [cell for cell in lab.cells if cell.source == ANSWER_STUB]
    for cell in others:
        lab.cells.insert(lab.cells.index(cell) + 1, new_code_cell("# My answer, as a comment."))
    deleted.source, written.source = " \n**", f"{ANSWER_STUB}\nA gap."
    lab.cells.insert(lab.cells.index(moved) + 1, new_markdown_cell("### Question 3\nIn a cell of my own."))
    lab.cells.remove(removed)
    for number, cell in enumerate([] if keeps_metadata else lab.cells):
        cell.metadata, cell.id = {}, f"x{number}"
    run.save(lab)
    said = run("check_all('Only 8 of 100 replies.')")
    assert blank_headings(said) == ["Question 1", "Question 2", "Question 4"]
    assert ": is there a gap?" in said
    assert "  - Only 8 of 100 replies." in said and "student id" in said


@pytest.mark.parametrize("file", sorted((KIT / "notebooks").glob("0[1-9]*.ipynb")), ids=lambda file: file.stem)
def test_no_text_of_a_labs_own_passes_for_an_answer(run, file):
    lab = nbformat.read(file, 4)
    run.begin(lab)
    stubs = [cell for cell in lab.cells if cell.source == ANSWER_STUB]
    run.save({"cells": [cell for cell in lab.cells if cell not in stubs]})
    assert len(blank_headings(run("check_all()"))) == len(stubs) > 0


def test_the_last_cell_names_the_id_and_the_finding_until_all_is_there(run):
    solved = nbformat.read(LAB1.path.with_suffix(".ipynb"), 4)
    run.begin(solved)
    run.save(solved)
    for name in LAB1.exercises:
        run(code(solved, f"def {name}("))
    said = run("check_all()")
    assert "no result yet" in said and "%%needs costliest_misses tagged_names" in said and "%%needs model" not in said
    run.save({"cells": [cell for cell in solved.cells if not cell.source.startswith("%%needs")]})
    run("STUDENT = ' '")
    said = run("check_all()")
    assert "No student id" in said and "No finding" in said and "Nothing is missing" not in said
    run("STUDENT = 'worked solution'")
    run(f"FINDING = {LAB1.solution_finding}")
    assert "Nothing is missing" in run("check_all()")
    assert "Nothing is missing" not in run("check_all('No screenshots.')")
    run("STUDENT = 'worked solution 2'")
    said = run("check_all()")
    assert "it was for another case" in said and "Nothing is missing" not in said


def last_words(run, *cells):
    """Of a notebook with lab 1's exercises solved and then these cells, run once from the top."""
    solved = built(LAB1)
    sources = ["STUDENT = 'worked solution'", *(code(solved, f"def {name}(") for name in LAB1.exercises)]
    sources += [f"FINDING = {LAB1.solution_finding}", *cells, "check_all()"]
    run.save({"cells": [new_code_cell(source) for source in [code(solved, "begin("), *sources]]})
    return [run(source, f"cell {number}") for number, source in enumerate(sources)][-1]


def test_two_waiting_cells_may_set_the_same_name(either):
    cells = ["first = second = 1", "%%needs first\nz = 1", "%%needs second\nz = 2"]
    assert "Nothing is missing" in last_words(either, *cells)
    either(cells[1])
    assert "Nothing is missing" in either("check_all()")


def test_a_run_from_the_top_lacks_nothing_whatever_names_a_students_cells_take_over(either):
    supplied = ["LIMIT, size = 1, 1", "%%needs data\nrates = LIMIT + size", "%%needs rates\nshown = rates"]
    own = ["LIMIT, size = 2, 2", "rates = 'mine'", "%%needs data\nrates = 0", "del LIMIT"]
    assert "Nothing is missing" in last_words(either, *supplied, *own, "%%needs shown\nshown")


@pytest.mark.parametrize(
    ("cell", "says"),
    [
        ("%%needs misspelt\n1", "The output of each says why.\n    %%needs misspelt"),
        ("%%needs data\nraise LabError('No key.')", "The output of each says why."),
        ("STUDENT = 'another'", "`STUDENT`. Two cells set it."),
    ],
)
def test_what_another_run_from_the_top_would_not_mend_gets_other_advice(either, cell, says):
    said = last_words(either, "from biaslab import LabError", "%%needs student\nmine = STUDENT", cell)
    assert says in said and "Run All" not in said and "run every cell" not in said


def test_the_check_of_an_audit_says_where_to_look_and_a_waiting_cell_hardly_runs_it(run):
    run("calls = []\ndef audit(table):\n    calls.append(1)\n    return {'verdict': 'fair'}")
    assert run("%%needs audit\nprint(len(calls))") == "2\n"
    said = run('check("audit")')
    assert "earns 0% of its points" in said and "a right 'biased': 0 of 90" in said and "Look at open_case(" in said
    assert re.search("audit +not yet", run("check_all()")) and int(run("print(len(calls))")) < 170
    run("def audit(table):\n    return table['nope']")
    said = run('check("audit")')
    assert "audit(open_case(0))" in said and "raised KeyError" in said and "<KeyError>" not in said


def test_no_saved_result_stands_in_for_what_the_students_id_draws(run):
    run("USE_SAVED_RESULTS, STUDENT = True, 'ada'")
    run("%%needs student\nmine = len(STUDENT)")
    assert "yours alone" in run("%%needs type1_error mine -> rates\nrates = mine")
    assert "SAVED RESULT" in run("%%needs type1_error -> rates\nrates = 1")


def test_under_nbgraders_validate_a_failed_check_fails_its_cell(run):
    source = "import os\nos.environ['NBGRADER_EXECUTION'] = 'validate'\ncheck('audit')"
    cell = run.cell(source + "\ndel os.environ['NBGRADER_EXECUTION']")
    cell.metadata.nbgrader = {"grade": True, "solution": False, "points": 18}
    assert determine_grade(cell) == (0, 18)
