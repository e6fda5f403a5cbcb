"""What a lab notebook calls: `begin` at the top, `check` after each exercise, `check_all` at the end."""

from biaslab.notebook.checking import check
from biaslab.notebook.hand_in import check_all
from biaslab.notebook.needs import begin
from biaslab.notebook.saved import show_supplied, supplied_table

__all__ = ["begin", "check", "check_all", "show_supplied", "supplied_table"]
