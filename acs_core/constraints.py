"""What a lab pays, what it will meet in deployment, and what it can supply, a figure a class."""

import math
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import Any, Self, TypeAlias

import attrs
import numpy as np

from acs_core.arrays import Floats, Ints, read_only
from acs_core.errors import AcsError, listed, unknown, whole

Classes: TypeAlias = tuple[Hashable, ...]
PerClass: TypeAlias = Mapping[Any, float] | float
"""A figure for some classes by label, or one figure for all."""

_MOST_ROWS = 10**12  # in a batch; far beyond this, floats no longer count every row


@attrs.frozen(eq=False, kw_only=True)
class Constraints:
    """A lab's prices and limits, checked.

    Attributes:
        prices: What a row of each class costs, if the user said.
        priors: The class shares in deployment, if the user said.
        least: The fewest rows of each class in a batch.
        most: The most rows of each class in a batch.
        multiple: Every count is a multiple of this.
        budget: The total for the whole collection, in the unit of the batch: rows, or money.
    """

    classes: Classes
    prices: Floats | None
    priors: Floats | None
    least: Floats = attrs.field(converter=read_only)
    most: Floats = attrs.field(converter=read_only)
    multiple: int
    budget: float | None

    @classmethod
    def of(
        cls,
        classes: Classes,
        *,
        cost: PerClass | None = None,
        priors: Mapping[Any, float] | None = None,
        unavailable: Iterable[Hashable] = (),
        minimum: PerClass = 0,
        maximum: PerClass | None = None,
        multiple: int = 1,
        budget: float | None = None,
    ) -> Self:
        """From the user's own terms, as ``plan`` documents them."""
        multiple = whole("The multiple", multiple, 1)
        minimum = _by_label("minimum", minimum)
        least = _per_class("minimum", minimum, classes, 0, rows=True)
        most = _per_class("maximum", {} if maximum is None else maximum, classes, np.inf, rows=True)
        is_one = isinstance(unavailable, str) or not isinstance(unavailable, Iterable)
        closed = [unavailable] if is_one else unavailable
        for position in (_position(label, classes) for label in closed):
            if least[position] and isinstance(minimum, Mapping):
                raise AcsError(f"Class {classes[position]!r} is unavailable, but has a minimum.")
            least[position] = most[position] = 0
        lab = cls(
            classes=classes,
            prices=None if cost is None else read_only(_per_class("cost", cost, classes, 1)),
            priors=None if priors is None else read_only(_priors(priors, classes)),
            least=np.ceil(least / multiple) * multiple,
            most=np.floor(most / multiple) * multiple,
            multiple=multiple,
            budget=None if budget is None else positive("The budget", budget),
        )
        for c in np.flatnonzero(lab.least > lab.most)[:1]:
            between = f"multiple of {multiple}" if multiple > 1 else "count"
            raise AcsError(
                f"Class {classes[c]!r} has a minimum of {least[c]:g} and a maximum of "
                f"{most[c]:g}, and no {between} lies between them."
            )
        return lab

    def costs(self, by_money: bool) -> Floats:
        """What a row of each class takes from a batch that is counted in money, or in rows."""
        if not by_money:
            return np.ones(len(self.classes))
        if self.prices is None:
            raise AcsError("--spend needs the price of a row: give --cost CLASS=PRICE as well.")
        return self.prices

    def left(self, held: Ints, by_money: bool) -> float:
        """What the budget still allows, in whole steps: 0 once it cannot buy another."""
        if self.budget is None:
            return math.inf
        costs = self.costs(by_money)
        left = round(self.budget - float(held @ costs), 9)
        if left < self.multiple * costs.min(initial=np.inf, where=self.most > 0):
            return 0
        return left if by_money else left // self.multiple * self.multiple

    def check(self, amount: float, by_money: bool) -> None:
        """Name the conflict if no batch of ``amount`` can meet the limits."""
        costs = self.costs(by_money)
        batch = f"{amount:g} to spend" if by_money else f"a batch of {amount:g}"
        if not self.most.any():
            raise AcsError("No class is available: every one is unavailable or capped at 0.")
        if amount > _MOST_ROWS * costs.min():
            raise AcsError(f"{batch.capitalize()} could be over {_MOST_ROWS:,} rows. Ask for less.")
        if not by_money and amount % self.multiple:
            lower = amount // self.multiple * self.multiple
            near = " or ".join(f"{n:g}" for n in (lower, lower + self.multiple) if n)
            raise AcsError(f"A batch of {amount:g} is no multiple of {self.multiple}. Use {near}.")
        if (needed := self.least @ costs) > amount + 1e-9:
            steps = f", in multiples of {self.multiple}," if self.multiple > 1 else ""
            raise AcsError(f"The minimums{steps} come to {needed:g}, which is more than {batch}.")
        if not by_money and self.most.sum() < amount:
            raise AcsError(
                f"The maximums of the available classes come to {self.most.sum():g} rows, "
                f"which is less than {batch}."
            )
        if (cheapest := self.multiple * costs[self.most > 0].min()) > amount + 1e-9:
            raise AcsError(f"{batch.capitalize()} buys nothing: the cheapest step is {cheapest:g}.")


def positive(what: str, value: object) -> float:
    """``value`` as a finite number above 0, or the error that says so."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise AcsError(f"{what} must be a number above 0, not {value!r}.")
    return float(value)


def _position(label: object, classes: Classes) -> int:
    names = [str(each) for each in classes]
    if label in classes:
        return classes.index(label)
    if str(label) in names:
        return names.index(str(label))
    raise unknown("class", label, names)


def _by_label(what: str, given: Any) -> PerClass:
    """A pandas Series as a dict. A list is refused, as the order of its classes is a guess."""
    if hasattr(given, "items"):
        return dict(given.items())
    if isinstance(given, list | tuple | np.ndarray):
        raise AcsError(f"Give each {what} with its class, as in {{'water': ...}}, not in a list.")
    return given  # type: ignore[no-any-return]


def _per_class(
    what: str, given: PerClass, classes: Classes, default: float, *, rows: bool = False
) -> Floats:
    figures = np.full(len(classes), default, np.float64)
    given = _by_label(what, given)
    by_label = given if isinstance(given, Mapping) else dict.fromkeys(classes, given)
    for label, value in by_label.items():
        name = f"The {what} for class {label!r}"
        figures[_position(label, classes)] = (
            whole(name, value, 0) if rows else positive(name, value)
        )
    return figures


def _priors(given: Mapping[Any, float], classes: Classes) -> Floats:
    """Classes that are not named share what is left equally."""
    if not hasattr(given, "items"):
        raise AcsError("Give priors by class: --priors water=0.7, or in a script {'water': 0.7}.")
    shares = _per_class("prior", given, classes, np.nan)
    unnamed, named = np.isnan(shares), np.nansum(shares)
    if unnamed.any():
        if named >= 1 - 1e-9:
            raise AcsError(
                f"The priors come to {named:g}, which leaves nothing for "
                f"{listed(c for c, rest in zip(classes, unnamed, strict=True) if rest)}. "
                "Give fractions that sum to less than 1, or name every class."
            )
        shares[unnamed] = (1 - named) / unnamed.sum()
    priors: Floats = shares / shares.sum()
    return priors
