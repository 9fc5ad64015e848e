"""What a forecast gives to the user, and to a stopping rule."""

from bisect import bisect_left
from collections.abc import Callable, Hashable

import attrs

from acs_core.arrays import Floats, read_only
from acs_core.blocks.records import BlockSummary, NewBlock
from acs_core.errors import positive
from acs_core.forecasting.trend import HORIZON, Trend
from acs_core.history import Collection
from acs_core.protocols import Estimate, VerdictName
from acs_core.results import Result


@attrs.frozen(eq=False, kw_only=True)
class StoppingEvidence:
    """Implements ``protocols.Evidence``, whose docstrings say what each member is."""

    history: Collection
    rows: int
    target: float | None
    specimens: Floats = attrs.field(converter=read_only)
    _trend: Trend

    def at(self, rows: int) -> Estimate:
        return self._trend.at(positive("The number of rows", rows) / self.rows)

    def gain(self, rows: int) -> Estimate:
        return self._trend.gain(positive("The number of rows", rows) / self.rows)


@attrs.frozen(kw_only=True)
class Forecast(Result):
    """Today's accuracy, what more rows would bring, and whether to stop.

    Accuracy is balanced, or with ``in_field`` weighted by the priors. Numbers of rows are totals,
    in today's mix of classes.

    Attributes:
        reason: Why the verdict is what it is.
        rows: The rows held.
        batch: The rows of the next batch, if known.
        measured: The learning curve's points, as (rows trained on, held-out accuracy).
        inseparable: The pairs of classes that more rows will not separate, the most mixed first.
        unassessed: The classes with too few rows to be in the accuracy.
        warnings: What may make the figures mislead.
    """

    _report = "forecast"

    verdict: VerdictName
    reason: str
    rows: int
    target: float | None
    batch: int | None
    measured: tuple[tuple[float, float], ...]
    inseparable: tuple[tuple[Hashable, Hashable], ...]
    unassessed: tuple[Hashable, ...]
    in_field: bool
    rule: str
    classifier: str
    warnings: tuple[str, ...] = ()
    _trend: Trend | None = attrs.field(repr=False)
    _inflated: bool = False  # a serious finding stands
    _blocks: BlockSummary | None = attrs.field(default=None, repr=False)

    @property
    def blocks_matter(self) -> bool | None:
        """Whether a new block scores differently; None where it cannot be told."""
        return self._blocks.matter if self._blocks else None

    @property
    def new_block(self) -> NewBlock | None:
        """The accuracy on a new block, where two or more are held."""
        return self._blocks.new_block if self._blocks else None

    @property
    def today(self) -> Estimate | None:
        """The accuracy with the rows held; None until two classes can be assessed."""
        return None if self._trend is None else self._trend.at(1)

    def at(self, rows: int) -> Estimate:
        """The accuracy with that many rows in all, with its 90% interval.

        Until two classes can be assessed it is the accuracy of guessing, in an interval of 0 to 1.
        """
        size = positive("The number of rows", rows) / max(self.rows, 1)
        if self._trend is None:
            return Estimate(1 / len(self.unassessed), 0.0, 1.0)
        return self._trend.at(size)

    @property
    def rows_needed(self) -> int | None:
        """The rows at which the best guess meets the target: those held, if it does today.

        None without a target, or where ten times the rows are not enough. Where blocks matter, the
        mean over new blocks must meet it, and the rows come in blocks like those held.
        """
        return self._first(lambda trend, size: trend.at(size).accuracy)

    @property
    def rows_to_confirm(self) -> int | None:
        """Like ``rows_needed``, for the whole interval to clear the target."""
        return self._first(lambda trend, size: trend.shown(size))

    @property
    def out_of_reach(self) -> bool:
        """Whether, at ten times the rows, even the top of the interval is below the target."""
        return self.target is not None and self._far.high < self.target

    @property
    def _deciding(self) -> Trend | BlockSummary | None:
        """The curve that must meet the target."""
        return self._blocks if self._blocks and self._blocks.curve else self._trend

    @property
    def _far(self) -> Estimate:
        return self._deciding.at(HORIZON) if self._deciding else self.at(1)

    def _first(self, figure: Callable[[Trend | BlockSummary, float], float]) -> int | None:
        trend, totals = self._deciding, range(self.rows, HORIZON * self.rows + 1)
        if trend is None or self.target is None:
            return None
        place = bisect_left(totals, self.target, key=lambda rows: figure(trend, rows / self.rows))
        return totals[place] if place < len(totals) else None
