"""`solve`, on the small lab that `new` makes."""

import pytest
from bs4 import BeautifulSoup
from support import command, copy_of_kit, edit


@pytest.fixture
def small_lab(tmp_path):
    options = copy_of_kit(tmp_path)
    command("biasgrade.cli", "new", "pay_gap", **options)
    (master,) = tmp_path.glob("solutions/*_pay_gap.py")
    return master, lambda *args, ok=True: command("biasgrade.cli", "solve", "pay_gap", *args, ok=ok, **options)


def add_cells(master, *cells):
    edit(master, "# %%\ncheck_all()", "\n\n".join([*cells, "# %%\ncheck_all()"]))


def test_the_page_holds_a_fresh_run_and_what_waited_is_named(small_lab, tmp_path):
    master, solve = small_lab
    add_cells(master, "# %%\nprint('Zoé', 6 * 7)", '# %% needs="a_table"\nprint("not", "reached")')
    said = solve("--out", "my pages é")
    (file,) = (tmp_path / "my pages é").iterdir()
    (left_out,) = [line for line in said.splitlines() if "left out" in line]
    assert file.name == f"{master.stem}.html" and file.name in said and "a_table" in left_out

    page = BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")
    shown = " ".join(output.text for output in page.select(".jp-OutputArea-output"))
    assert "Zoé 42" in shown and "passed all" in shown and "not reached" not in shown
    assert "pip" not in page.body.text and "_opened" not in page.body.text
    figures = page.select(".jp-RenderedImage img")
    assert figures and all(" ".join(figure["alt"].split()[:4]) in master.read_text("utf-8") for figure in figures)
    assert all(figure["alt"] for figure in figures)
    assert not master.with_suffix(".ipynb").exists()


def test_a_cell_that_fails_is_shown_and_no_page_is_written(small_lab, tmp_path):
    master, solve = small_lab
    add_cells(master, "# %%\nint('seven')")
    said = solve(ok=False)
    assert "A cell of the notebook failed" in said and "int('seven')" in said and "nbclient" not in said
    assert not (tmp_path / "results").exists()
