"""``acs campaign new`` and ``set``."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Annotated, Any

import attrs
from cyclopts import Group, Parameter

from acs_core import shell
from acs_core.cli import options
from acs_core.cli.campaign.common import Batch, File, opened, say
from acs_core.cli.lab_options import NO_LIMITS, LabOptions, Spend
from acs_core.cli.output import show, working
from acs_core.cli.stop_options import StopRule, Target, fraction
from acs_core.cli.table_options import NO_OPTIONS, TableOptions
from acs_core.errors import AcsError


@Parameter(name="*", group=Group("Planning and stopping", sort_key=-1), show_default=False)
@attrs.frozen(kw_only=True)
class PlanOptions:
    """Those that are not given stay as they are."""

    classes: Annotated[
        tuple[str, ...],
        Parameter(
            help="Classes to plan for although they have no rows yet: A,B,C.",
            consume_multiple=True,
        ),
    ] = ()
    class_: Annotated[
        tuple[str, ...],
        Parameter(
            help="One such class, whose name may have a comma. May be repeated.",
            allow_leading_hyphen=True,
        ),
    ] = ()
    target: Target = None
    stop: StopRule = None
    batch: Batch = None
    spend: Spend = None
    method: options.MethodName | None = None
    classifier: options.ClassifierName | None = None
    parameter: options.MainParameter = None
    column: options.Columns = ()
    folds: options.Folds | None = None
    seed: options.Seed | None = None
    jobs: options.Jobs | None = None

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as keywords of ``Campaign.new``."""
        given = attrs.asdict(self, recurse=False)
        names = [*(name for each in self.classes for name in each.split(",")), *given.pop("class_")]
        given["classes"] = tuple(filter(None, map(str.strip, names)))
        given["rule"], given["target"] = given.pop("stop"), fraction(self.target)
        return {name: value for name, value in given.items() if value not in (None, ())}


_NONE_GIVEN = PlanOptions()


def new(
    file: Annotated[Path, Parameter(help="The campaign's file, such as lab.acs. It must be new.")],
    /,
    *,
    table: Annotated[
        str | None,
        Parameter(
            name="--from",
            help="The rows so far: a file, or an example such as landsat-start.",
            allow_leading_hyphen=True,
        ),
    ] = None,
    json: options.Json = False,
    chosen: PlanOptions = _NONE_GIVEN,
    limits: LabOptions = NO_LIMITS,
    reading: TableOptions = NO_OPTIONS,
) -> None:
    """Start a campaign from a table, or from class names. It remembers every option.

    Example: acs campaign new lab.acs --from landsat-start --target 90%
    """
    from acs_core.campaign import Campaign
    from acs_core.campaign.delivery.adding import first_sheet

    given = chosen.keywords() | reading.keywords()
    with working():
        sheet = first_sheet(table, given)
        classes = [*given.get("classes", ()), *sheet.learned.get("classes", ())]
        given |= limits.keywords(_distinct([*classes, *(row.label for row in sheet.rows)]))
        campaign = Campaign._started(file, sheet, given)
    show(campaign.log().changes[0], json)
    if not json:
        amount = "" if given.keys() & {"batch", "spend"} else " --batch N"
        say(f"Next: acs campaign ask {shell.quote(str(file))}{amount} --output SHEET.xlsx")


def set_(
    file: File,
    /,
    *,
    clear: tuple[str, ...] = (),
    json: options.Json = False,
    chosen: PlanOptions = _NONE_GIVEN,
    limits: LabOptions = NO_LIMITS,
    reading: TableOptions = NO_OPTIONS,
) -> None:
    """Change the options that the campaign remembers.

    An option replaces its earlier value, except that --classes and --ignore add to theirs.

    Example: acs campaign set lab.acs --unavailable toluene --target 95%

    Args:
        clear: An option to put back to its default, such as unavailable. May be repeated.
    """
    campaign = opened(file)
    state = campaign._state()
    names = (name.lstrip("-").replace("-", "_") for name in clear)
    cleared: dict[str, Any] = {"rule" if name == "stop" else name: None for name in names}
    given = chosen.keywords() | reading.keywords()
    given |= limits.keywords(_distinct([*state.classes, *given.get("classes", ())]))
    for name in {"classes", "ignore"} & given.keys() - cleared.keys():
        given[name] = [*getattr(state.settings, name), *given[name]]
    if not given and not cleared:
        raise AcsError("Say what to set, as in --target 90%. `acs campaign status` shows settings.")
    with working():
        change = campaign.set(**cleared | given)
    show(change, json)


def _distinct(labels: Sequence[Hashable]) -> list[Hashable]:
    return list(dict.fromkeys(labels))
