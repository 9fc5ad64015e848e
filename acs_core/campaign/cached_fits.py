"""A campaign's ``History``, with whatever the file remembers of earlier fits."""

import hashlib
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from acs_core.campaign.store.ledger import software
from acs_core.campaign.store.state import CampaignState
from acs_core.errors import AcsError
from acs_core.extension.registry import MethodRegistry, registry
from acs_core.forecasting.learning_curve import LearningCurve, measure
from acs_core.planning.history import History

_RECENT = 2  # the rounds whose predictions the samplers compare


def history_of(state: CampaignState) -> History:
    """The rows with their stored folds, and the campaign's classifier."""
    data, settings = state.data, state.settings
    if len(data.classes) < 2:
        raise AcsError(
            "Fewer than two classes are left. Restore or tell some rows, or name the classes with "
            "`acs campaign set --classes`."
        )
    history = History.of(
        data,
        settings.classifier,
        parameter=settings.parameter,
        priors=settings.lab(data.classes).priors,
        seed=settings.seed,
        jobs=settings.jobs,
    )
    # The folds were dealt, not given, so they do not answer for near-duplicates.
    return attrs.evolve(history, data=attrs.evolve(data, folds=None))


def method_versions(state: CampaignState, *, sampler: bool) -> dict[str, str]:
    """The version and the package of the classifier, and perhaps of the sampler."""
    used: list[tuple[MethodRegistry[Any], str]] = [
        (registry().classifiers, state.settings.classifier)
    ]
    used += [(registry().samplers, state.settings.method)] if sampler else []
    return {
        f"{shelf.kind} {name}": f"{shelf.get(name).version} ({shelf.sources[name]})"
        for shelf, name in used
    }


class CachedFits:
    """A history that starts from the cache, and says what is worth adding to it.

    A key is a digest of all that a result depends on, so a stale entry is simply never found.
    """

    def __init__(self, state: CampaignState, cached: Mapping[str, Any]) -> None:
        self._cached, self._seed, self._curve = cached, state.settings.seed, dict[str, Any]()
        history = history_of(state)
        settings, rounds = state.settings, sorted({row.round for row in state.rows})
        model = (software(), method_versions(state, sampler=False), settings.parameter)
        facts = (*model, settings.priors, settings.seed, history.classes, history.data.columns)
        self._keys: dict[int, str] = {}  # by the number of rows held at the end of a round
        for round in rounds[-_RECENT:]:
            held = [(row.number, row.change) for row in state.rows if row.round <= round]
            self._keys[len(held)] = hashlib.sha256(repr((facts, held)).encode()).hexdigest()
        known = {
            n: np.array(cached[key], np.intp) for n, key in self._keys.items() if key in cached
        }
        self.history = attrs.evolve(history, predicted=known)

    def curve(self) -> LearningCurve:
        """The learning curve's measured points."""
        key = f"curve {self._keys.get(len(self.history.data))}"
        if self._keys and key in self._cached:
            return LearningCurve.from_dict(self._cached[key])
        curve = measure(self.history, self._seed)
        self._curve = {key: curve.to_dict()} if self._keys else {}
        return curve

    def news(self) -> dict[str, Any]:
        """What has been computed that the cache lacks."""
        made = self.history._predicted
        fresh = {key: n for n, key in self._keys.items() if n in made and key not in self._cached}
        return {key: made[n].tolist() for key, n in fresh.items()} | self._curve
