"""What a campaign remembers, so that next week's commands need no options."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self

import attrs
import numpy as np

from acs_core import defaults
from acs_core.campaign.store.rows import Label, storable
from acs_core.constraints import Constraints, positive
from acs_core.data import Data
from acs_core.errors import AcsError, unknown, whole
from acs_core.extension.registry import registry
from acs_core.forecasting.forecast import checked_target
from acs_core.io.tables.options import ReadOptions
from acs_core.models.model import Model, checked_jobs, estimator

_BY_CLASS = ("cost", "priors", "minimum", "maximum")
_LIMITS = (*_BY_CLASS, "unavailable", "multiple", "budget")
_MODEL = ("classifier", "parameter", "column")
_PLAN = ("method", *_MODEL, "folds", "seed", "batch", "spend", *_LIMITS, "classes", "ignore")
_LISTS = ("column", "unavailable", "ignore")
ONE_FILE = ("labels", "lines", "round", "fold")
"""Options that describe one table, and would be wrong for the next."""


@attrs.frozen(kw_only=True)
class Settings:
    """Each is plain JSON, and means what it does in ``plan``, ``forecast`` or ``Data.load``.

    A new file stores them all, so that a later default never changes a running campaign.

    Attributes:
        classes: Those declared by name, which are planned for even while they have no rows.
        asides: The first table's round and fold columns, which later tables may have too.
        reading: The ``ReadOptions`` that were given.
    """

    method: str = defaults.METHOD
    classifier: str = defaults.CLASSIFIER
    parameter: float | None = None
    column: list[str] = attrs.Factory(list)
    folds: int = 10
    seed: int = 0
    jobs: int = 1
    batch: int | None = None
    spend: float | None = None
    target: float | None = None
    rule: str = defaults.STOPPING_RULE
    cost: dict[str, float] | float | None = None
    priors: dict[str, float] | None = None
    unavailable: list[str] = attrs.Factory(list)
    minimum: dict[str, int] | int = 0
    maximum: dict[str, int] | int | None = None
    multiple: int = 1
    budget: float | None = None
    classes: list[Label] = attrs.Factory(list)
    label: str | None = None
    id: str | None = None
    group: str | None = None
    ignore: list[str] = attrs.Factory(list)
    asides: list[str] = attrs.Factory(list)
    reading: dict[str, Any] = attrs.Factory(dict)

    def __attrs_post_init__(self) -> None:
        whole("The number of folds", self.folds, 2)
        whole("The seed", self.seed, 0)
        checked_jobs(self.jobs)
        checked_target(self.target)

    def changed(self, given: Mapping[str, Any]) -> Self:
        """With what a user gave. None restores a default."""
        usual, reading = attrs.asdict(Settings()), dict(self.reading)
        del usual["asides"], usual["reading"]
        changes: dict[str, Any] = {}
        for name, value in given.items():
            if name in ONE_FILE:
                raise AcsError(f"--{name} describes one table, so a campaign does not keep it.")
            if name in attrs.fields_dict(ReadOptions):
                reading[name] = value
            elif name in usual:
                changes[name] = usual[name] if value is None else _plain(name, value)
            else:
                raise unknown("setting", name, [*usual, *attrs.fields_dict(ReadOptions)])
        if changes.get("batch") is not None and changes.get("spend") is not None:
            raise AcsError("Give either --batch, a number of rows, or --spend, a sum of money.")
        for name, other in (("batch", "spend"), ("spend", "batch")):
            if changes.get(name) is not None:
                changes[other] = None
        if changes.get("classifier", self.classifier) != self.classifier:
            changes.setdefault("parameter", None)  # one classifier's K is not another's C
        reading = {name: value for name, value in reading.items() if value is not None}
        checked = attrs.asdict(ReadOptions(**reading))
        kept = json.loads(json.dumps({name: checked[name] for name in reading}))
        return attrs.evolve(self, **changes, reading=kept)

    def keywords(self) -> dict[str, Any]:
        """The settings as a user sees and gives them."""
        stored = attrs.asdict(self)
        del stored["asides"]
        reading: dict[str, Any] = stored.pop("reading")
        return stored | reading

    def differences(self, other: Self) -> dict[str, Any]:
        """The settings of ours that are not as in ``other``."""
        theirs = attrs.asdict(other)
        return {name: value for name, value in attrs.asdict(self).items() if value != theirs[name]}

    def request(self) -> dict[str, Any]:
        """The settings that a plan depends on."""
        return {name: getattr(self, name) for name in _PLAN}

    def lab(self, classes: tuple[Any, ...], *, strict: Collection[str] = ()) -> Constraints:
        """The limits. Unless it is ``strict``, one for a class that has since gone is left out."""
        names = set(map(str, classes))
        limits = {name: getattr(self, name) for name in _LIMITS}
        for name, value in limits.items():
            if name not in strict and isinstance(value, dict):
                limits[name] = {label: n for label, n in value.items() if label in names}
            elif name not in strict and isinstance(value, list):
                limits[name] = [label for label in value if label in names]
        return Constraints.of(classes, **limits)

    def check(self, names: Collection[str], data: Data) -> None:
        """Refuse the settings called ``names`` now, rather than at next week's plan.

        The others are not looked at, so that one missing plugin does not block replacing another.
        """
        if "method" in names:
            registry().samplers.get(self.method)
        if "rule" in names:
            registry().stopping_rules.get(self.rule)
        if any(name in names for name in (*_MODEL, "ignore")):
            estimator(self.classifier, self.parameter)
            if data.columns:
                Model.of(self.classifier, data, parameter=self.parameter)
        if any(name in names for name in (*_LIMITS, "batch", "spend")):
            lab = self.lab(data.classes, strict=names)
            if "batch" in names and self.batch is not None:
                lab.check(whole("The batch", self.batch, 1), by_money=False)
            if "spend" in names and self.spend is not None:
                lab.check(positive("The spend", self.spend), by_money=True)


def as_list(value: Any) -> list[Any]:
    """One name, or several, as a list."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def in_words(name: str, value: Any) -> str:
    """A setting's value, much as it is typed."""
    if isinstance(value, dict):
        value = [f"{label}={figure:g}" for label, figure in value.items()]
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if name == "target":
        return f"{100 * value:g}%"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _plain(name: str, value: Any) -> Any:
    if name == "classes":
        return list({str(label): label for label in map(storable, as_list(value))}.values())
    if name in _LISTS:
        return list(dict.fromkeys(map(str, as_list(value))))
    if name in ("label", "id", "group"):
        return str(value)
    if name in _BY_CLASS and isinstance(value, Mapping):
        return {str(label): _scalar(name, figure) for label, figure in value.items()}
    if name in ("method", "classifier", "rule") and not isinstance(value, str):
        raise AcsError(
            f"A campaign stores no code, so its {name} must be a plugin's name, not {value!r}. "
            "Give your own a name with acs.register."
        )
    return _scalar(name, value)


def _scalar(name: str, value: Any) -> Any:
    plain = value.item() if isinstance(value, np.generic) else value
    if not isinstance(plain, str | int | float):
        raise AcsError(f"The setting {name} cannot be {value!r}.")
    return plain
