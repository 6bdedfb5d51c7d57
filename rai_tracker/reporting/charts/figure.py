"""Charts that are drawn once a run: matplotlib figures as SVG, in which text stays text."""

import io
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK, MUTED, FAINT = "#1c2430", "#5b6675", "#aab2bd"
# Okabe and Ito's colours, which people with colour blindness can tell apart.
BLUE, GREEN, RED = "#0072b2", "#009e73", "#d55e00"
COLOURS = (BLUE, "#e69f00", GREEN, "#cc79a7", "#56b4e9", RED, "#f0e442")
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",  # The reader's browser sets the text, so any script shows.
    "svg.hashsalt": "rai",  # The same chart gives the same bytes.
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 12,
    "figure.titlesize": 13,
    "figure.titleweight": "bold",
    "axes.titlesize": 12,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.handletextpad": 0.3,
    "legend.columnspacing": 1,
    **dict.fromkeys(("text.color", "axes.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), MUTED),
}


def cluster_colour(cluster: int | str) -> str:
    return COLOURS[int(cluster) % len(COLOURS)] if str(cluster).isdigit() else FAINT


def preload_charts() -> None:
    for module in ("matplotlib.style", "matplotlib.figure", "matplotlib.backends.backend_svg"):
        import_module(module)


def chart(
    title: str, draw: Callable[["Figure"], None], width: int = 340, height: int = 330, *, fit: bool = True
) -> Markup:
    """The default size fits a phone without shrinking. Pass users' text through `markup.one_line`.

    To `fit` the axes around their labels doubles the time.
    """
    from matplotlib import style  # Half a second, which a command that draws nothing must not pay.
    from matplotlib.figure import Figure

    text = io.StringIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width / 72, height / 72), layout="constrained" if fit else None)
        figure.suptitle(title, x=0.01, horizontalalignment="left")
        draw(figure)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])
