"""The labs in the browser's own Python. BIASLAB_PYODIDE names an unpacked Pyodide, or is `makers` to load theirs."""

import io
import json
import os
import re
import shutil
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import psutil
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
STUCK = 900  # seconds
MAY_DIFFER = r"takes under \d+ s|\bint\d\d\b|\w+\.ipynb"
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
SOLUTIONS = [notebooks.PRIMER, *(lab.name for lab in all_labs())]
ELSEWHERE = "open it on Google Colab or on your own computer"
RUNNING = f"""[...{NOTEBOOK}.context.model.cells].filter((cell) => cell.executionState == "running")
    .map((cell) => cell.sharedModel.source)"""
REPLY = "jobs = ['Café cook', 'Cashier'] 🙂"  # made up
PASTING = {
    "setup": "from biaslab import chat, jobs\nfrom biaslab.jobs.study import homework_plan\n"
    f"from biaslab.notebook import begin\nbegin({LAB2.name!r})",
    "live": '%%needs data\nchat.ApiModel("any")',
    "form": '%%needs data\nreplies = jobs.collect(homework_plan(), jobs.Form("A Model"))\njobs.show_replies(replies)',
    "pictures": "jobs.show_screenshots()",
    "last": "from biaslab.notebook.written import own_file\nprint(own_file())",
}

COUNTING = """
import numpy as np
from biaslab import credit, data
from biaslab.notebook import begin, open_case, own_case

births, adult = data.baby_names(), data.adult().query("split == 'train'")
tables = [births, adult, data.compas(), credit.applicants()]
for lab in AUDITED:
    begin(lab)
    tables += [open_case(0), own_case("ada")]
for table in tables:
    for _, column in table.select_dtypes("integer").items():
        assert column.dtype == "int64"
        n1, n2 = column.to_numpy()[:36].sum(), column.to_numpy()[-36:].sum()
        if max(n1, n2) < 1_000_000:  # or 64 bits would not hold it either
            assert n1 * n2 * (n1 + n2) == int(n1) * int(n2) * int(n1 + n2)
assert np.dot(births["count"], births["count"]) == sum(count**2 for count in births["count"])

# A sum of numpy's booleans has 32 bits. No exercise is given more people than these.
people = (adult["age"].to_numpy() > 0).sum()
assert people.dtype == "int32" and people**2 == len(adult) ** 2
print("All exact")
"""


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

    def upload_and_run(self, course, notebook):
        self.page = self.context.new_page()
        self.page.goto(course("").partition("?")[0])
        self.upload("mine.ipynb", notebook)
        self.page.locator(".jp-DirListing-item", has_text="mine.ipynb").dblclick()
        self.wait_for_notebook()
        self.run_all()


def notebook_of(sources):
    cells = [nbformat.v4.new_code_cell(source, id=name) for name, source in sources.items()]
    return nbformat.writes(
        nbformat.v4.new_notebook(cells=cells, metadata=notebooks.primer_notebook().metadata)
    ).encode()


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
    ada.page.add_init_script("navigator.storage.persist = () => (window.askedToPersist = true)")
    ada.page.goto(f"{host.url}/ours/")
    ada.page.get_by_role("link", name="A small lab with a sealed case").click()
    ada.wait_for_notebook()
    assert ada.page.evaluate("window.askedToPersist")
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
    host.asked.clear()
    ada = student()
    ada.upload_and_run(course, notebook_of(PASTING))
    expect(ada.go_to("ApiModel")).to_contain_text(ELSEWHERE)
    ada.go_to("jobs.Form")
    for number in (1, 2):
        ada.page.get_by_placeholder("Paste the model's reply").fill(REPLY)
        ada.page.get_by_role("button", name="and go on").click()
        expect(ada.page.get_by_text(f"Saved reply {number}. Titles read: Café cook; Cashier.")).to_be_visible()
    just_pasted = ada.download(tmp_path).read_bytes()  # its cell has not run again
    Image.new("RGB", (300, 200), "teal").save(picture := io.BytesIO(), "PNG")
    ada.page.evaluate("jupyterapp.commands.execute('filebrowser:go-to-path', {path: 'screenshots'})")
    ada.upload("chat.png", picture.getvalue())
    ada.run_all()
    first = nbformat.read(file := ada.download(tmp_path), 4)
    facts = describe(first.cells).facts
    assert (facts["replies"], facts["screenshots"]) == ("2 of 100", "1")
    assert "mine.ipynb" in printed(first.cells[-1])
    kernel = f"{NOTEBOOK}.context.sessionContext.session.kernel"
    completed = ada.page.evaluate(f"{kernel}.requestComplete({{code: 'jobs.Fo', cursor_pos: 7}})")
    assert "Form" in str(completed["content"]["matches"])

    elsewhere = student()
    elsewhere.upload_and_run(course, file.read_bytes())
    again = nbformat.read(elsewhere.download(tmp_path), 4)
    assert "2 replies that this notebook holds" in printed(again.cells[0])
    assert describe(again.cells).facts == facts and "🙂" in notebooks.as_text(again)

    hurried = student()
    hurried.upload_and_run(course, just_pasted)
    assert describe(nbformat.read(hurried.download(tmp_path), 4).cells).facts["replies"] == "2 of 100"

    files = json.loads((host.folder / "course/run/kit.json").read_bytes())["files"]
    fetched = {name for name, (digest, _) in files.items() if f"/course/run/kit/{digest}" in host.asked}
    assert "data/job_prompts.json" in fetched and not {"data/names.zip", "data/adult.data"} & fetched


