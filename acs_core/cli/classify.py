"""``acs classify``."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from acs_core.cli import options
from acs_core.cli.classifier_options import (
    DEFAULT_CLASSIFIER,
    NO_FILES,
    ClassifierOptions,
    RuleFiles,
    call,
    for_second_file,
    load_training,
)
from acs_core.cli.output import console, show, warn, working
from acs_core.cli.table_options import NO_OPTIONS, TableOptions
from acs_core.errors import AcsError

if TYPE_CHECKING:
    from acs_core.data import Data
    from acs_core.deployment.predictions import NewRows
    from acs_core.io.tables.records import LabelledTable
    from acs_core.io.tables.table import Table
    from acs_core.protocols import Classifier


def command(
    training: options.TableName,
    new: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    value: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = (),
    new_sheet: str | None = None,
    output: Path | None = None,
    json: options.Json = False,
    chosen: ClassifierOptions = DEFAULT_CLASSIFIER,
    files: RuleFiles = NO_FILES,
    reading: TableOptions = NO_OPTIONS,
) -> None:
    """Give the class of new values or rows. With neither, show the rule on one column.

    Example: acs classify landsat-start --classifier parzen --column p5_b2 --value 45 --value 105

    Args:
        training: A table or an example to learn from, or a campaign, whose model is used.
        new: A table of rows to classify. Its columns are matched by name, and others passed over.
        value: A value to classify, or a row's values with commas between. May be repeated.
        new_sheet: The new rows' sheet, in a workbook.
        output: Write the rows with their classes to this .csv or .xlsx file.
    """
    from acs_core.bound_classifier import BoundClassifier
    from acs_core.deployment.predictions import NewRows, read_new
    from acs_core.io.tables.writing import check_target
    from acs_core.reports import predictions

    if new and value:
        raise AcsError("Give either a table of new rows or --value, not both.")
    if output:
        check_target(output)
    files.check()
    with working():
        bound, like = _learned(training, chosen, reading)
        data, rule = bound.getdata(), files.rule_of(bound)
        if new:
            if like is None:
                table = _read_for_campaign(training, new, reading, new_sheet)
            else:
                table = read_new(new, data, for_second_file(reading, new_sheet, None), like)
            rows = NewRows.of_table(data, table, like)
        elif value:
            rows = _typed_in(data, value)
        elif isinstance(bound, BoundClassifier) and bound._has_rule and not output:
            files.write(rule)
            return show(rule or bound.rule(), json)
        else:
            raise AcsError(
                "There is nothing to classify. Name a table of new rows, or use --value."
            )
        result = rows.given(call(bound, "classify", rows.features))
        for note in bound._notes(rows.features) if isinstance(bound, BoundClassifier) else ():
            warn(note)
    files.write(rule)
    if output:
        predictions.write(result, output)
    if output and not json:
        return console().print(predictions.summary(result, output))
    return show(result, json)


def _learned(
    training: str, chosen: ClassifierOptions, reading: TableOptions
) -> tuple[Classifier, LabelledTable | None]:
    """The classifier to apply, and the table that it learns from: None for a campaign."""
    from acs_core.bound_classifier import BoundClassifier
    from acs_core.campaign import Campaign
    from acs_core.campaign.store import is_campaign

    if is_campaign(training):
        if chosen != DEFAULT_CLASSIFIER:
            raise AcsError("A campaign has its own classifier. Change it with `acs campaign set`.")
        return BoundClassifier(*Campaign(training)._model()), None
    data, like = load_training(training, reading)
    return chosen.bind(data), like


def _read_for_campaign(campaign: str, new: str, reading: TableOptions, sheet: str | None) -> Table:
    """New rows, read with the options that the campaign remembers."""
    from acs_core.campaign import Campaign
    from acs_core.campaign.opening import open_unlabelled

    given = reading.keywords() | ({} if sheet is None else {"sheet": sheet})
    return open_unlabelled(new, Campaign(campaign)._state(), given)


def _typed_in(training: Data, values: tuple[str, ...]) -> NewRows:
    from acs_core.deployment.predictions import NewRows
    from acs_core.models.queries import features_like

    one = len(training.columns) == 1
    rows = [[each] if one else next(csv.reader([each], skipinitialspace=True)) for each in values]
    return NewRows.of_features(training, features_like(training, rows))
