"""Where a campaign stands, and whether to stop."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any

import attrs
import numpy as np

from acs_core.campaign.cached_fits import CachedFits
from acs_core.campaign.delivery.checks import standing_warnings
from acs_core.campaign.records import Status
from acs_core.campaign.store.state import CampaignState
from acs_core.errors import AcsError
from acs_core.evaluation.intervals import wilson
from acs_core.extension.registry import registry
from acs_core.forecasting.forecast import assess
from acs_core.planning.copies import copy_warnings


def status_of(
    name: str, state: CampaignState, cached: Mapping[str, Any]
) -> tuple[Status, dict[str, Any]]:
    """The status, and what to add to the cache. Rows are counted whatever else fails."""
    held = Counter[Hashable](row.label for row in state.rows)
    settings = state.settings.keywords()
    counted = Status(
        name=name,
        counts={label: held[label] for label in state.classes},
        withdrawn=len(state.latest) - len(state.rows),
        rounds=state.rounds(),
        open_round=state.open_round,
        settings=settings | {"label": state.label},
        last_change=state.changes[-1],
        warnings=standing_warnings(state),
    )
    try:
        fits = CachedFits(state, cached)
        return _assessed(counted, state, fits), fits.news()
    except AcsError as error:
        return attrs.evolve(counted, problem=str(error)), {}


def _assessed(counted: Status, state: CampaignState, fits: CachedFits) -> Status:
    history, settings = fits.history, state.settings
    lab, by_money = settings.lab(history.classes), settings.spend is not None
    costs, left = lab.costs(by_money), lab.left(history.counts(), by_money)
    amount = settings.spend if by_money else settings.batch
    outlook = assess(
        history,
        target=settings.target,
        rule=registry().stopping_rules.get(settings.rule),
        priors=lab.priors,
        batch=int(min(amount, left) / costs.mean()) or None if amount else None,
        budget_spent=not left,
        seed=settings.seed,
        curve=fits.curve(),
    )
    recalls = history.recalls()
    return attrs.evolve(
        counted,
        forecast=outlook,
        recalls={
            label: wilson(recalls[c], history.trials[c])
            for c, label in enumerate(history.classes)
            if not np.isnan(recalls[c])
        },
        confusion=tuple(map(tuple, history.confusion().astype(int).tolist())),
        spent=None if lab.budget is None else round(float(history.counts() @ costs), 9),
        warnings=tuple(
            dict.fromkeys((*counted.warnings, *outlook.warnings, *copy_warnings(history)))
        ),
    )
