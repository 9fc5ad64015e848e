"""A campaign's ``Collection``, with whatever the file remembers of earlier fits."""

import hashlib
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from acs_core.campaign.store.ledger import software
from acs_core.campaign.store.state import CampaignState
from acs_core.errors import AcsError
from acs_core.evaluation.out_of_fold import HeldOut
from acs_core.evaluation.splitter import numbered
from acs_core.extension.registry import MethodRegistry, registry
from acs_core.forecasting.learning_curve import LearningCurve, measure
from acs_core.history import Collection
from acs_core.options import BATCH, DECLARED, LAB
from acs_core.problem import Problem, rows_for

_RECENT = 2  # the rounds whose predictions the samplers compare
_NOT_FOR_FITS = {
    *(name for name, option in DECLARED.items() if option.group in (BATCH, LAB)),
    *("method", "jobs", "target", "rule"),
}


def history_of(state: CampaignState) -> Collection:
    """The campaign's problem, and its rows in their stored folds."""
    if len(state.classes) < 2:
        raise AcsError(
            "Fewer than two classes are left. Restore or tell some rows, or name the classes with "
            "`acs campaign set --classes`."
        )
    options = state.settings.options(state.classes)
    # The folds were dealt, not given, so they do not answer for near-duplicates.
    rows = rows_for(attrs.evolve(state.data, folds=None), options)
    return Collection(Problem.of(rows, options), rows, numbered(state.data.folds, len(rows)))


def method_versions(state: CampaignState, *, sampler: bool) -> dict[str, str]:
    """The version and the package of the classifier, and perhaps of the sampler."""
    used: dict[str, MethodRegistry[Any]] = {"classifier": registry().classifiers}
    used |= {"method": registry().samplers} if sampler else {}
    chosen = [(methods, state.settings.planning[option]) for option, methods in used.items()]
    return {
        f"{methods.kind} {name}": f"{methods.get(name).version} ({methods.sources[name]})"
        for methods, name in chosen
    }


class CachedFits:
    """A history that starts from the cache, and says what is worth adding to it.

    A key is a digest of all that a result depends on, so a stale entry is simply never found.
    """

    def __init__(self, state: CampaignState, cached: Mapping[str, Any]) -> None:
        self._cached, self._new = cached, dict[str, Any]()
        history = history_of(state)
        options = {k: v for k, v in state.settings.planning.items() if k not in _NOT_FOR_FITS}
        facts = (software(), method_versions(state, sampler=False), options)
        about = (*facts, history.classes, history.data.columns)
        self._keys: dict[int, str] = {}  # by the number of rows held at the end of a round
        for round in sorted({row.round for row in state.rows})[-_RECENT:]:
            held = [(row.number, row.change) for row in state.rows if row.round <= round]
            self._keys[len(held)] = _digest(about, held)
        known = {
            n: HeldOut(np.array(cached[key], np.intp))
            for n, key in self._keys.items()
            if key in cached
        }
        self.history = attrs.evolve(history, held_out=known)

    def remembered(self, name: str, compute: Callable[[], Any], *depends_on: object) -> Any:
        """Plain data that follows from the history and ``depends_on``, computed only once."""
        rows = self._keys.get(len(self.history.data))
        key = f"{name} {_digest(rows, *depends_on)}"
        if rows is None:
            return compute()
        if key not in self._cached and key not in self._new:
            self._new[key] = compute()
        return self._new.get(key, self._cached.get(key))

    def curve(self) -> LearningCurve:
        """The learning curve's measured points."""
        return LearningCurve.from_dict(
            self.remembered("curve", lambda: measure(self.history).to_dict())
        )

    def news(self) -> dict[str, Any]:
        """What has been computed that the cache lacks."""
        made = self.history._held_out
        fresh = {key: n for n, key in self._keys.items() if n in made and key not in self._cached}
        return {key: made[n].predicted.tolist() for key, n in fresh.items()} | self._new


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()
