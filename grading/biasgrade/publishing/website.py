"""Build the executed solutions into a static site, with Sphinx and MyST-NB. Nothing is run."""

import json
import re
import shutil
import tempfile
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from nbformat import NotebookNode

from biasgrade.authoring.build import stored_notebook
from biasgrade.lab import notebooks
from biasgrade.lab.master import Lab
from biasgrade.lab.settings import Settings
from biasgrade.publishing.browser import lite, pyodide
from biasgrade.publishing.reference import reference_page
from biasgrade.publishing.students_half import students_files
from biaslab.errors import LabError, typed
from biaslab.notebook.sealed import deal_file
from biaslab.paths import KIT, kit_path

SETTINGS: dict[str, Any] = {
    "project": "Bias Lab",
    "copyright": "the Bias Lab authors. Text CC BY 4.0, code MIT",
    "extensions": ["myst_nb", __name__],
    "nb_execution_mode": "off",
    "myst_enable_extensions": ["dollarmath"],
    "myst_heading_anchors": 3,
    "myst_dmath_allow_digits": False,  # as in Jupyter's own pages, "$5 or $6" is money
    "html_math_renderer": "mathml",
    "html_theme": "furo",
    "html_title": "Bias Lab: worked solutions",
    "html_static_path": ["static"],
    "html_css_files": ["site.css"],
    "html_js_files": ["land_on_match.js"],
    "html_copy_source": False,
    "html_use_index": False,
    "html_show_search_summary": False,  # land_on_match.js gives the excerpts
    "python_maximum_signature_line_length": 100,
    "toc_object_entries_show_parents": "hide",
    "suppress_warnings": ["mystnb.unknown_mime_type", "myst.header"],
}
SELF_STUDY = Settings(student_id="any name", ai_help="")
NOTEBOOK_LINK = re.compile(r"\[(?P<words>[^][]+)\]\((?P<page>\w+)\.ipynb(?P<heading>#[^)]*)?\)")
PASSAGES = "article :is(h1, h2, h3, p, dt, pre, th, td, summary)"  # as in land_on_match.js
STYLE = """\
@media (min-width: 97em) { .content { width: 60em; } }
section > details { margin: 1em 0; padding: .4em .8em; border-left: 3px solid var(--color-brand-primary); }
a.run { padding: .4em .8em; border-radius: 4px; background: #0072b2; color: #fff !important; text-decoration: none; }
summary { cursor: pointer; }
.landed { outline: 2px solid var(--color-brand-primary); outline-offset: 4px; }
.cell_input pre { white-space: pre-wrap; }
.cell_output, div.math { overflow-x: auto; }
div.math { padding: .5em 0; font-size: 115%; }
.cell_output table { border: 0; border-collapse: collapse; font-size: 87%; }
.cell_output :is(th, td) { border: 0; border-bottom: 1px solid #8885; padding: .25em .7em; text-align: right; }
"""


def write_site(labs: list[Lab], out: Path, pyodide_folder: Path | None = None) -> Path:
    if not all(map(find_spec, ("myst_nb", "furo"))):
        raise LabError("The site needs Sphinx. Use `python run.py site`, or install this package's `site` extra.")
    lite.require_jupyterlite()
    bundled = pyodide.needed_from(pyodide_folder) if pyodide_folder else {}
    from sphinx.cmd.build import build_main

    if out.is_file() or (any(out.glob("*")) and not (out / ".buildinfo").exists()):
        raise LabError(f"{out} holds something else than a site of Bias Lab. Give --out a new or empty folder.")
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(folder, "source"), Path(folder, "site")
        for name, text in _sources(labs).items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_text(text, encoding="utf-8")
        if build_main(["--quiet", "--fail-on-warning", "--doctree-dir", f"{folder}/trees", str(source), str(built)]):
            raise LabError(f"Sphinx found a fault, which is above. Mend it in the master, and run {typed('build')}.")
        passages = {page.name: _passages(page) for page in sorted(built.glob("*.html"))}
        (built / "_static/passages.js").write_text(f"window.passages = {json.dumps(passages)};", encoding="utf-8")
        deals = [deal_file(lab.name) for lab in labs if lab.findings]
        public_deals = {file.relative_to(KIT).as_posix(): file.read_bytes() for file in deals}
        lite.write_lite(built, students_files(labs, SELF_STUDY) | public_deals, bundled)
        shutil.copytree(built, out, dirs_exist_ok=True)
    return out / "index.html"


