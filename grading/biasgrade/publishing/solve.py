"""Run the worked solutions with no browser, and write each as a page."""

import time
from pathlib import Path

from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbformat import NotebookNode

from biasgrade.authoring.execute import execute
from biasgrade.lab.master import Lab
from biasgrade.lab.notebooks import solution_notebook


def solve(lab: Lab, folder: Path) -> Path:
    print(f"{lab.title}\n  running; a first run may download a model...", flush=True)
    started, notebook = time.monotonic(), solution_notebook(lab)
    notebook.cells = [cell for cell in notebook.cells if cell.id != "install"]
    _, unfinished = execute(notebook)
    page = folder / f"{lab.name}.html"
    folder.mkdir(parents=True, exist_ok=True)
    page.write_text(_html(lab, notebook), encoding="utf-8")
    for line in dict.fromkeys(unfinished):
        print(f"  a cell was left out: {line}")
    print(f"  done in {time.monotonic() - started:.0f} s: {page}")
    return page


def _html(lab: Lab, notebook: NotebookNode) -> str:
    html, _ = HTMLExporter().from_notebook_node(notebook, {"metadata": {"name": lab.title}})
    # nbconvert does not pass on an output's alt text.
    page = BeautifulSoup(html, "html.parser")
    figures = [out for cell in notebook.cells for out in cell.get("outputs", []) if "image/png" in out.get("data", {})]
    for image, figure in zip(page.select(".jp-RenderedImage img"), figures, strict=False):
        image["alt"] = figure.metadata.get("alt", "")
    return str(page)
