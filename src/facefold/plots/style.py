"""What all figures share: their look, a colour and a marker per group, and saving."""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, rcsetup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from facefold.errors import InputError
from facefold.files import check_folder_of, replacing

INK = "#22272e"
FAINT = "#aab1ba"
ENDINGS = (".png", ".svg", ".pdf")

# Eleven colours against eight markers: the counts share no factor, so 88 groups pass before a
# pair repeats, and groups next to each other in size differ in both.
COLOURS = (
    *("#2f6fba", "#ee7f1d", "#2e9e4f", "#d6333f", "#8a5cc2", "#1cb5c9"),
    *("#8b5a3c", "#ea7cc0", "#a9b019", "#14305e", "#f2c230"),
)
MARKERS = "os^Dv*PX"

_WIDER_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Arial Unicode MS")
_LONGEST_NAME = 28


@contextmanager
def styled() -> Iterator[None]:
    """The look of every figure. Text is never taken for TeX, since much of it is users' names."""
    installed = set(font_manager.fontManager.get_font_names())
    settings: dict[Any, Any] = {
        "text.parse_math": False,
        "text.usetex": False,
        "text.color": INK,
        "font.family": ["DejaVu Sans", *(font for font in _WIDER_FONTS if font in installed)],
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
        "legend.frameon": False,
    }
    with matplotlib.rc_context(settings), _ignoring_missing_letters():
        yield


def new_figure(width: float, height: float) -> Figure:
    """In a notebook, or where the program uses pyplot, a figure that shows as pyplot's own do."""
    figure = Figure(figsize=(width, height), layout="constrained")
    watched = "matplotlib.pyplot" in sys.modules or "ipykernel" in sys.modules
    return with_pyplot(figure) if watched else figure


def new_axes(width: float = 7.0, height: float = 4.0) -> tuple[Figure, Axes]:
    figure = new_figure(width, height)
    return figure, figure.add_subplot()


def with_pyplot(figure: Figure) -> Figure:
    """Hands `figure` to pyplot, so that `plt.show()` shows it. Only the main thread has windows."""
    if threading.current_thread() is threading.main_thread():
        from matplotlib import pyplot

        pyplot.figure(figure)
    return figure


def short(name: object) -> str:
    """`name` as one printable line that fits beside a mark."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


def groups_by_size(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """The labels that are not negative, the commonest first."""
    groups, sizes = np.unique(labels[labels >= 0], return_counts=True)
    return groups[np.argsort(-sizes, kind="stable")]


def check_picture_path(path: Path) -> None:
    """Refuses a name that cannot be written, or whose file is not an earlier figure."""
    if path.suffix.lower() not in ENDINGS:
        raise InputError(f"{path}: a picture's name must end in one of {', '.join(ENDINGS)}")
    check_folder_of(path)
    # Matplotlib signs all three formats. Without this, a slip of the hand could replace a photo.
    if path.is_file() and path.stat().st_size and b"Matplotlib" not in path.read_bytes():
        raise InputError(f"{path} exists and is not a figure; choose another name")


def save_figure(figure: Figure, path: Path | str, *, dpi: int = 130) -> None:
    """Write `figure` whole or not at all, in the format that the file's ending names."""
    path = Path(path)
    check_picture_path(path)
    with replacing(path) as partial, _ignoring_missing_letters():
        figure.savefig(partial, format=path.suffix[1:].lower(), dpi=dpi, bbox_inches="tight")


@contextmanager
def _ignoring_missing_letters() -> Iterator[None]:
    """A letter that no installed font has is drawn as a box, which says as much as a warning."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
