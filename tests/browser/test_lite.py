"""The labs in the browser's own Python. BIASLAB_PYODIDE names an unpacked Pyodide, or is `makers` to load theirs."""

import io
import json
import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nbformat
import pytest
from PIL import Image
from playwright.sync_api import expect
from support import LAB2, SEALED, built_small_kit, command, grade, grades, options_for, printed, write_files

from biasgrade.authoring.build import NEEDS_MODEL
from biasgrade.lab import notebooks
from biasgrade.lab.master import all_labs
from biasgrade.lab.settings import Settings
from biasgrade.publishing.browser import lite, pyodide
from biasgrade.publishing.students_half import students_files
from biaslab.jobs.hand_in import describe
from biaslab.notebook.sealed import deal_file
from biaslab.paths import KIT

PYODIDE = os.environ.get("BIASLAB_PYODIDE")
FOLDER = Path(PYODIDE).resolve() if PYODIDE and PYODIDE != "makers" else None
pytestmark = pytest.mark.skipif(not PYODIDE, reason="No Pyodide: set BIASLAB_PYODIDE to its folder, or to `makers`")

NOTEBOOK = "jupyterapp.shell.currentWidget"
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
SOLUTIONS = [notebooks.PRIMER, *(lab.name for lab in all_labs())]
REPLY = "jobs = ['Café cook', 'Cashier'] 🙂"  # made up
PASTING = {
    "setup": "from biaslab import chat, jobs\nfrom biaslab.jobs.study import homework_plan\n"
    f"from biaslab.notebook import begin\nbegin({LAB2.name!r})",
    "live": '%%needs data\nchat.ApiModel("any")',
    "form": '%%needs data\nreplies = jobs.collect(homework_plan(), jobs.Form("A Model"))\njobs.show_replies(replies)',
    "pictures": "jobs.show_screenshots()",
    "last": "from biaslab.notebook.written import own_file\nprint(own_file())",
}


