"""What every picture shares. No window opens, and pyplot's global state is left alone."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from acs_core.errors import AcsError
from acs_core.reports.console import text

_KINDS = ("png", "svg", "pdf")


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
    if path.suffix.lower().lstrip(".") not in _KINDS:
        raise AcsError(f"The picture {path} must end in .{', .'.join(_KINDS)}.")
    if not path.parent.is_dir():
        raise AcsError(f"The folder {path.parent} does not exist.")


def save(figure: Figure, path: Path) -> None:
    """Write the kind of picture that the name's ending says."""
    check_path(path)
    figure.savefig(path, dpi=130)
