"""Read back what a student's function drew, so that a plot is judged by its data and not its pixels."""

from dataclasses import dataclass, replace
from typing import Any
from unittest.mock import patch

import numpy as np

from biaslab.checks.cases import Function

Point = tuple[float, float]
STRAYED = (
    "Draw on `ax`, which may be one panel of many. Use ax.plot, ax.set_xlabel and ax.legend in place of "
    "plt.plot, plt.xlabel and plt.legend, and pass ax=ax to seaborn or pandas."
)
SHOWN = "Delete plt.show(). It ends the whole figure, and the panels after this one would stay blank."
OUT_OF_VIEW = "None of your dots is within the axes' limits. Widen those, or leave them to matplotlib."
_SPARE_AXES: list[Any] = []


@dataclass(frozen=True)
class Series:
    """One line or one set of dots. `label` is its entry in the legend, or ''."""

    label: str
    points: list[Point]


@dataclass(frozen=True)
class Drawing:
    lines: list[Series]
    dots: list[Series]
    xlabel: str
    ylabel: str
    fault: str = ""  # in how it was drawn


def draw(function: Function, args: dict[str, Any], is_current: bool = False) -> Drawing:
    """Call `function(*args, ax)` on new axes, and read them.

    Like most panels of a figure, they are not pyplot's current axes, unless `is_current` says so.

    >>> draw(lambda heights, ax: ax.plot(heights), {"heights": [5, 7]}).lines
    [Series(label='', points=[(0.0, 5.0), (1.0, 7.0)])]
    """
    import matplotlib.pyplot as plt

    open_before = set(plt.get_fignums())
    ax = _SPARE_AXES.pop() if _SPARE_AXES else plt.subplots()[1]
    plt.sca(ax)
    others = [] if is_current else [plt.figure()]
    try:
        with patch.object(plt, "show") as show:
            function(*args.values(), ax)
        drawing = _read(ax)
        if any(_is_used(other) for figure in others for other in figure.axes):
            return replace(drawing, fault=STRAYED)
        if show.called:
            return replace(drawing, fault=SHOWN)
        dots = [point for series in drawing.dots for point in series.points]
        if dots and not any(ax.viewLim.contains(*point) for point in dots):
            return replace(drawing, fault=OUT_OF_VIEW)
        return drawing
    finally:
        for number in set(plt.get_fignums()) - open_before:
            plt.close(number)


def make_spare_axes() -> None:
    """Axes are slow to make. Each fork of the grader's server inherits these, and draws on each only once."""
    import matplotlib.pyplot as plt

    for number in (1001, 1002):  # no notebook's own figures have these
        _SPARE_AXES.append(plt.figure(number).subplots())
        plt.close(number)  # out of reach of the notebook's own plt.plot, until plt.sca brings it back


def same_points(got: list[Point], expected: Any) -> bool:
    """The same points, in any order."""
    ours, theirs = (sorted(np.round(np.asarray(points, float), 6).tolist()) for points in (got, expected))
    return len(ours) == len(theirs) and bool(np.allclose(ours, theirs, atol=1e-5))


def missing_basics(drawing: Drawing) -> str | None:
    """What any plot must have: something on `ax`, and a label on each axis.

    >>> missing_basics(draw(lambda ax: ax.plot([5, 7]), {}))
    'Label both axes, with ax.set_xlabel and ax.set_ylabel.'
    """
    if drawing.fault:
        return str(drawing.fault)
    if not drawing.lines and not drawing.dots:
        return "Nothing was drawn on `ax`. Draw on the axes that you are given (ax=ax), and make no new figure."
    if not (drawing.xlabel.strip() and drawing.ylabel.strip()):
        return "Label both axes, with ax.set_xlabel and ax.set_ylabel."
    return None


def _is_used(ax: Any) -> bool:
    return bool(ax.has_data() or ax.get_xlabel() or ax.get_ylabel() or ax.get_legend())


def _read(ax: Any) -> Drawing:
    from matplotlib.collections import PathCollection
    from matplotlib.lines import AxLine

    # seaborn labels stand-ins and not the data, so a colour is the only tie between a legend and its data.
    legend = ax.get_legend() or next(iter(ax.figure.legends), None)
    entries = zip(legend.legend_handles, legend.get_texts(), strict=False) if legend else ()
    keys = [(_colours(handle)[0], text.get_text()) for handle, text in entries if _colours(handle)]

    def label(artist: Any, colour: str) -> str:
        if artist.get_label() in [text for _, text in keys]:
            return str(artist.get_label())
        return next((text for key, text in keys if key == colour), "")

    lines: list[Series] = []
    dots: list[Series] = []
    for line in ax.lines:
        points = line.get_xydata()
        if isinstance(line, AxLine) or line.get_transform() != ax.transData:
            ax.autoscale_view()
            points = (line.get_transform() - ax.transData).transform(points)
        if len(points):
            series = Series(label(line, _colours(line)[0]), [(float(x), float(y)) for x, y in points])
            (dots if line.get_linestyle() == "None" else lines).append(series)
    for cloud in ax.collections:
        if isinstance(cloud, PathCollection) and cloud.get_alpha() != 0 and cloud.get_sizes().any():
            cloud.update_scalarmappable()
            colours, by_label = _colours(cloud) or [""], dict[str, list[Point]]()
            for index, (x, y) in enumerate(np.asarray(cloud.get_offsets())):
                by_label.setdefault(label(cloud, colours[index % len(colours)]), []).append((float(x), float(y)))
            dots += [Series(text, points) for text, points in by_label.items()]
    return Drawing(lines, dots, ax.get_xlabel(), ax.get_ylabel())


def _colours(artist: Any) -> list[str]:
    from matplotlib.colors import to_hex, to_rgba_array

    if hasattr(artist, "get_markerfacecolor"):
        filled = artist.get_linestyle() == "None" and str(artist.get_markerfacecolor()).lower() != "none"
        own = artist.get_markerfacecolor() if filled else artist.get_color()
    else:
        own = artist.get_facecolor() if hasattr(artist, "get_facecolor") else []
        if not len(own) and hasattr(artist, "get_edgecolor"):
            own = artist.get_edgecolor()  # hollow markers
    return [to_hex(colour) for colour in to_rgba_array(own)]
