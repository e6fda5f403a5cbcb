"""What a lab notebook calls: `begin` at the top, `check` after each exercise, `check_all` at the end."""

from biaslab.notebook.checking import check
from biaslab.notebook.last_cell import check_all
from biaslab.notebook.needs import begin
from biaslab.notebook.saved import show_supplied, supplied_table
from biaslab.notebook.sealed import open_case, own_case

__all__ = ["begin", "check", "check_all", "open_case", "own_case", "show_supplied", "supplied_table"]
