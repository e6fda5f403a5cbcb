"""The worked solution's saved results, and the marks that keep them from passing for the student's own."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from biaslab import plots
from biaslab.files.frames import read_frame, write_frame
from biaslab.kernel import current_lab, namespace
from biaslab.paths import kit_path

SWITCH = "USE_SAVED_RESULTS"
SAVE_TO = "BIASLAB_SAVE_RESULTS"
BANNER = "SAVED RESULT"  # the grader looks for this in a notebook's saved output
WATERMARK = f"{BANNER}: the worked solution's data, not yours"
YOURS_ALONE = "This result is yours alone, so no saved one can stand in for it."
_HOOK = f"{__name__}:add_watermark"


def saved_results(lab: str) -> Path:
    return kit_path("data", "results", lab)


def supplied_table(name: str) -> pd.DataFrame:
    """A result of a part that your instructor has left out.

    >>> from biaslab.notebook import begin
    >>> begin("01_ner_gender_bias")
    >>> "error" in supplied_table("rates")
    True
    """
    return read_frame(_file(saved_results(current_lab()), name))


def show_supplied(name: str, alt: str) -> None:
    """A figure of a part that your instructor has left out.

    >>> from biaslab.notebook import begin
    >>> begin("01_ner_gender_bias")
    >>> show_supplied("gaps.png", alt="The gap by year")  # doctest: +ELLIPSIS
    {...'Figure: The gap by year'}
    """
    plots.show(_as_figure(_file(saved_results(current_lab()), name)), alt)


def tables_among(names: list[str]) -> set[str]:
    return {name for name in names if not name.endswith(".png")}


def save(names: list[str], folder: Path) -> None:
    for name in names:
        folder.mkdir(parents=True, exist_ok=True)
        if name.endswith(".png"):
            _file(folder, name).write_bytes(plots.last_shown())
        else:
            write_frame(_file(folder, name), namespace()[name])


def can_restore(names: list[str]) -> bool:
    if not (names and namespace().get(SWITCH)):
        return False
    return all(_file(saved_results(current_lab()), name).is_file() for name in names)


def restore(names: list[str]) -> None:
    for name in names:
        if name.endswith(".png"):
            figure = _as_figure(_file(saved_results(current_lab()), name))
            add_watermark(figure)
            plots.show(figure, alt="The worked solution's figure for this cell")
        else:
            namespace()[name] = supplied_table(name)


def start_marking(names: Iterable[str]) -> None:
    """Say that the running cell rests on these saved results, and write that on each figure that it makes."""
    import matplotlib

    print(f"*** {BANNER}, not your own: this cell builds on {', '.join(sorted(names))} from the worked solution. ***")
    stop_marking()
    matplotlib.rcParams["figure.hooks"] = [*matplotlib.rcParams["figure.hooks"], _HOOK]


def stop_marking() -> None:
    import matplotlib

    matplotlib.rcParams["figure.hooks"] = [hook for hook in matplotlib.rcParams["figure.hooks"] if hook != _HOOK]


def add_watermark(figure: Any) -> None:
    """Across the middle, since no edge is free in every layout."""
    style = {"color": "#B00020", "alpha": 0.45, "fontsize": 1.9 * figure.get_figwidth(), "fontweight": "bold"}
    figure.text(0.5, 0.5, WATERMARK, ha="center", va="center", rotation=8, in_layout=False, zorder=1000, **style)


def _as_figure(file: Path) -> Any:
    import matplotlib.pyplot as plt

    figure = plt.figure(dpi=100, layout="none")
    figure.figimage(plt.imread(file), resize=True)
    return figure


def _file(folder: Path, name: str) -> Path:
    return folder / (name if name.endswith(".png") else f"{name}.json.gz")
