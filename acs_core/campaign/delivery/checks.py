"""The checks on a delivery. They warn, and never keep a row out."""

from collections.abc import Iterator

import attrs
import numpy as np

from acs_core.arrays import Mask
from acs_core.campaign.cached_fits import history_of, method_versions
from acs_core.campaign.delivery.run_order import time_warnings
from acs_core.campaign.delivery.shift import shift_warnings
from acs_core.campaign.records import PreviousModelScore
from acs_core.campaign.round_plans import as_plan
from acs_core.campaign.store.state import CampaignState
from acs_core.data import Data
from acs_core.diagnostics import Diagnostic
from acs_core.errors import AcsError, listed


@attrs.frozen
class DeliveryChecks:
    """What was found, and the versions of the methods that were used for it."""

    warnings: tuple[str, ...] = ()
    trial: PreviousModelScore | None = None
    methods: dict[str, str] = attrs.Factory(dict)


def check_delivery(state: CampaignState, added: int, round: int) -> DeliveryChecks:
    """Compare the last ``added`` rows with those of the rounds before ``round``."""
    data = state.data
    old, new = np.asarray(data.rounds) < round, np.arange(len(data)) >= len(data) - added
    spans = [~old, np.ones(len(data), bool)] if old.any() else [~old]
    warnings = (
        *_gaps(data, old, new),
        *shift_warnings(data, old, new),
        *time_warnings(data, spans),
    )
    try:
        return DeliveryChecks(
            warnings, _trial(state, old, new, round), method_versions(state, sampler=False)
        )
    except AcsError as error:  # as with a missing plugin: the rows matter more than the check
        said = f"The previous model was not tried on these rows. {error}"
        return DeliveryChecks((*warnings, Diagnostic("model-not-tried", said)))


def standing_warnings(state: CampaignState) -> tuple[str, ...]:
    """What may make the accuracy of all the rows held mislead."""
    rounds = np.asarray(state.data.rounds)
    spans = [rounds == each for each in np.unique(rounds)]
    return tuple(time_warnings(state.data, [rounds > 0, *spans] if spans[1:] else spans))


def _gaps(data: Data, old: Mask, new: Mask) -> Iterator[Diagnostic]:
    """One column filled down a run sheet makes rows of experiments that were never done."""
    is_sparse = np.isnan(data._values).mean(axis=1) > 0.5
    if old.any() and is_sparse[old].mean() < 0.05 and (is_sparse & new).any():
        yield Diagnostic(
            "sparse-rows",
            f"Most readings are missing in {listed(np.asarray(data.ids)[is_sparse & new])}. "
            "A line counts as delivered once it has any reading.",
            rows=np.flatnonzero(is_sparse & new),
        )


def _trial(state: CampaignState, old: Mask, new: Mask, round: int) -> PreviousModelScore | None:
    """One fit, scored on the new rows whose class it has seen and whose specimen it has not."""
    data = state.data
    fair = new & np.isin(data._codes, data._codes[old])
    if data.groups is not None:
        fair &= ~np.isin(data.groups, data.groups[old])
    if not fair.any() or len(np.unique(data._codes[old])) < 2:
        return None
    predicted = history_of(state).model.fit_predict(data, old, fair)
    recalls = {
        line.label: line.recall.accuracy
        for issued in state.plans[-1:]
        for line in as_plan(issued).classes
        if issued.round == round and line.recall
    }
    foretold = [recalls[label] for label in data.labels[fair].tolist() if label in recalls]
    return PreviousModelScore(
        rows=int(fair.sum()),
        correct=int((predicted == data._codes[fair]).sum()),
        expected=sum(foretold) if len(foretold) == fair.sum() else None,
    )
