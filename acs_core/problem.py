"""``Problem``: all that a plan, a forecast, a simulation or a campaign is asked about its rows."""

from typing import Self

import attrs

from acs_core.constraints import Constraints
from acs_core.data import Data
from acs_core.evaluation.objective import Objective
from acs_core.evaluation.splitter import Splitter
from acs_core.models.learnable import check_classes
from acs_core.models.model import Model
from acs_core.options import Options
from acs_core.per_class import priors_of


def rows_for(data: Data, options: Options) -> Data:
    """The rows as the options want them, checked for having classes to choose between."""
    check_classes(data)
    rows = data._ungrouped()
    return rows.column(*options.column) if options.column else rows


@attrs.frozen(eq=False, kw_only=True)
class Problem:
    """The user's options, made ready for one set of classes and columns."""

    options: Options
    model: Model
    splitter: Splitter
    objective: Objective
    constraints: Constraints

    @classmethod
    def of(cls, rows: Data, options: Options) -> Self:
        """``rows`` are as ``rows_for`` gives them."""
        constraints = Constraints.of(rows.classes, options)
        priors = None if options.priors is None else priors_of(options.priors, rows.classes)
        model = Model.of(
            options.classifier, rows, parameter=options.parameter, priors=priors, seed=options.seed
        )
        return cls(
            options=options,
            model=model,
            splitter=Splitter(options.folds, options.seed),
            objective=Objective(priors),
            constraints=constraints,
        )

    @property
    def seed(self) -> int:
        """The same seed gives the same result."""
        return self.options.seed

    @property
    def by_money(self) -> bool:
        """Whether batches and the budget are counted in money, not in rows."""
        return self.options.spend is not None
