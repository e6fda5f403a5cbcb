"""JupyterLab, when the kit starts it, runs this file in each new kernel.

After a restart nothing is defined. A cell that fails for that reason then points to the set-up cell.
"""


def _point_to_the_set_up_cell() -> None:
    import sys

    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:  # plain Python, in one of JupyterLab's terminals
        return

    def explain(result: object) -> None:
        if shell.find_cell_magic("needs"):  # the set-up cell has run
            shell.events.unregister("post_run_cell", explain)
            return
        error = getattr(result, "error_in_exec", None) or getattr(result, "error_before_exec", None)
        source = getattr(getattr(result, "info", None), "raw_cell", "")
        if isinstance(error, NameError) or (error and "%%needs" in source):
            print(
                "No lab is set up in this kernel, as happens after a restart. Run the set-up cell at the top, and "
                "then the cells under it: in the Run menu, choose Run All Above Selected Cell."
            )

    shell.events.register("post_run_cell", explain)


_point_to_the_set_up_cell()
del _point_to_the_set_up_cell
