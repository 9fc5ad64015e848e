"""The options of the commands that run one classifier, and the files that they write."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import attrs
from cyclopts import Group, Parameter

from acs_core import defaults
from acs_core.cli import options
from acs_core.cli.output import warn
from acs_core.cli.table_options import TableOptions
from acs_core.errors import AcsError
from acs_core.io.writer import check_output, write_file

if TYPE_CHECKING:
    from acs_core.data import Data
    from acs_core.io.tables.options import ReadOptions
    from acs_core.io.tables.records import LabelledTable
    from acs_core.protocols import Classifier
    from acs_core.results import Result
    from acs_core.univariate.rules import Rule

Positive = Annotated[
    str | None,
    Parameter(
        help="The class that loses ties in a 1D rule; by default the smaller.",
        allow_leading_hyphen=True,
    ),
]
Folds = Annotated[
    int | None, Parameter(help="The number of cross-validation folds; 10 by default.")
]


@Parameter(name="*", group=Group("The classifier", sort_key=0))
@attrs.frozen(kw_only=True)
class ClassifierOptions:
    """Which classifier, on which columns."""

    classifier: options.ClassifierName = defaults.CLASSIFIER
    column: options.Columns = ()
    parameter: options.MainParameter = None
    positive: Positive = None
    option: Annotated[
        tuple[str, ...],
        Parameter(
            help="Another setting, as NAME=VALUE. May be repeated. The 1D classifiers have "
            "combine, drop_shared and fill_missing (true or false), parts and find_by; "
            "distance also has inverse."
        ),
    ] = ()
    seed: options.Seed = 0

    def bind(self, data: Data) -> Classifier:
        """The classifier with its training rows."""
        from acs_core.bound_classifier import classifier

        settings = dict(map(_setting, self.option))
        for name in settings.keys() & {"parameter", "seed", "positive"}:
            raise AcsError(f"Give {name} as --{name}, not with --option.")
        for name in settings.keys() & {"name", "data"}:  # which classifier() has for itself
            raise AcsError(f"There is no {self.classifier} option {name!r}.")
        if self.positive is not None:
            settings["positive"] = self.positive
        rows = data.column(*self.column) if self.column else data
        return classifier(self.classifier, rows, self.parameter, seed=self.seed, **settings)


def _setting(given: str) -> tuple[str, Any]:
    """A bare NAME is true; a value is a number, true, false or else text."""
    name, equals, value = (part.strip() for part in given.partition("="))
    try:
        return name.replace("-", "_"), json.loads(value.lower()) if equals else True
    except ValueError:
        return name.replace("-", "_"), value


@Parameter(name="*", group=Group("The rule", sort_key=1))
@attrs.frozen(kw_only=True)
class RuleFiles:
    """Where to draw and to export a rule on one column."""

    plot: Annotated[
        Path | None, Parameter(help="Draw the classes and the rule to this .png, .svg or .pdf.")
    ] = None
    export: Annotated[
        Path | None, Parameter(help="Write the rule's intervals to this .json file.")
    ] = None

    def check(self) -> None:
        """Refuse a file's name before the long work."""
        if self.plot:
            from acs_core.reports.plots import check_path

            check_path(self.plot)
        if self.export:
            check_output(self.export, (".json",))

    def rule_of(self, bound: Classifier, *, optional: bool = False) -> Rule | None:
        """The rule, if a file needs it. With ``optional``, a picture can do without."""
        from acs_core.bound_classifier import BoundClassifier

        if not (self.plot or self.export):
            return None
        if isinstance(bound, BoundClassifier):
            return bound.rule() if self.export or bound._has_rule or not optional else None
        raise AcsError(
            "This plugin offers no rule to draw or export. Leave out --plot and --export."
        )

    def write(self, rule: Rule | None, *others: Result) -> None:
        """Export the rule, and draw it above the other results."""
        if self.export and rule:
            plain = json.dumps(rule.to_dict(), indent=2, allow_nan=False)
            write_file(self.export, plain + "\n")
        if self.plot:
            from acs_core.reports import plots, rule_plots

            plots.save(rule_plots.figure([rule, *others] if rule else others), self.plot)


DEFAULT_CLASSIFIER, NO_FILES = ClassifierOptions(), RuleFiles()


def call(bound: Classifier, method: str, *arguments: Any, **keywords: Any) -> Any:
    """One of the five methods, with the keywords that are not None.

    A plugin that has those methods itself may fail, or lack what the protocol does not ask of it.
    """
    from acs_core.bound_classifier import BoundClassifier
    from acs_core.models.model import blamed

    given = {name: value for name, value in keywords.items() if value is not None}
    work: Callable[..., Any] = getattr(bound, method)
    if isinstance(bound, BoundClassifier):
        return work(*arguments, **given)
    try:
        inspect.signature(work).bind(*arguments, **given)
    except TypeError as error:
        raise AcsError(f"This plugin's own {method} {error}. Leave that option out.") from None
    with blamed(f"classifier {type(bound).__name__!r}"):
        return work(*arguments, **given)


def load_training(table: str, reading: TableOptions) -> tuple[Data, LabelledTable]:
    """The rows, and the file that they came from, whose layout a second file may share."""
    from acs_core.data import Data
    from acs_core.datasets import load_table

    read = load_table(table, reading.roles(), reading.read_options())
    for warning in read.warnings:
        warn(warning)
    return Data._from_table(read), read


def for_second_file(reading: TableOptions, sheet: str | None, labels: str | None) -> ReadOptions:
    """The reading options, less those that point into the first file."""
    given = reading.read_options()
    return attrs.evolve(given, sheet=sheet, labels=labels, header=None, lines=None, text=())
