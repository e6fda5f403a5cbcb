"""A marker in formgrader and in the report, and a student who reads their feedback. The hand-in is full of scripts."""

import base64
import io
import re

import pytest
from nbformat.v4 import new_output
from PIL import Image
from playwright.sync_api import expect
from support import (
    SEALED,
    SMALL,
    SMALL_RUBRICS,
    HandIn,
    command,
    grade,
    grades,
    read_csv,
    small_scheme,
    text_of,
    write_files,
)

from biasgrade.scoring.sanitise import safe_markdown

RAN = "window.ran = true"
SCRIPTS = f"My answer. <script>{RAN}</script> <img src=x onerror='{RAN}'> <svg onload='{RAN}'></svg>"
SCRIPTS += f"<iframe srcdoc='<script>parent.ran = true</script>'></iframe> <a href='javascript:{RAN}'>my source</a>"
QUESTION = next(iter(SMALL_RUBRICS))
PICTURES = [("image.png", "png", 11), ("image.png", "png", 22), ("wide.webp", "webp", 1500)]  # told apart by width
COPIED = " ".join(f"word{number}" for number in range(60))


def with_pictures(hand_in):
    for name, kind, width in reversed(PICTURES):
        Image.new("RGB", (width, 9)).save(raw := io.BytesIO(), kind)
        hand_in.after(QUESTION, f"![{name}](attachment:{name})", markdown=True)
        attached = {name: {f"image/{kind}": base64.b64encode(raw.getvalue()).decode()}}
        hand_in.cells[hand_in.index(QUESTION) + 1].attachments = attached
    return hand_in.after(QUESTION, r"The share is $$\frac{a}{b}$$", markdown=True)


def shows_pictures_and_maths(answer):
    pictures = answer.locator("img[src^=data]").evaluate_all("all => all.map(one => one.naturalWidth)")
    # Both at one moment, since formgrader may be scrolling.
    above, below = answer.locator("math mi").evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")
    return pictures == [width for _, _, width in PICTURES] and above["bottom"] <= below["top"]


@pytest.fixture(scope="module")
def graded(browser, tmp_path_factory):
    # The other answers are blank, so they get 0 by themselves and this one mark completes the total.
    hand_in = with_pictures(HandIn().set(QUESTION, SCRIPTS))
    for name in list(small_scheme().questions)[1:]:
        hand_in.set(name, "")
    hand_in.set("type2_error-code", f"def type2_error(tags, counts=None):\n    raise ValueError({SCRIPTS!r})")
    shown = {"text/html": SCRIPTS, "text/markdown": SCRIPTS, "application/javascript": RAN}
    shown["image/svg+xml"] = f'<svg xmlns="http://www.w3.org/2000/svg" width="33" height="9" onload="{RAN}"/>'
    hand_in.cell("setup").outputs = [new_output("display_data", {kind: value}) for kind, value in shown.items()]
    root = tmp_path_factory.mktemp("marker")
    grade(write_files(root / "in", {"ann_7_901_lab.ipynb": hand_in}), root / "graded")
    return root / "graded"


def a_script_ran(page):
    page.wait_for_load_state()  # by which time every picture and frame has loaded or failed
    page.get_by_text("my source", exact=True).last.click()
    return page.evaluate("() => new Promise(done => setTimeout(() => done(Boolean(window.ran))))")


def test_the_scripts_run_where_nothing_stops_them(page, tmp_path):
    page.goto((write_files(tmp_path, {"plain.html": SCRIPTS}) / "plain.html").as_uri())
    assert a_script_ran(page)


@pytest.mark.parametrize("policy", ["obeyed", "stripped"])
def test_no_script_runs_in_the_feedback(browser, graded, policy):
    """An LMS's preview may drop the page's Content-Security-Policy."""
    with browser.new_page(bypass_csp=policy == "stripped") as page:
        page.goto((graded / "feedback/ann_7.html").as_uri())
        expect(page.locator(".answer").first).to_contain_text("My answer.")
        expect(page.locator(".advice")).to_contain_text("<script>")
        assert not a_script_ran(page)


def test_formulas_are_set_as_in_jupyter(page):
    page.set_content(safe_markdown(r"$$\begin{aligned} a &= b \quad c \\ d &\not= e \end{aligned}$$"))
    letters = page.locator("mi", has_text=re.compile("[a-d]"))
    a, b, c, d = letters.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")
    assert "&" not in page.inner_text("body") and "≠" in page.inner_text("body")
    assert a["bottom"] <= d["top"] and c["left"] - b["right"] > 12


def test_the_feedback_shows_each_picture_and_typesets_maths(page, graded):
    page.goto((graded / "feedback/ann_7.html").as_uri())
    assert shows_pictures_and_maths(page.locator(".answer").first)


