"""nbval runs every solution. Lab 6's is run here too, as a student's saved notebook, for its last cell."""

import nbformat
from support import KIT, printed, run_cells


def test_a_solved_notebook_that_is_run_from_the_top_lacks_nothing(tmp_path):
    notebook = nbformat.read(KIT / "solutions/06_llm_credit_scoring.ipynb", as_version=4)
    notebook.cells = [cell for cell in notebook.cells if not cell.source.startswith("%%needs model")]
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    said = printed(run_cells(notebook, tmp_path).cells[-1])
    assert "Nothing is missing" in said, said
