"""``acs simulate``."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from acs_core import defaults
from acs_core.cli import options, problem_options
from acs_core.cli.output import show, warn, working
from acs_core.cli.table_options import NO_OPTIONS, TableOptions

Flags: Any = problem_options.flags(without=("method", "batch", "budget"))
_USUAL = Flags()


def command(
    table: options.TableName,
    /,
    *,
    method: tuple[str, ...] = (defaults.METHOD,),
    baseline: str = defaults.BASELINE,
    protocol: Literal["suite", "paper"] = "suite",
    start: Annotated[int | None, Parameter(converter=options.whole_numbers)] = None,
    start_mix: Literal["uniform", "proportional"] = "uniform",
    batch: Annotated[tuple[int, ...], Parameter(converter=options.whole_numbers)] = (),
    budget: float | None = None,
    repeats: int = defaults.REPEATS,
    cluster: str | None = None,
    plot: Path | None = None,
    output: Path | None = None,
    json: options.Json = False,
    chosen: Flags = _USUAL,
    reading: TableOptions = NO_OPTIONS,
) -> None:
    """Compare methods by replaying a collection on a finished data set.

    Example: acs simulate landsat --method boundary --method redistricting --classifier lda

    Args:
        method: A sampler, or SAMPLER/CLASSIFIER. May be repeated.
        baseline: The method that the others are compared with. It is always run.
        protocol: The test set: a third of each class, or the paper's 5 outer folds.
        start: The rows to start with; by default 5 a class.
        start_mix: The start's classes: even, or in the table's proportions.
        batch: The rows a round; by default 5 a class. Repeat it to give each round's.
        budget: The total to stop at, start included: rows, or with --cost money.
        repeats: How often to replay it, each time with another test set.
        cluster: The address of a Dask scheduler to run on.
        plot: Draw the curves and the class mix to this .png, .svg or .pdf file.
        output: Write every round of every repeat to this .csv or .xlsx file.
    """
    from acs_core.io.tables.writing import check_target, write_table
    from acs_core.planning.copies import ungrouped_copies
    from acs_core.simulation.simulate import simulate

    if output:
        check_target(output)
    if plot:
        from acs_core.reports import plots, simulation_plots

        plots.check_path(plot)
    with working():
        data = reading.load(table)
        simulation = simulate(
            data,
            method,
            baseline=baseline,
            protocol=protocol,
            start=start,
            start_mix=start_mix,
            batch=batch or None,
            budget=budget,
            repeats=repeats,
            cluster=cluster,
            **problem_options.keywords(chosen, data.classes),
        )
    for warning in ungrouped_copies(data):
        warn(warning)
    if plot:
        plots.save(simulation_plots.figure(simulation), plot)
    if output:
        records = simulation.to_records()
        write_table(output, list(records[0]), (each.values() for each in records))
    show(simulation, json)
