"""The options for a lab's prices, deployment shares and limits."""

from collections.abc import Hashable, Sequence
from typing import Annotated, Any

import attrs
from cyclopts import Parameter

from acs_core.cli.options import whole_numbers
from acs_core.errors import AcsError

Cost = Annotated[
    tuple[str, ...],
    Parameter(
        help="The price of a row, as CLASS=PRICE; others cost 1. May be repeated.",
        allow_leading_hyphen=True,
    ),
]
Priors = Annotated[
    tuple[str, ...],
    Parameter(
        help="A class's share in deployment, as CLASS=0.7; others share the rest.",
        allow_leading_hyphen=True,
    ),
]
Spend = Annotated[float | None, Parameter(help="The money for a batch, in place of --batch.")]


@Parameter(name="*", group="The lab", allow_leading_hyphen=True)
@attrs.frozen(kw_only=True)
class LabOptions:
    """Prices, deployment shares and limits."""

    cost: Cost = ()
    priors: Priors = ()
    unavailable: Annotated[
        tuple[str, ...], Parameter(help="A class that cannot be collected now. May be repeated.")
    ] = ()
    minimum: Annotated[
        tuple[str, ...], Parameter(help="The fewest rows in the batch: CLASS=N, or N for all.")
    ] = ()
    maximum: Annotated[
        tuple[str, ...], Parameter(help="The most rows in the batch: CLASS=N, or N for all.")
    ] = ()
    multiple: Annotated[
        int | None,
        Parameter(
            help="Every count is a multiple of this: 8 for plates of 8.", converter=whole_numbers
        ),
    ] = None
    budget: Annotated[
        float | None,
        Parameter(help="The total for the whole collection: rows, or with --spend money."),
    ] = None

    def keywords(self, classes: Sequence[Hashable]) -> dict[str, Any]:
        """The options that were given, as keywords of ``plan``."""
        given = {
            "cost": per_class("--cost", self.cost, classes),
            "priors": per_class("--priors", self.priors, classes),
            "unavailable": self.unavailable or None,
            "minimum": per_class("--minimum", self.minimum, classes),
            "maximum": per_class("--maximum", self.maximum, classes),
            "multiple": self.multiple,
            "budget": self.budget,
        }
        return {name: value for name, value in given.items() if value is not None}


NO_LIMITS = LabOptions()


def per_class(
    flag: str, values: Sequence[str], classes: Sequence[Hashable]
) -> dict[str, float] | float | None:
    """A figure by class from CLASS=N, CLASS=N,CLASS=N or a bare N for every class not named."""
    names = [str(each) for each in classes]
    figures: dict[str, float] = {}
    rest = None
    for value in values:
        # 1,2-dichloroethane=3 and <=50K=2 are one class each.
        is_one = value.count("=") < 2 or value.rpartition("=")[0].strip() in names
        for item in [value] if is_one else _items(value):
            name, equals, number = item.rpartition("=")
            if equals:
                figures[name.strip()] = _number(flag, item, number)
            else:
                rest = _number(flag, item, number)
    if not figures:
        return rest
    return figures if rest is None else dict.fromkeys(names, rest) | figures


def _items(value: str) -> list[str]:
    items = [""]
    for piece in value.split(","):
        items[-1] += piece
        if "=" in piece:
            items.append("")
        else:
            items[-1] += ","
    return [item for item in items if item]


def _number(flag: str, item: str, text: str) -> float:
    try:
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise AcsError(f"{flag} takes CLASS=NUMBER, such as water=2, not {item!r}.") from None
    return int(number) if number.is_integer() else number
