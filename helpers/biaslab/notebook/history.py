"""The cells that this kernel has run. In a first pass from the top, each stands below all that ran before it."""

from biaslab.notebook.written import code_in, own_file

CELLS: list[tuple[str | None, str]] = []  # each run's cell id, where the front end sends one, and its code


def is_first_pass() -> bool:
    """No cell has run twice. Without ids, an edited cell looks like a new one, so the saved notebook has to say."""
    ids = [cell_id for cell_id, _ in CELLS]
    if all(ids):
        return len(set(ids)) == len(ids)
    file = own_file()
    saved = iter(code_in(file) if file else [])
    return all(code.strip() in saved for _, code in CELLS)  # `in` uses up the cells that it passes, so order counts
