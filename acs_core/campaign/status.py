"""Where a campaign stands, and whether to stop."""

from collections import Counter
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any

import attrs

from acs_core.campaign.cached_fits import CachedFits, method_versions
from acs_core.campaign.delivery.checks import standing_warnings
from acs_core.campaign.records import Status
from acs_core.campaign.round_plans import open_plan
from acs_core.campaign.store.state import CampaignState
from acs_core.errors import AcsError
from acs_core.forecasting.forecast import assess
from acs_core.history import Collection
from acs_core.planning.copies import copy_warnings
from acs_core.planning.plan import plan_for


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
    history, problem = fits.history, fits.history.problem
    outlook = assess(history, batch=_next_batch(state, fits), curve=fits.curve())
    spent = round(float(history.counts() @ problem.constraints.costs(problem.by_money)), 9)
    recalls = zip(history.classes, history.recall_estimates(), strict=True)
    return attrs.evolve(
        counted,
        forecast=outlook,
        recalls={label: recall for label, recall in recalls if recall},
        confusion=tuple(map(tuple, history.confusion().astype(int).tolist())),
        spent=None if problem.options.budget is None else spent,
        warnings=tuple(
            dict.fromkeys((*counted.warnings, *outlook.warnings, *copy_warnings(history)))
        ),
    )


def _next_batch(state: CampaignState, fits: CachedFits) -> int | None:
    """The rows that ``ask`` would plan. What a sum of money buys depends on their classes."""
    options, left = fits.history.problem.options, fits.history.left()
    if left and (plan := open_plan(state)):
        return len(plan.runs)
    if options.spend is None or not left:
        return int(min(options.batch or 0, left)) or None
    with suppress(AcsError):  # limits that no plan can meet are for `ask` to report
        depends_on = (state.settings.request(), method_versions(state, sampler=True))
        planned = fits.remembered("batch", lambda: _planned(fits.history), depends_on)
        return int(planned) or None
    return None


def _planned(history: Collection) -> int:
    return sum(plan_for(history).counts.values())
