"""Hold each figure that a worked solution's prose quotes against the output that it refers to.

That is the output just above it, and that of the results which its cell names in `quotes="…"`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nbformat import NotebookNode

from biasgrade.authoring.build import stored_notebook
from biasgrade.lab.master import Lab
from biasgrade.lab.notebooks import plain_cell
from biaslab.errors import LabError, typed

NUMBER = re.compile(r"(?:(?<![\w.%-])-)?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
# Levels of a test, code, formulas and the addresses of links.
NO_RESULT = re.compile(r"\b95%|under 0\.0\d\b|`[^`]*`|\$\$[^$]*\$\$|\]\([^)]*\)")


@dataclass(frozen=True)
class Quote:
    place: str
    figure: str
    is_shown: bool


@dataclass(frozen=True)
class _Output:
    run: int  # code cells with no prose between them share a number
    makes: set[str]
    needs: set[str]
    text: str


def quotes_of(lab: Lab) -> Iterator[Quote]:
    """Each decimal and percentage in the model answers, and in the prose that only the solution has."""
    printed = _printed(lab)
    outputs: list[_Output] = []
    run = 0
    for cell in lab.cells:
        role = cell.metadata
        if cell.cell_type == "code":
            if not role.keys() & {"setup", "exercise", "finding"}:
                outputs.append(_output_of(cell, run, printed, lab))
            continue
        run += 1
        if "answer" not in role and "solution_only" not in role:
            continue
        place = f"the answer {role.answer}" if "answer" in role else f"the prose {cell.source[:30]!r}"
        sources = [output.text for output in _referred_to(role.get("quotes", ""), outputs, f"{lab.path.name}: {place}")]
        if "answer" in role:
            sources.append(lab.questions[role.answer].text)
        shown = {float(number) for number in NUMBER.findall("\n".join(sources).replace("−", "-"))}
        for figure in _figures(cell.source):
            # Words such as "lower by" may stand for a minus sign. A minus sign that is written must be right.
            yield Quote(place, figure, float(figure) in shown or -abs(float(figure)) in shown)


def misquotes(lab: Lab) -> list[str]:
    """A sentence for each cell that quotes what its outputs do not show."""
    missing: dict[str, list[str]] = {}
    for quote in quotes_of(lab):
        if not quote.is_shown:
            missing.setdefault(quote.place, []).append(quote.figure)
    return [
        f"{lab.path.name}: {place} quotes {', '.join(figures)}, which the output just above does not show. "
        'Correct it, or name its source on the first line of the cell: quotes="RESULT".'
        for place, figures in missing.items()
    ]


def _figures(prose: str) -> list[str]:
    prose = NO_RESULT.sub(" ", " ".join(prose.split())).replace("−", "-")
    return [found[0] for found in NUMBER.finditer(prose) if "." in found[0] or prose.startswith("%", found.end())]


def _referred_to(quotes: str, outputs: list[_Output], place: str) -> list[_Output]:
    last_run = max((output.run for output in outputs if output.text), default=None)
    referred = [output for output in outputs if output.run == last_run]
    for name in quotes.split():
        makers = [number for number, output in enumerate(outputs) if name in output.makes]
        if not makers:
            raise LabError(f"{place} has quotes={name!r}, but no cell above it makes that. Correct the name.")
        maker, *later = outputs[makers[-1] :]
        # One cell may make a result, and the next ones show it.
        users = [output for output in later if name in output.needs and output.text]
        referred += [maker, *(output for output in users if output.run == maker.run)]
        if not maker.text:
            referred += users[:1]
    return referred


def _output_of(cell: NotebookNode, run: int, printed: dict[str, list[str]], lab: Lab) -> _Output:
    texts = printed.get(plain_cell(cell, worked=True).source)
    if not texts:
        raise LabError(f"The solution of {lab.name} is out of date. Run {typed(f'build {lab.name}')}.")
    needs, _, offers = cell.metadata.get("needs", "").partition("->")
    assigned = re.findall(r"^(\w+) = ", cell.source, re.M)
    return _Output(run, {*offers.split(), *assigned}, set(needs.split()), texts.pop(0))


def _printed(lab: Lab) -> dict[str, list[str]]:
    """The text that the stored solution shows, by the code of its cells."""
    notebook = stored_notebook(lab.path.with_suffix(".ipynb"))
    printed: dict[str, list[str]] = {}
    for cell in notebook.cells if notebook else []:
        texts = []
        for output in cell.get("outputs", []):
            forms = output.get("data", {})
            if "image/png" not in forms:  # whose text gives only its size
                texts.append(output.get("text") or forms.get("text/markdown") or forms.get("text/plain", ""))
        printed.setdefault(cell.source, []).append("\n".join(texts))
    return printed
