"""A student's first minutes in JupyterLab. They take lab 3, which has the sliders and loads no model."""

import re

import nbformat
import pytest
from playwright.sync_api import expect
from support import KIT, printed, run_cells

from biasgrade.lab.master import find_lab, marked

LAB = find_lab("3")
EXERCISE = next(iter(LAB.exercises))
SOLUTION = re.search(r"# BEGIN SOLUTION\n(.*)\n *# END", marked(LAB.cells, "exercise")[EXERCISE].source, re.S)[1]
# WCAG's ratio between the colour of an element's text and the first solid colour behind it.
CONTRAST = """element => {
    const parts = colour => colour.match(/[\\d.]+/g).map(Number);
    const light = colour => parts(colour).slice(0, 3).map(v => (v / 255) ** 2.2)
        .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
    let behind = element;
    while (parts(getComputedStyle(behind).backgroundColor)[3] < 1) behind = behind.parentElement;
    const ratio = light(getComputedStyle(element).color) / light(getComputedStyle(behind).backgroundColor);
    return Math.max(ratio, 1 / ratio);
}"""


def menu(page, *labels):
    page.locator(".lm-MenuBar-itemLabel").get_by_text(labels[0], exact=True).click()
    for label in labels[1:]:
        page.locator(".lm-Menu-item:not(.lm-mod-disabled) .lm-Menu-itemLabel").get_by_text(label, exact=True).click()


def notebook(page, title):
    return page.locator(".jp-NotebookPanel", has=page.locator("h1", has_text=title))


