"""Sliders over a view that the notebook writes, with a still view where nobody could move them."""

from collections.abc import Callable, Mapping
from typing import Any

from IPython.display import display

from biaslab.kernel import someone_is_there

STILL = "The sliders appear here when you run this cell in Jupyter or Colab. They start at"


def sliders(view: Callable[..., str], start: Mapping[str, int], low: int, high: int) -> None:
    """Show a slider for each label in `start`, and under them the HTML that `view(*values)` returns."""
    if not someone_is_there():
        # A stored widget has no kernel behind it, and shows as an error.
        note = f"{STILL} {', '.join(f'{value} ({label})' for label, value in start.items())}."
        display({"text/html": f"<p><em>{note}</em></p>{view(*start.values())}", "text/plain": note}, raw=True)
        return
    import ipywidgets

    look = {"style": {"description_width": "17em"}, "layout": {"width": "36em", "max_width": "95%"}}
    controls = [
        ipywidgets.IntSlider(value=value, min=low, max=high, description=label, **look)
        for label, value in start.items()
    ]
    # An HTML widget, as an Output widget flickers.
    panel = ipywidgets.HTML(view(*start.values()))

    def update(_change: Any) -> None:
        panel.value = view(*(control.value for control in controls))

    for control in controls:
        control.observe(update, names="value")
    display(ipywidgets.VBox([*controls, panel]))
