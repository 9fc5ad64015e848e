"""What every picture shares. No window opens, and pyplot's global state is left alone."""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from acs_core.io.writer import check_output, write_file
from acs_core.reports.console import text

_ENDINGS = (".png", ".svg", ".pdf")


def literal(value: object) -> str:
    """Users' text for a title, tick or legend: matplotlib would read $...$ as a formula."""
    return text(value).plain.replace("$", r"\$")


def new_figure(width: float = 7, height: float = 4.5) -> Figure:
    """An empty figure, in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def new_axis() -> Axes:
    """An axis for a script that gave none. It is pyplot's, so that a notebook shows it."""
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def check_path(path: Path) -> None:
    """Refuse a picture's name before the long work that it would show."""
    check_output(path, _ENDINGS)


def save(figure: Figure, path: Path) -> None:
    """Write the kind of picture that the name's ending says."""
    check_path(path)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix.lower().lstrip("."), dpi=130)
    write_file(path, picture.getvalue())