@pytest.fixture(scope="module")
def homework(browser, tmp_path_factory):
    wide = f"| {'a long heading | ' * 12}\n|{'---|' * 12}\n\n    {'code ' * 60}\n\nhttps://example.org/{'x' * 200}"
    second = HandIn(SEALED).set("own_slice", wide).set("rate-code", "def rate(*args):\n    return 0")
    files = {"ann/1.ipynb": with_pictures(HandIn().set(QUESTION, f"{COPIED} {SCRIPTS}")), "ann/2.ipynb": second}
    files["bo/1.ipynb"] = HandIn().set(QUESTION, COPIED)
    root = tmp_path_factory.mktemp("homework")
    return grade(write_files(root / "in", files), root / "graded", labs=[]).path


def test_the_report_and_the_feedback_can_be_read_on_a_phone(browser, homework):
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.goto((homework / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.goto((homework / "feedback/ann.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        widths = page.locator(".advice, .answer").evaluate_all("all => all.map(one => one.offsetWidth)")
        assert len(widths) > 5 and min(widths) > 330


def test_the_report_shows_like_work_side_by_side_and_leads_to_the_feedback(browser, homework):
    with browser.new_page(bypass_csp=True) as page:
        page.goto((homework / "report.html").as_uri())
        expect(page.locator("#attention")).to_contain_text("lab 2: not handed in")
        page.get_by_text(f"ann and bo, in lab 1: {QUESTION}").click()
        left, right = (page.locator(".alike .text").nth(place).bounding_box() for place in (0, 1))
        assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
        assert not page.evaluate("Boolean(window.ran)")
        page.locator("#attention").get_by_role("link", name="bo").click()
        expect(page).to_have_title("Feedback for bo")


def test_a_mark_given_in_formgrader_reaches_the_export(page, serve, graded, tmp_path):
    another_course = f"c.CourseDirectory.root = {str(tmp_path)!r}"
    with serve("biasgrade.cli", "mark", graded, nbgrader_config=another_course) as server:
        page.goto(server.opening_page)
        for link in (SMALL, SMALL, "Submission #1"):
            with page.expect_navigation():
                page.locator("#main-table").get_by_role("link", name=link).click()
        expect(page.get_by_text("Rubric", exact=True)).to_have_count(len(small_scheme().questions))
        page.get_by_role("link", name=small_scheme().questions[QUESTION].heading, exact=True).click()
        expect(page.locator(f"input#{QUESTION}")).to_be_in_viewport()
        # formgrader fills in these placeholders once it is listening to the fields.
        comment = page.locator(f"#{QUESTION}-comment[placeholder]")
        mark = page.locator(f"input#{QUESTION}")
        expect(comment).to_be_visible()
        expect(page.locator(f"input#{QUESTION}.needs_manual_grade")).to_be_visible()
        lines = [0, *(line.points for line in small_scheme().questions[QUESTION].lines[1:])]
        with page.expect_response(lambda response: "/api/grade/" in response.url):
            for field, points in zip(page.locator(f"[data-question={QUESTION}] input").all(), lines, strict=True):
                field.fill(f"{points:g}")
                page.keyboard.press("Tab")
        expect(mark).to_have_value(f"{sum(lines):g}")
        expect(page.locator(f"input#{QUESTION}.needs_manual_grade")).to_have_count(0)
        assert page.locator("img[src^='data:image/svg']").evaluate("one => one.naturalWidth") == 33
        for field, value in [(mark, "4.5"), (comment, f"{comment.input_value()}Quote the interval too.")]:
            field.fill(value)
            with page.expect_response(lambda response: response.request.method == "PUT") as saved:
                page.keyboard.press("Tab")
            assert saved.value.ok
        assert shows_pictures_and_maths(page.locator(".panel", has=page.locator(f"input#{QUESTION}")).last)
        assert not a_script_ran(page)
        page.evaluate("formgrader.flag()")  # Ctrl-Shift-F, which formgrader binds only once it has fetched MathJax
        expect(page.locator("#statusmessage")).to_have_text("Submission flagged")
        assert server.stop() == 0

    assert "flagged in formgrader" in grades(graded)["ann_7"]["flags"]
    feedback = text_of(graded / "feedback/ann_7.html")
    assert "Quote the interval too." in feedback and small_scheme().questions[QUESTION].lines[0].if_missed in feedback
    write_files(tmp_path, {"roster.csv": "Student,ID,Section,Lab 1 (3)\nAnn,7,A,\n"})
    upload = tmp_path / "upload.csv"
    command("biasgrade.cli", "export", graded, "--to", "canvas", "--roster", tmp_path / "roster.csv", "--out", upload)
    earned = sum(small_scheme().exercises.values()) - small_scheme().exercises["type2_error"] + 4.5
    assert read_csv(upload)[1] == ["Ann", "7", "A", f"{earned:g}"]