def _sources(labs: list[Lab]) -> dict[str, str]:
    pages = [notebooks.PRIMER, *(lab.name for lab in labs)]
    index = kit_path("solutions", "site_index.md").read_text(encoding="utf-8")
    glossary = kit_path("solutions", "site_glossary.md").read_text(encoding="utf-8")
    return {
        "index.md": index.replace("{labs}", notebooks.lab_table(labs)).replace("{pages}", "\n".join(pages)),
        "glossary.md": _with_site_links(glossary, pages),
        "reference.md": reference_page(),
        **{f"{page}.ipynb": notebooks.as_text(_for_readers(page, pages)) for page in pages},
        "conf.py": "".join(f"{key} = {value!r}\n" for key, value in SETTINGS.items()),
        "static/site.css": STYLE,
        "static/land_on_match.js": Path(__file__).with_name("land_on_match.js").read_text(encoding="utf-8"),
    }


def _passages(page: Path) -> list[tuple[str, str]]:
    """What the search may quote: each passage's text, after the id of its section or its entry in the reference."""
    passages = []
    for passage in BeautifulSoup(page.read_bytes(), "html.parser").select(PASSAGES):
        holder = passage.find_parent(lambda tag: tag.name == "section" or "py" in tag.get_attribute_list("class"))
        named = holder.dt if holder and holder.name == "dl" else holder
        passages.append((str(named.get("id")) if named else "", " ".join(passage.text.split()).removesuffix("¶")))
    return passages


def _for_readers(page: str, pages: list[str]) -> NotebookNode:
    notebook = stored_notebook(kit_path("solutions", f"{page}.ipynb"))
    if notebook is None:
        raise LabError(f"solutions/{page}.ipynb is missing or damaged. Run {typed('build')} first.")
    notebook.cells = [cell for cell in _without_hand_in(notebook.cells) if cell.id != "install"]
    for cell in notebook.cells:
        if cell.id == "setup":
            cell.metadata.tags = ["hide-input"]
        if cell.cell_type == "markdown":
            cell.source = _with_site_links(cell.source, pages)
        for output in cell.get("outputs", []):
            _keep_alt_text(output)
    title, _, rest = notebook.cells[0].source.partition("\n")
    link = f'<a class="run" href="{lite.link_to(page)}">Run this lab</a> in your browser, with nothing to install.'
    notebook.cells[0].source = f"{title}\n\n{link}\n{rest}"
    return notebook


def _without_hand_in(cells: list[NotebookNode]) -> list[NotebookNode]:
    """A lab ends with the steps for handing in, and a reader has nothing to hand in."""
    for place, cell in enumerate(cells):
        if cell.cell_type == "markdown" and (heading := re.search(r"^## Hand in\b", cell.source, re.M)):
            cell.source = cell.source[: heading.start()]
            return cells[: place + 1]
    return cells


def _with_site_links(text: str, pages: list[str]) -> str:
    def for_site(link: re.Match[str]) -> str:
        if link["page"] not in pages:
            return link["words"]
        # Jupyter names a heading as it is spelled, and MyST in small letters with no punctuation.
        heading = re.sub(r"[^\w#-]", "", link["heading"] or "").lower()
        return f"[{link['words']}]({link['page']}.ipynb{heading})"

    return NOTEBOOK_LINK.sub(for_site, text)


def _keep_alt_text(output: NotebookNode) -> None:
    """MyST-NB has one alt text for a whole cell, so each figure becomes HTML with its own."""
    if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
        picture = "".join(output.data["image/png"].split())
        output.data = {"text/html": f'<img alt="{escape(alt)}" src="data:image/png;base64,{picture}">'}


def setup(sphinx: Any) -> None:
    """Sphinx calls this. Formulas become MathML, so that no page loads a script from elsewhere."""
    from docutils import nodes
    from docutils.utils.math.latex2mathml import tex2mathml

    def visit(writer: Any, node: Any) -> None:
        block = isinstance(node, nodes.math_block)
        formula = tex2mathml(node.astext(), as_block=block)
        writer.body.append(f'<div class="math">{formula}</div>' if block else formula)
        raise nodes.SkipNode

    sphinx.add_html_math_renderer("mathml", (visit, None), (visit, None))
