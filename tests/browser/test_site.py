"""The site, built once: what its pages hold, and a reader's search in a real browser."""

import threading
import zipfile
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from biasgrade.lab.master import all_labs
from biasgrade.publishing.website import write_site
from biaslab import jobs


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return write_site(all_labs(), tmp_path_factory.mktemp("site")).parent


@pytest.fixture(scope="module", params=["served", "opened as files"])
def address(request, site):
    if request.param == "opened as files":
        yield site.as_uri()
        return
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@cache
def read(site, name):
    return BeautifulSoup((site / f"{name}.html").read_bytes(), "html.parser")


@pytest.mark.parametrize("lab", all_labs(), ids=lambda lab: lab.name)
def test_a_lab_has_its_figures_formulas_and_folded_hints_and_nothing_to_hand_in(site, lab):
    page = read(site, lab.name)
    prose = "".join(cell.source for cell in lab.cells if cell.cell_type == "markdown")
    cells = nbformat.read(lab.path.with_suffix(".ipynb"), 4).cells
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    figures = page.select(".cell_output img")
    assert len(figures) == sum("image/png" in shown for shown in outputs)
    assert all(" " in figure["alt"] for figure in figures)
    assert len(page.select("div.math math")) == prose.count("$$") // 2
    folded = [summary for summary in page.select("details:not([open]) > summary") if "Hint" in summary.text]
    assert len(folded) == prose.count("<summary>Hint") > 0
    assert not page.select("script[src^=http], link[rel=stylesheet][href^=http]")
    assert "Sources" in page.text
    assert [words for words in ("Hand in", "check_all(", "Run this first", "Oral check") if words in page.text] == []


def test_the_first_page_leads_to_every_other_and_to_the_students_kit(site):
    links = {link["href"] for link in read(site, "index").select("article a[href]")}
    assert {"00_primer.html", "glossary.html", "reference.html", "bias-lab.zip"} <= links
    assert {f"{lab.name}.html" for lab in all_labs()} <= links
    with zipfile.ZipFile(site / "bias-lab.zip") as kit:
        assert "bias-lab/run.py" in kit.namelist()
        assert all(b"TODO" in kit.read(f"bias-lab/notebooks/{lab.name}.ipynb") for lab in all_labs())


@pytest.mark.parametrize("name", ["00_primer", *(lab.name for lab in all_labs())])
def test_each_page_leads_to_its_notebook_in_the_browser(site, name):
    page, _, notebook = read(site, name).find("a", string="Run this lab")["href"].partition("?path=")
    assert notebook == f"{name}.ipynb" and (site / "run/files" / notebook).is_file()
    assert "Download my notebook" in (site / page).read_text(encoding="utf-8")


def test_the_glossary_leads_to_the_primers_sections(site):
    links = [link["href"].partition("#") for link in read(site, "glossary").select("dd a")]
    sections = {section for page, _, section in links if page == "00_primer.html"}
    primer = read(site, "00_primer")
    assert len(sections) == 6 and all(primer.find(id=section) for section in sections)


def test_the_reference_has_what_the_labs_call_with_its_example(site):
    page = read(site, "reference")
    names = {entry["id"] for entry in page.select("dt[id]")}
    assert {f"biaslab.jobs.{name}" for name in jobs.__all__ if not name.isupper()} <= names
    assert {"biaslab.notebook.check", "biaslab.chat.LocalModel", "biasgrade.lab.hidden.KnownAnswers.wrong"} <= names
    interval = page.find(id="biaslab.proportions.interval").parent
    assert "(hits: int, size: int)" in interval.dt.text and "Wilson" in interval.p.text
    assert ">>> np.round(interval(8, 10), 2)" in interval.pre.text
    assert "doctest" not in page.text


def search(page, address, query, result):
    page.goto(f"{address}/index.html")
    page.get_by_placeholder("Search").fill(query)
    page.keyboard.press("Enter")
    page.locator(f"#search-results a[href*='{result}']").first.click()


@pytest.mark.parametrize("address", ["opened as files"], indirect=True)
@pytest.mark.parametrize(
    ("query", "passage"),
    [
        ("lopsided", "sample is lopsided"),  # the page's last paragraph
        ("overlapping", "overlap widely"),  # another form of the word
        ("no cliff", "and no cliff"),  # in a folded answer, and with a word that is everywhere
    ],
)
def test_a_search_lands_on_the_match(page, address, query, passage):
    search(page, address, query, "00_primer.html")
    expect(page.get_by_text(passage)).to_be_in_viewport()


@pytest.mark.parametrize(
    ("query", "result", "excerpt"),
    [("lopsided", "00_primer.html", "sample is lopsided"), ("p_value", "#biaslab.proportions.p_value", "exact test")],
)
def test_a_result_has_an_excerpt(page, address, query, result, excerpt):
    page.goto(f"{address}/search.html?q={query}")
    expect(page.locator(f"#search-results li:has(a[href*='{result}']) .context")).to_contain_text(excerpt)


@pytest.mark.parametrize("address", ["served"], indirect=True)
def test_a_search_lands_on_a_word_of_the_glossary(page, address):
    search(page, address, "temperature", "glossary.html")
    expect(page.get_by_text("How freely a language model")).to_be_in_viewport()
