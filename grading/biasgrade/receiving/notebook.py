"""Read a notebook, whichever editor saved it."""

import json
from typing import Any

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_notebook

from biasgrade.running import limits


class TooMuchError(Exception):
    """A hand-in is past a limit."""


def read_notebook(text: str) -> NotebookNode:
    """A small file can hold millions of empty cells, so they are counted as they are read."""
    parts = 0

    def count(part: dict[str, Any]) -> dict[str, Any]:
        nonlocal parts
        parts += 1
        if parts > limits.NOTEBOOK_PARTS:
            raise TooMuchError
        return part

    content = json.loads(text, strict=False, object_hook=count)
    if len(content["cells"]) > limits.CELLS:
        raise TooMuchError
    return normalise(content)


def normalise(content: Any) -> NotebookNode:
    """A notebook that nbformat accepts, whichever editor saved it. Of its metadata, only ids stay."""
    cells = []
    for number, cell in enumerate(one for one in content["cells"] if isinstance(one, dict)):
        kind = "code" if cell.get("cell_type") == "code" else "markdown"
        hint = _dict(_dict(cell.get("metadata")).get("nbgrader")).get("grade_id") or cell.get("id")
        plain: dict[str, Any] = {"cell_type": kind, "id": f"cell-{number}", "metadata": {"hint": _text(hint)}}
        plain["source"] = _text(cell.get("source")).replace("\r\n", "\n")
        if kind == "code":
            outputs = cell.get("outputs") if isinstance(cell.get("outputs"), list) else []
            count = cell.get("execution_count")
            plain["outputs"] = [_output(output) for output in outputs or [] if isinstance(output, dict)]
            plain["execution_count"] = count if type(count) is int and count >= 0 else None
        elif attachments := _dict(cell.get("attachments")):
            plain["attachments"] = {_text(name): _bundle(bundle) for name, bundle in attachments.items()}
        cells.append(from_dict(plain))
    notebook = new_notebook()
    notebook.cells = cells
    ours = _dict(_dict(content.get("metadata")).get("biaslab"))
    notebook.metadata = from_dict({key: _text(ours.get(key))[:80] for key in ("lab", "release")})
    return notebook


def _output(output: dict[str, Any]) -> dict[str, Any]:
    if "data" in output:
        return {"output_type": "display_data", "data": _bundle(output["data"]), "metadata": {}}
    if output.get("output_type") == "error":
        text = f"{_text(output.get('ename'))}: {_text(output.get('evalue'))}"
        return {"output_type": "stream", "name": "stderr", "text": text}
    return {"output_type": "stream", "name": "stdout", "text": _text(output.get("text"))}


def _bundle(data: Any) -> dict[str, Any]:
    return {_text(kind): value if kind.endswith("+json") else _text(value) for kind, value in _dict(data).items()}


def _dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    joined = "".join(map(str, value)) if isinstance(value, list) else value if isinstance(value, str) else ""
    return joined.encode("utf-8", errors="replace").decode("utf-8")  # JSON can hold half a character