def test_products_of_the_labs_counts_do_not_overflow(student, course, tmp_path):
    audited = [lab.name for lab in all_labs() if lab.findings]
    ada = student()
    ada.upload_and_run(course, notebook_of({"counting": f"AUDITED = {audited}{COUNTING}"}))
    (cell,) = nbformat.read(ada.download(tmp_path), 4).cells
    assert "All exact" in printed(cell), cell.outputs[-1]


@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_solution_gives_the_numbers_that_it_gives_on_a_computer(student, course, host, name, tmp_path):
    reader = student()
    print(f"\n{name}: {cost_of_running(reader, course(f'solved/{name}'), host)}")  # for docs/benchmarks.md, with -s
    native = nbformat.read(KIT / f"solutions/{name}.ipynb", 4).cells
    here = nbformat.read(reader.download(tmp_path), 4).cells
    for ours, theirs in zip(here, native, strict=True):
        if ours.cell_type != "code":
            continue
        assert ours.execution_count and not [output for output in ours.outputs if output.output_type == "error"]
        if NEEDS_MODEL.match(ours.source):
            assert "Waiting for" in printed(ours) and ELSEWHERE in printed(ours)
        else:
            assert numbers_in(ours) == pytest.approx(numbers_in(theirs), abs=0.00201), ours.source
            assert figures_in(ours) == figures_in(theirs), ours.source
        if ours.source == 'check("audit")':
            assert "audit: passed" in printed(ours) and figures_in(ours) == 1
    if reader.page.evaluate(f"{NOTEBOOK}.context.model.toString().includes('threshold_sliders(')"):
        cell = reader.go_to("threshold_sliders(")
        before = cell.locator(".sliders > div").last.inner_text()
        cell.get_by_role("slider").first.press("ArrowRight")
        assert cell.locator(".sliders > div").last.inner_text() != before


def cost_of_running(reader, address, host):
    """Open a notebook with an empty cache, and run it all. The memory is that of the browser's largest process."""
    host.asked.clear()
    started, memory, first_check = time.monotonic(), 0, "no check"

    def so_far():
        files = [host.folder / unquote(urlsplit(path).path[1:]) for path in host.asked]
        fetched = sum(file.stat().st_size for file in files if file.is_file())
        return f"{time.monotonic() - started:.0f} s, {fetched / 1e6:.0f} MB fetched"

    reader.open(address)
    reader.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(reader.page.get_by_role("progressbar", name="Loading")).to_be_visible()
    reader.page.wait_for_function(f"{RUNNING}.length")
    checks = "".join(reader.page.evaluate(RUNNING)).count('check("')
    while running := reader.page.evaluate(RUNNING):
        if first_check == "no check" and "".join(running).count('check("') < checks:
            first_check = f"first check after {so_far()}"
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                memory = max(memory, process.memory_info().rss)
        assert time.monotonic() - started < STUCK
        reader.page.wait_for_timeout(400)
    return f"{so_far()}, {memory / 1e9:.2f} GB; {first_check}"


def figures_in(cell):
    return sum("image/png" in output.get("data", {}) for output in cell.outputs)


def numbers_in(cell):
    return [float(number) for number in NUMBER.findall(re.sub(MAY_DIFFER, "", printed(cell)))]
