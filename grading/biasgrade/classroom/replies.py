"""The chat replies that a student saved in their notebook, summed up for the marker."""

from nbformat import NotebookNode

from biaslab.jobs.display import REPLIES_FORMAT, REPLIES_TYPE
from biaslab.jobs.sheet import homework_plan
from biaslab.jobs.study import KEY


def describe_replies(notebook: NotebookNode) -> dict[str, str]:
    """`model`, `source`, `replies` (such as '100 of 100') and `screenshots`."""
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    wanted = set(homework_plan()[KEY].itertuples(index=False, name=None))
    pasted = sum(len(cell.get("attachments", {})) + cell.source.count("data:image/") for cell in notebook.cells)
    best, most = {"model": "", "source": "", "replies": "none saved"}, -1
    for saved in (output[REPLIES_TYPE] for output in outputs if REPLIES_TYPE in output):
        try:
            if saved["format"] > REPLIES_FORMAT:
                best = best | {"replies": "saved by a newer Bias Lab"}
                continue
            count = len(wanted & {tuple(row[column] for column in KEY) for row in saved["replies"]})
            if count >= most:
                told = {key: str(saved[key])[:120] for key in ("model", "source")}
                best, most = told | {"replies": f"{count} of {len(wanted)}"}, count
        except (KeyError, TypeError):
            continue
    # Figures are PNG, and show_screenshots writes JPEG.
    return best | {"screenshots": str(pasted + sum("image/jpeg" in output for output in outputs))}


def is_complete(described: dict[str, str]) -> bool:
    have, _, wanted = described["replies"].partition(" of ")
    return have == wanted
