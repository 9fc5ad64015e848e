"""``acs test``."""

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
from acs_core.cli.output import show, warn, working
from acs_core.cli.table_options import NO_OPTIONS, TableOptions
from acs_core.errors import AcsError


def command(
    training: options.TableName,
    test: str | None = None,
    /,
    *,
    test_labels: str | None = None,
    test_sheet: str | None = None,
    json: options.Json = False,
    chosen: ClassifierOptions = DEFAULT_CLASSIFIER,
    files: RuleFiles = NO_FILES,
    reading: TableOptions = NO_OPTIONS,
) -> None:
    """Score a classifier on another table, or on its training rows.

    Example: acs test landsat-start --classifier linear --column p5_b2

    Args:
        test: The rows to score on. Without them, the result is the training accuracy.
        test_labels: A separate file that holds their labels.
        test_sheet: Their sheet, in a workbook.
    """
    from acs_core.deployment.predictions import labelled_like, read_new
    from acs_core.models.records import as_result

    if test is None and (test_labels or test_sheet):
        raise AcsError("--test-labels and --test-sheet are for a second table. Name it too.")
    files.check()
    with working():
        data, like = load_training(training, reading)
        bound = chosen.bind(data)
        rows = bound.getdata()
        if test is not None:
            table = read_new(test, rows, for_second_file(reading, test_sheet, test_labels), like)
            rows = labelled_like(rows, table, like, reading.label if reading.labels else None)
            for warning in rows.warnings:
                warn(warning)
        rule = files.rule_of(bound)
        outcome = call(bound, "test", rows)
    files.write(rule)
    show(as_result(outcome, "Test accuracy" if test else "Training accuracy"), json)
