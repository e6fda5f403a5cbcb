"""The worked solution's saved results, and the marks that keep them from passing for the student's own."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from biaslab import plots
from biaslab.files.frames import read_frame, write_frame
from biaslab.files.whole import write_whole
from biaslab.kernel import current_lab, namespace
from biaslab.paths import kit_path

SWITCH = "USE_SAVED_RESULTS"
SAVE_TO = "BIASLAB_SAVE_RESULTS"
BANNER = "SAVED RESULT"  # the grader looks for this in a notebook's saved output
WATERMARK = f"{BANNER}: the worked solution's data, not yours"
YOURS_ALONE = "This result is yours alone, so no saved one can stand in for it."


def saved_results(lab: str) -> Path:
    return kit_path("data", "results", lab)


def supplied_table(name: str) -> pd.DataFrame:
    """A result of a part that your instructor has left out.

    >>> from biaslab.notebook import begin
    >>> begin("01_ner_gender_bias")
    >>> "error" in supplied_table("rates")
    True
    """
    return read_frame(_saved_file(name))


def show_supplied(name: str, alt: str) -> None:
    """A figure of a part that your instructor has left out.

    >>> from biaslab.notebook import begin
    >>> begin("01_ner_gender_bias")
    >>> show_supplied("gaps.png", alt="The gap by year")  # doctest: +ELLIPSIS
    {...'Figure: The gap by year'}
    """
    plots.show(_as_figure(name), alt)


def tables_among(names: list[str]) -> set[str]:
    return {name for name in names if not name.endswith(".png")}


def save(names: list[str], folder: Path) -> None:
    for name in names:
        if name.endswith(".png"):
            write_whole(folder / name, plots.last_shown())
        else:
            write_frame(folder / f"{name}.json.gz", namespace()[name])


def can_restore(names: list[str]) -> bool:
    return bool(names and namespace().get(SWITCH)) and all(_saved_file(name).is_file() for name in names)


def restore(names: list[str]) -> None:
    for name in names:
        if name.endswith(".png"):
            figure = _as_figure(name)
            add_watermark(figure)
            plots.show(figure, alt="The worked solution's figure for this cell")
        else:
            namespace()[name] = supplied_table(name)


def start_marking(names: Iterable[str]) -> None:
    """Say that the running cell rests on these saved results, and write that on each figure that it makes."""
    import matplotlib

    print(f"*** {BANNER}, not your own: this cell builds on {', '.join(sorted(names))} from the worked solution. ***")
    matplotlib.rc("figure", hooks=[f"{__name__}:add_watermark"])


def stop_marking() -> None:
    import matplotlib

    matplotlib.rc("figure", hooks=[])


def add_watermark(figure: Any) -> None:
    """Across the middle, since no edge is free in every layout."""
    style = {"color": "#B00020", "alpha": 0.45, "fontsize": 1.9 * figure.get_figwidth(), "fontweight": "bold"}
    figure.text(0.5, 0.5, WATERMARK, ha="center", va="center", rotation=8, in_layout=False, zorder=1000, **style)


def _as_figure(name: str) -> Any:
    import matplotlib.pyplot as plt

    figure = plt.figure(dpi=100, layout="none")
    figure.figimage(plt.imread(_saved_file(name)), resize=True)
    return figure


def _saved_file(name: str) -> Path:
    return saved_results(current_lab()) / (name if name.endswith(".png") else f"{name}.json.gz")
