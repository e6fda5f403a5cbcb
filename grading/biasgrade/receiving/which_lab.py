"""Tell a notebook's lab and edition from its content."""

from nbformat import NotebookNode

from biasgrade.lab.master import Lab, all_labs
from biasgrade.lab.scheme import Scheme
from biasgrade.running.statements import definition_of

Edition = Lab | Scheme
NEARLY_ALL = 0.8  # of an edition's exercises, since a student may have deleted one


def editions_of(lab: Lab) -> list[Edition]:
    return [lab, *(scheme for scheme in earlier_schemes(lab.name) if scheme.edition != lab.edition)]


def lab_of(notebook: NotebookNode, expected: Lab) -> str | None:
    """The name of the lab that it is most like, or None if it is like none."""
    text = _text(notebook)

    def signs(edition: Edition) -> int:
        return (edition.title in text) + sum(_defines(text, name) for name in edition.exercises)

    # A notebook that holds two labs can be graded for either.
    if any(2 * signs(edition) > 1 + len(edition.exercises) for edition in editions_of(expected)):
        return expected.name
    likeness = {lab.name: max(map(signs, editions_of(lab))) for lab in (expected, *all_labs())}
    best = max(likeness, key=likeness.__getitem__)
    return best if likeness[best] else None


def declared_edition(notebook: NotebookNode, lab: Lab) -> int | None:
    """What its set-up cell says, if that is still there."""
    return edition_in("\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code"), lab.name)


def likeliest_editions(notebook: NotebookNode, lab: Lab) -> list[int]:
    """Those that its exercises fit best. One edition may supply what another asks for, so then its prose decides."""
    text, cells = _text(notebook), {cell.source for cell in notebook.cells}

    def fit(edition: Edition) -> tuple[float, int, int]:
        defined = sum(_defines(text, name) for name in edition.exercises)
        prose = (
            edition.prose
            if isinstance(edition, Scheme)
            else {cell.source for cell in edition.cells if cell.cell_type != "code"}
        )
        return min(defined / max(len(edition.exercises), 1), NEARLY_ALL), len(cells.intersection(prose)), defined

    fits = {edition.edition: fit(edition) for edition in editions_of(lab)}
    return [edition for edition, own in fits.items() if own == max(fits.values())]


def _text(notebook: NotebookNode) -> str:
    return "\n".join(cell.source for cell in notebook.cells)


def _defines(text: str, name: str) -> bool:
    return name in text and bool(definition_of(name).search(text))
