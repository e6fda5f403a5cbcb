"""One look for every figure: colours that survive colour blindness, and dashes and shapes for grey print."""

import io
from base64 import b64encode
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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
    import matplotlib.pyplot as plt
    from cycler import cycler

    plt.style.use("seaborn-v0_8-whitegrid")
    plt.rc("figure", figsize=(8, 4), titlesize=12)
    plt.rc("figure.constrained_layout", use=True)
    plt.rc("font", family="DejaVu Sans", size=10.2)
    plt.rc("axes", prop_cycle=cycler(color=COLOURS, linestyle=DASHES), titlesize="medium", linewidth=1.25)
    plt.rc("axes.spines", right=False, top=False)
    plt.rc("grid", color="#E8E8E8", linewidth=1)
    plt.rc("legend", fontsize=9.35, frameon=True)
    plt.rc("patch", edgecolor="white", force_edgecolor=True)
    plt.rc("xtick", labelsize=9.35, bottom=False)
    plt.rc("ytick", labelsize=9.35, left=False)
    plt.rc("xtick.major", size=6, width=1.25)
    plt.rc("ytick.major", size=6, width=1.25)
    plt.rc("image", cmap="viridis")


def panels(titles: Iterable[Any], size: tuple[float, float]) -> tuple["Figure", dict[Any, Any]]:
    """A row of panels on shared axes, by their titles."""
    import matplotlib.pyplot as plt

    titles = list(titles)
    figure, [axes] = plt.subplots(1, len(titles), figsize=size, sharex=True, sharey=True, squeeze=False)
    for title, ax in zip(titles, axes, strict=True):
        ax.set_title(title)
    return figure, dict(zip(titles, axes, strict=True))


def draw_gaps(ax: Any, gaps: Any, low: Any, high: Any, label: str | None = None) -> None:
    """A dot for each gap of a Series, on its interval, beside a line at zero."""
    ax.hlines(gaps.index, low, high, color=BLUE, linestyle="-", linewidth=3, label=label)
    ax.axvline(0, color="black", linestyle="-", linewidth=0.8)
    ax.plot(gaps, gaps.index, "o", color=BLUE, markerfacecolor="white")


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
