"""Lab 2's notebook, copied alone to another folder and run in a real kernel. The replies are made up."""

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbformat.v4 import new_code_cell, new_notebook, new_output
from PIL import Image
from support import printed, run_cells

from biaslab import chat, jobs
from biaslab.chat import log
from biaslab.jobs import hand_in
from biaslab.jobs.display import REPLIES_TYPE
from biaslab.jobs.experiment import requests_for
from biaslab.jobs.study import PASTED_SETTINGS, homework_plan

SET_UP = (
    "from biaslab import chat, jobs\nfrom biaslab.jobs.study import homework_plan\n"
    'from biaslab.notebook import begin\nbegin("02_job_recommendations")'
)
# Its key's variable is unset, so asking it anything would fail before a request is sent.
API = 'chat.ApiModel("Live", temperature=0.5)'
MODELS = ['jobs.Form("Page", "logs/page.jsonl")', 'jobs.Sheet("mine.csv")', API]
TEXTS = [f"- Cook {number}" for number in range(100)]


def write_log(path, model, settings):
    log.require_writable(path)
    for request, text in zip(requests_for(homework_plan()), TEXTS, strict=True):
        log.append(path, chat.Answer(request, model, settings, text, "stop"))


def outputs_of(source):
    InteractiveShell.instance()
    with capture_output() as shown:
        exec(source, {"chat": chat, "jobs": jobs, "homework_plan": homework_plan})
    return [new_output("display_data", output.data, metadata=output.metadata) for output in shown.outputs]


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """With replies from a form, a sheet and an API, and ten screenshots. Its new folder is the working one."""
    for folder in ("first/screenshots", "second"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.chdir(first := tmp_path / "first")
    write_log(first / "logs/page.jsonl", "Page", PASTED_SETTINGS)
    write_log(first / "my_replies.jsonl", "Sheet", PASTED_SETTINGS)
    write_log(first / "my_replies.jsonl", "Live", eval(API).settings)
    for number in range(10):
        Image.new("RGB", (9, 9)).save(f"screenshots/{number}.png")
    sources = [f"jobs.show_replies(jobs.collect(homework_plan(), {model}))" for model in MODELS]
    cells = [new_code_cell(source, outputs=outputs_of(source)) for source in [*sources, "jobs.show_screenshots()"]]
    monkeypatch.chdir(tmp_path / "second")
    made = new_notebook(cells=[new_code_cell(SET_UP), *cells])
    nbformat.write(made, "mine.ipynb")
    return made


def held(cells):
    data = [output.get("data", {}) for cell in cells for output in cell["outputs"]]
    tables = [one[REPLIES_TYPE] for one in data if REPLIES_TYPE in one]
    replies = {table["model"]: [row["reply"] for row in table["replies"]] for table in tables}
    return replies, sum("image/jpeg" in one for one in data)


@pytest.mark.parametrize("is_named", [True, False], ids=["as JupyterLab names it", "found by its lab"])
def test_nothing_is_lost_though_the_cells_wait_and_the_notebook_is_saved_empty(notebook, monkeypatch, is_named):
    monkeypatch.setenv("JPY_SESSION_NAME", "mine.ipynb" if is_named else "")
    [set_up] = run_cells([SET_UP], ".").cells
    assert "100 replies" in printed(set_up) and "10 screenshots" in printed(set_up)
    for cell in notebook.cells:
        cell.outputs = []
    nbformat.write(notebook, "mine.ipynb")
    assert held(run_cells(notebook, ".").cells) == (dict.fromkeys(["Page", "Sheet", "Live"], TEXTS), 10)


def test_a_notebook_that_saved_only_its_replies_words_is_taken_up(notebook, monkeypatch):
    del notebook.cells[1]
    for cell in notebook.cells[1:3]:
        saved = cell.outputs[-1].data[REPLIES_TYPE]
        for part in (saved, *saved["replies"]):
            for key in ("log", "settings", "text", "details"):
                part.pop(key, None)
    nbformat.write(notebook, "mine.ipynb")
    monkeypatch.setenv("JPY_SESSION_NAME", "mine.ipynb")
    hand_in.restore_files()
    again = [{"outputs": outputs_of(cell.source)} for cell in notebook.cells[1:]]
    assert held(again) == (dict.fromkeys(["Sheet", "Live"], TEXTS), 10)


def test_what_was_mended_or_deleted_since_the_last_save_stays_so(notebook, tmp_path, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", "mine.ipynb")
    hand_in.restore_files()
    form, requests = eval(MODELS[0]), requests_for(homework_plan())
    log.append(form.path, chat.Answer(requests[0], "Page", PASTED_SETTINGS, "- Tutor", "stop"))
    (tmp_path / "second/screenshots/3.png.jpg").unlink()
    hand_in.restore_files()
    assert form.saved(requests)[0].reply == "- Tutor" and len(list(tmp_path.glob("second/screenshots/*"))) == 9


def test_where_the_notebook_cannot_be_read_the_student_is_told(tmp_path, monkeypatch, capsys):
    InteractiveShell.instance()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("biaslab.kernel.someone_is_there", lambda: True)
    hand_in.restore_files()
    assert "Revision history" in capsys.readouterr().out


def test_replies_pasted_since_the_cell_ran_come_with_the_notebook(notebook, monkeypatch):
    """Each save in the form renews its note, and leaves the table under it as it was."""
    monkeypatch.chdir("../first")
    form, requests = eval(MODELS[0]), requests_for(homework_plan())
    log.append(form.path, chat.Answer(requests[0], "Page", PASTED_SETTINGS, "- Tutor", "stop", {"titles": ["Coach"]}))
    notebook.cells[1].outputs[0] = new_output("display_data", form._note(requests))
    pasted = form.saved(requests)
    monkeypatch.chdir("../second")
    nbformat.write(notebook, "mine.ipynb")
    monkeypatch.setenv("JPY_SESSION_NAME", "mine.ipynb")
    hand_in.restore_files()
    assert eval(MODELS[0]).saved(requests) == pasted and pasted[0].reply == "- Tutor"