def run_all(page, panel):
    expect(panel.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute("data-status", "idle")
    expect(page.locator("#jp-main-statusbar")).to_contain_text("(ipykernel) | Idle")  # the indicator is idle sooner
    panel.locator("h1").click()
    menu(page, "Run", "Run All Cells")


def replace_lines(page, cell, first, count, text):
    """Select whole lines, from the one that holds `first`, and type over them."""
    cell.scroll_into_view_if_needed()
    cell.locator(".cm-line", has_text=first).click(position={"x": 8, "y": 5})
    page.keyboard.press("End")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowUp")
    for _ in range(count):
        page.keyboard.press("Shift+ArrowDown")
    page.keyboard.insert_text(text)


@pytest.fixture(scope="module")
def start_page(page, serve, tmp_path_factory):
    with serve("biaslab.cli", "start", tmp_path_factory.mktemp("work")) as server:
        page.goto(server.opening_page)
        yield notebook(page, "Bias Lab")


@pytest.fixture(scope="module")
def lab(page, start_page):
    """Opened from the start page, switched to the saved results, and run to its end with no exercise done."""
    start_page.get_by_role("link", name=LAB.title).click()
    lab = notebook(page, LAB.title)
    expect(lab).to_be_visible()
    switch = lab.locator(".jp-CodeCell", has_text="USE_SAVED_RESULTS = False")
    switch.scroll_into_view_if_needed()
    switch.locator(".cm-content").fill("USE_SAVED_RESULTS = True")
    run_all(page, lab)
    expect(lab.locator(".jp-OutputArea", has_text="Still to do:")).to_be_attached()
    return lab


def test_the_start_page_opens_and_runs(start_page, tmp_path):
    expect(start_page).to_be_visible()
    cells = run_cells(nbformat.read(KIT / "notebooks/00_start_here.ipynb", 4), tmp_path).cells
    assert "Bias Lab is installed." in "".join(map(printed, cells))


def test_an_untouched_lab_runs_with_no_error(lab):
    assert lab.locator("[data-mime-type='application/vnd.jupyter.stderr']").all_text_contents() == []


def test_jupyterlab_is_quiet_and_the_install_is_folded_away(page, lab):
    assert page.locator(".jp-toast-message").all_text_contents() == []
    lab.locator("h1").scroll_into_view_if_needed()
    install, setup = lab.locator(".jp-CodeCell").nth(0), lab.locator(".jp-CodeCell").nth(1)
    expect(install.locator(".jp-InputPlaceholder")).to_contain_text("installs Bias Lab")
    expect(setup.locator(".cm-lineWrapping")).to_contain_text("begin(")


def test_a_todo_is_filled_in_and_its_check_passes(page, lab):
    said = lab.locator(".jp-CodeCell", has_text=f'check("{EXERCISE}")').locator(".jp-OutputArea")
    expect(said).to_contain_text(f"{EXERCISE}: not started")
    replace_lines(page, lab.locator(".jp-CodeCell", has_text=f"def {EXERCISE}("), "# TODO", 2, SOLUTION)
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Shift+Enter")
    expect(said).to_contain_text(f"{EXERCISE}: passed all")


def move_sliders(lab, key, to):
    board = lab.locator(".sliders table")
    board.scroll_into_view_if_needed()
    for number in range(2):
        before = board.text_content()
        lab.get_by_role("slider").nth(number).press(key)
        expect(lab.locator(".sliders output").nth(number)).to_have_text(to)
        expect(board).not_to_have_text(before)


def test_the_sliders_redraw_the_scoreboard(lab):
    move_sliders(lab, "ArrowRight", to="6")


@pytest.mark.parametrize("theme", ["JupyterLab Light", "JupyterLab Dark"])
def test_a_figure_and_a_hint_can_be_read(page, lab, theme):
    menu(page, "Settings", "Theme", theme)
    expect(page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)

    figure = lab.locator(".jp-RenderedImage img").first
    figure.scroll_into_view_if_needed()
    expect(figure).to_be_in_viewport()
    assert figure.evaluate("image => image.naturalWidth") > 500
    # Black labels need the figure's own white paper under them.
    corner = """image => {
        const pen = new OffscreenCanvas(1, 1).getContext('2d');
        pen.drawImage(image, 0, 0);
        return [...pen.getImageData(0, 0, 1, 1).data];
    }"""
    assert figure.evaluate(corner) == [255, 255, 255, 255]

    hint = lab.locator("details", has_text="Hint").first
    text = hint.locator("p").first
    hint.scroll_into_view_if_needed()
    expect(text).to_be_hidden()
    hint.locator("summary").click()
    expect(text).to_be_visible()
    assert text.evaluate(CONTRAST) > 4.5
    hint.locator("summary").click()

    verdict = lab.locator(".sliders td").last
    verdict.scroll_into_view_if_needed()
    assert verdict.evaluate(CONTRAST) > 4.5


def test_the_last_cell_finds_the_blank_answers_in_the_open_file(lab):
    said = lab.locator(".jp-OutputArea", has_text="Still to do:")
    for question in LAB.questions.values():
        expect(said).to_contain_text(f"No written answer: {question.heading}")


def test_after_a_restart_a_check_points_to_the_set_up_cell_and_the_sliders_still_work(page, lab):
    menu(page, "Kernel", "Restart Kernel…")
    page.locator(".jp-Dialog button.jp-mod-accept").click()
    move_sliders(lab, "ArrowRight", to="7")
    with page.expect_response(lambda reply: reply.request.method == "PUT" and "/api/contents/" in reply.url):
        menu(page, "File", "Save Notebook")
    page.reload()
    lab.locator(".jp-CodeCell", has_text="threshold_sliders(").scroll_into_view_if_needed()
    move_sliders(lab, "ArrowLeft", to="4")

    cell = lab.locator(".jp-CodeCell", has_text=f'check("{EXERCISE}")')
    cell.scroll_into_view_if_needed()
    cell.locator(".jp-InputPrompt").click()
    expect(page.locator("#jp-main-statusbar")).to_contain_text("(ipykernel) | Idle")
    menu(page, "Run", "Run Selected Cell")
    expect(cell.locator(".jp-OutputArea")).to_contain_text("Run the set-up cell")
