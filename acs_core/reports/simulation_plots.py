"""A simulation as pictures: learning curves, paired differences, and each method's class mix."""

from math import ceil

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import PercentFormatter

from acs_core.arrays import Floats
from acs_core.reports.plots import literal, new_figure
from acs_core.simulation.comparison import mean_of
from acs_core.simulation.records import Simulation

_MIXES_ACROSS = 4


def figure(simulation: Simulation) -> Figure:
    """Curves and differences above, the mixes below."""
    lines = ceil(len(simulation.methods) / _MIXES_ACROSS)
    mixes_height = max(2.4 * lines, 0.12 * len(simulation.classes))
    made = new_figure(10, 4.2 + mixes_height)
    above = made.add_subfigure((grid := made.add_gridspec(2, height_ratios=[4.2, mixes_height]))[0])
    curves, differences = above.subplots(1, 2)
    draw_curves(simulation, curves)
    _draw_differences(simulation, differences)
    _draw_mixes(simulation, made.add_subfigure(grid[1]), lines)
    made.suptitle(literal(simulation.verdict), fontsize="medium", wrap=True)
    return made


def draw_curves(simulation: Simulation, ax: Axes) -> None:
    """Each method's mean accuracy, with its 90% interval."""
    for place, (name, curve) in enumerate(simulation.methods.items()):
        _line(simulation, ax, curve.repeats, place, name)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_ylabel(f"Test {simulation.measure}")
    ax.legend(loc="lower right", frameon=False)


def _draw_differences(simulation: Simulation, ax: Axes) -> None:
    reference = simulation.methods[simulation.baseline].repeats
    for place, (name, curve) in enumerate(simulation.methods.items()):
        _line(simulation, ax, 100 * (curve.repeats - reference), place, name)
    ax.set_ylabel(literal(f"Points over {simulation.baseline}, paired"))


def _line(simulation: Simulation, ax: Axes, repeats: Floats, place: int, name: str) -> None:
    colour, style = (f"C{place - 1}", "-") if place else ("0.3", "--")
    ax.plot(simulation.sizes, repeats.mean(axis=0), style, color=colour, label=literal(name))
    if len(repeats) > 1:
        means = [mean_of(column) for column in repeats.T]
        low, high = [mean.low or 0 for mean in means], [mean.high or 0 for mean in means]
        ax.fill_between(simulation.sizes, low, high, color=colour, alpha=0.15, linewidth=0)
    ax.set_xlabel(_across(simulation))


def _draw_mixes(simulation: Simulation, part: SubFigure, lines: int) -> None:
    count = len(simulation.classes)
    palette = colormaps["tab10" if count <= 10 else "tab20"]
    colours = [palette(c % palette.N) for c in range(count)]
    across = min(len(simulation.methods), _MIXES_ACROSS)
    for place, (name, curve) in enumerate(simulation.methods.items()):
        ax = part.add_subplot(lines, across, place + 1)
        held = curve.mix.cumsum(axis=0)
        shares = held.T / held.sum(axis=1)
        bands = ax.stackplot(simulation.sizes, shares, colors=colours, edgecolor="w", linewidth=0.3)
        ax.margins(0)
        ax.set_title(literal(name), fontsize="medium")
        ax.set_xlabel(_across(simulation))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        if place % across:
            ax.tick_params(labelleft=False)
        else:
            ax.set_ylabel("Share of the rows held")
    names = [literal(label) for label in simulation.classes]
    part.legend(
        bands[::-1],
        names[::-1],
        loc="outside right center",
        frameon=False,
        fontsize="small",
        ncols=1 if count <= 12 else 2,
    )


def _across(simulation: Simulation) -> str:
    return "Rows held" if simulation.unit == "rows" else "Money spent"
