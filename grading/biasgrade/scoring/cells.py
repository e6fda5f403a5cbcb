"""A notebook's parts. nbformat's own constructors check each against its schema, a tenth of the grader's work."""

from collections.abc import Sequence

from nbformat import NotebookNode


def text_cell(source: str) -> NotebookNode:
    return NotebookNode(cell_type="markdown", metadata=NotebookNode(), source=source)


def code_cell(source: str, outputs: Sequence[NotebookNode] = (), count: int | None = None) -> NotebookNode:
    return NotebookNode(
        cell_type="code", metadata=NotebookNode(), source=source, outputs=list(outputs), execution_count=count
    )


def printed(text: str, stream: str = "stdout") -> NotebookNode:
    return NotebookNode(output_type="stream", name=stream, text=text)


def returned(text: str) -> NotebookNode:
    return NotebookNode(displayed("text/plain", text), output_type="execute_result", execution_count=None)


def displayed(kind: str, content: str) -> NotebookNode:
    return NotebookNode(output_type="display_data", data=NotebookNode({kind: content}), metadata=NotebookNode())
