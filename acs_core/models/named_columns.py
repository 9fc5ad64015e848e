"""Lets a user's pipeline name its columns, although it is given arrays and not data frames."""

from collections.abc import Iterable, Sequence
from typing import Any

from acs_core.errors import unknown


def number_columns(estimator: Any, columns: Sequence[str]) -> None:
    """Put positions for names in each ``ColumnTransformer`` that gets the features as they are."""
    if hasattr(estimator, "transformers"):
        estimator.transformers = [
            (name, step, _positions(chosen, columns))
            for name, step, chosen in estimator.transformers
        ]
    elif hasattr(estimator, "steps"):
        number_columns(estimator.steps[0][1], columns)
    elif hasattr(estimator, "estimator"):  # a search, or another wrapper
        number_columns(estimator.estimator, columns)


def _positions(chosen: Any, columns: Sequence[str]) -> Any:
    if not isinstance(chosen, str):
        is_list = isinstance(chosen, Iterable)
        return [_positions(each, columns) for each in chosen] if is_list else chosen
    if chosen not in columns:
        raise unknown("feature column", chosen, columns)
    return columns.index(chosen)
