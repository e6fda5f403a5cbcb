"""One look for every figure: colours that survive colour blindness, and dashes and shapes for grey print."""

import io
from base64 import b64encode
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette.
COLOURS = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
DASHES = ["-", "--", "-.", ":"] * 2
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
ORANGE, BLUE = COLOURS[:2]
GREY = "#666666"

_last_png = b""


def use_style() -> None:
    """Give every later figure this look.

    >>> use_style()
    """
    import seaborn as sns
    from cycler import cycler

    sns.set_theme(
        style="whitegrid",
        font="DejaVu Sans",
        font_scale=0.85,
        rc={
            "axes.prop_cycle": cycler(color=COLOURS) + cycler(linestyle=DASHES),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "figure.constrained_layout.use": True,
            "figure.figsize": (8, 4),
            "figure.titlesize": 12,
            "grid.color": "#E8E8E8",
        },
    )


def label_points(ax: "Axes", points: Mapping[str, tuple[float, float]]) -> None:
    """Write each text near its point, moved up where it would cover another."""
    ax.figure.canvas.draw()
    taken: list[Any] = []
    for text, point in sorted(points.items(), key=lambda item: (item[1][1], item[1][0])):
        style: dict[str, Any] = {"textcoords": "offset points", "fontsize": 8, "ha": "center"}
        for lift in range(13, 100, 11):
            trial = ax.annotate(text, point, (0, lift), **style)
            box = trial.get_window_extent().padded(1)
            trial.remove()
            if not box.count_overlaps(taken):
                break
        taken.append(box)
        paper = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0}
        leader = {"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 5}
        ax.annotate(text, point, (0, lift), arrowprops=leader, bbox=paper, zorder=200 - lift, **style)


def show(figure: "Figure", alt: str) -> None:
    """Display a finished figure. `alt` describes it for a reader who cannot see it.

    >>> from matplotlib.figure import Figure
    >>> show(Figure(), alt="An empty page")
    {'image/png': ...}
    """
    import matplotlib.pyplot as plt
    from IPython.display import display

    global _last_png
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100, facecolor="white", metadata={"Software": None})
    plt.close(figure)
    _last_png = png.getvalue()
    bundle = {"image/png": b64encode(_last_png).decode("ascii"), "text/plain": f"Figure: {alt}"}
    display(bundle, raw=True, metadata={"image/png": {"alt": alt}, "alt": alt})


def last_shown() -> bytes:
    return _last_png