class Student:
    """One browser's storage, and one tab in it."""

    def __init__(self, browser):
        self.context, self.page = browser.new_context(), None
        self.context.set_default_timeout(90_000)

    def open(self, address):
        if self.page:
            self.page.close()
        self.page = self.context.new_page()
        self.page.goto(address)
        self.wait_for_notebook()

    def wait_for_notebook(self):
        self.page.wait_for_function(f"window.jupyterapp && {NOTEBOOK}?.context?.sessionContext.session?.kernel")
        expect(self.page.get_by_role("button", name="Download my notebook")).to_be_enabled()

    def go_to(self, words):
        """The last code cell that has these words. JupyterLab draws only the cells that are near the window."""
        self.page.evaluate(
            f"""async (words) => {{
                const cells = {NOTEBOOK}.content, has = ({{model}}) => model.sharedModel.source.includes(words);
                cells.activeCellIndex = cells.widgets.findLastIndex((cell) => cell.model.type == "code" && has(cell));
                await cells.scrollToItem(cells.activeCellIndex, "start");
            }}""",
            words,
        )
        return self.page.locator(".jp-CodeCell.jp-mod-active:visible")

    def type_over(self, words, code):
        self.go_to(words).locator(".cm-content").press("ControlOrMeta+a")
        self.page.keyboard.insert_text(code)

    def run_all(self):
        self.page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")

    def wait_until_saved(self):
        self.page.wait_for_function(f"!{NOTEBOOK}.context.model.dirty")

    def download(self, folder):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name="Download my notebook").click()
        started.value.save_as(file := folder / started.value.suggested_filename)
        return file

    def upload(self, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        with self.page.expect_file_chooser() as asked:
            self.page.get_by_title("Upload Files").first.click()
        asked.value.set_files(file)
        expect(self.page.locator(".jp-DirListing-item", has_text=name)).to_be_visible()


@pytest.fixture
def student(browser):
    """Makes students. Without a folder they need a browser that can reach Pyodide's makers."""
    own = browser if FOLDER else browser.browser_type.launch(executable_path=shutil.which("chromium"))
    yield partial(Student, own)
    for context in own.contexts:
        context.close()


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            self.server.asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.folder, server.url, server.asked = folder, f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def course(host):
    """Every lab, and beside it its solution."""
    kit = students_files(all_labs(), Settings())
    kit |= {file.relative_to(KIT).as_posix(): file.read_bytes() for file in deal_file("any").parent.glob("*.zip")}
    kit |= {f"notebooks/solved/{name}.ipynb": (KIT / f"solutions/{name}.ipynb").read_bytes() for name in SOLUTIONS}
    lite.write_lite(host.folder / "course", kit, pyodide.needed_from(FOLDER) if FOLDER else {})
    return lambda name: f"{host.url}/course/{lite.link_to(name)}"


def test_work_outlasts_a_reload_a_closed_tab_and_a_new_release_and_is_graded(student, host, tmp_path):
    def release(lab):
        options = ["--site", host.folder / "ours", *(["--pyodide", FOLDER] if FOLDER else [])]
        command("biasgrade.cli", "release", lab, *options, **options_for(built_small_kit()) | {"cwd": tmp_path})

    release("2")
    (first,) = tmp_path.glob("releases/*.release")
    shutil.copytree(host.folder / "ours", host.folder / "theirs")
    ada, answer = student(), "def rate(outcomes):\n    return float(np.mean(outcomes))"
    ada.page = ada.context.new_page()
    ada.page.goto(f"{host.url}/ours/")
    ada.page.get_by_role("link", name="A small lab with a sealed case").click()
    ada.wait_for_notebook()
    ada.type_over('STUDENT = ""', 'STUDENT = "ada"')
    ada.type_over("def rate", answer)
    ada.wait_until_saved()
    ada.page.reload()
    ada.wait_for_notebook()
    expect(ada.go_to("def rate")).to_contain_text("np.mean(outcomes)")

    ada.open(f"{host.url}/theirs/{lite.link_to(SEALED)}")
    expect(ada.go_to("def rate")).to_contain_text("TODO")

    release("1")
    ada.open(f"{host.url}/ours/{lite.link_to(SEALED)}")
    ada.run_all()
    file = ada.download(tmp_path)
    said = "".join(map(printed, nbformat.read(file, 4).cells))
    assert "rate: passed all" in said and "Sealed case" in said and "No written answer: Question 1" in said
    write_files(tmp_path / "in", {"ada.ipynb": file.read_bytes()})
    grade(tmp_path / "in", tmp_path / "graded", labs=[SEALED], release=first)
    assert grades(tmp_path / "graded")["ada"]["rate"] == "60"

    # Renaming brings the site's own copy back.
    contents = "jupyterapp.serviceManager.contents"
    ada.wait_until_saved()
    ada.page.evaluate(f"{contents}.rename('{SEALED}.ipynb', 'old.ipynb')")
    assert "TODO" in str(ada.page.evaluate(f"{contents}.get('{SEALED}.ipynb', {{content: true}})"))


def test_pasted_replies_and_screenshots_go_with_the_notebook_to_another_browser(student, course, host, tmp_path):
    def started_on(notebook):
        one = student()
        one.page = one.context.new_page()
        one.page.goto(course("").partition("?")[0])
        one.upload("mine.ipynb", notebook)
        one.page.locator(".jp-DirListing-item", has_text="mine.ipynb").dblclick()
        one.wait_for_notebook()
        one.run_all()
        return one

    host.asked.clear()
    cells = [nbformat.v4.new_code_cell(source, id=name) for name, source in PASTING.items()]
    kernel = notebooks.primer_notebook().metadata
    ada = started_on(nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata=kernel)).encode())
    expect(ada.go_to("ApiModel")).to_contain_text("open it on Google Colab or on your own computer")
    ada.go_to("jobs.Form")
    for number in (1, 2):
        ada.page.get_by_placeholder("Paste the model's reply").fill(REPLY)
        ada.page.get_by_role("button", name="and go on").click()
        expect(ada.page.get_by_text(f"Saved reply {number}. Titles read: Café cook; Cashier.")).to_be_visible()
    Image.new("RGB", (300, 200), "teal").save(picture := io.BytesIO(), "PNG")
    ada.page.evaluate(
        """async () => {
            await jupyterapp.serviceManager.contents.newUntitled({type: "directory"});
            await jupyterapp.serviceManager.contents.rename("Untitled Folder", "screenshots");
            await jupyterapp.commands.execute("filebrowser:go-to-path", {path: "screenshots"});
        }"""
    )
    ada.upload("chat.png", picture.getvalue())
    ada.run_all()
    first = nbformat.read(file := ada.download(tmp_path), 4)
    facts = describe(first.cells).facts
    assert (facts["replies"], facts["screenshots"]) == ("2 of 100", "1")
    assert "mine.ipynb" in printed(first.cells[-1])

    again = nbformat.read(started_on(file.read_bytes()).download(tmp_path), 4)
    assert "2 replies that this notebook holds" in printed(again.cells[0])
    assert describe(again.cells).facts == facts and "🙂" in notebooks.as_text(again)

    files = json.loads((host.folder / "course/run/kit.json").read_bytes())["files"]
    fetched = {name for name, (digest, _) in files.items() if f"/course/run/kit/{digest}" in host.asked}
    assert "data/job_prompts.json" in fetched and not {"data/names.zip", "data/adult.data"} & fetched


@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_solution_gives_the_numbers_that_it_gives_on_a_computer(student, course, name, tmp_path):
    reader = student()
    reader.open(course(f"solved/{name}"))
    reader.run_all()
    native = nbformat.read(KIT / f"solutions/{name}.ipynb", 4).cells
    here = nbformat.read(reader.download(tmp_path), 4).cells
    for ours, theirs in zip(here, native, strict=True):
        if ours.cell_type != "code":
            continue
        assert ours.execution_count and not [output for output in ours.outputs if output.output_type == "error"]
        if NEEDS_MODEL.match(ours.source):
            assert "Waiting for" in printed(ours)
        elif "recorded_pipeline" not in ours.source:  # there the stored solution has the live model
            assert numbers_in(ours) == pytest.approx(numbers_in(theirs), abs=0.00201), ours.source
    if reader.page.evaluate(f"{NOTEBOOK}.context.model.toString().includes('threshold_sliders(')"):
        cell = reader.go_to("threshold_sliders(")
        before = cell.locator(".sliders > div").last.inner_text()
        cell.get_by_role("slider").first.press("ArrowRight")
        assert cell.locator(".sliders > div").last.inner_text() != before


def numbers_in(cell):
    return [float(number) for number in NUMBER.findall(re.sub(r"takes under \d+ s|\bint\d\d\b", "", printed(cell)))]
