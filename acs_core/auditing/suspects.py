"""Ranks the rows by how little anything speaks for their label."""

import numpy as np

from acs_core.arrays import Mask
from acs_core.auditing.typicality import class_probabilities
from acs_core.evaluation.splitter import specimens
from acs_core.extension.audit import Suspect
from acs_core.history import Collection

_SECOND_OPINION = 0.25  # its weight beside the classifier's probabilities
_DOUBT = 0.025  # a label less probable than this is named
_RIVAL = 0.6  # if another class is at least this probable
_FEWEST = 5  # specimens of a class, to doubt one of them


def ranked_suspects(history: Collection) -> tuple[Suspect, ...]:
    """Every row of a class that can be assessed, the most doubtful first."""
    data, truth, known = history.data, history.truth, history.assessable()
    if not known.any():
        return ()
    rng, priors = np.random.default_rng(history.problem.seed), history.problem.objective.priors
    shares = class_probabilities(data.features, truth, specimens(data), len(known), rng)
    if history.probabilities is not None:
        # A class that is rare in the field is not thereby more often mislabelled.
        own = np.nan_to_num(history.probabilities) / (1 if priors is None else priors) + 1e-300
        shares += (1 - _SECOND_OPINION) * (own / own.sum(axis=1, keepdims=True) - shares)
    given = shares[np.arange(len(truth)), truth]
    rivals = np.where(np.arange(len(known)) == truth[:, None], -1, shares)
    flagged = (given < _DOUBT) & (rivals.max(axis=1) > _RIVAL) & (history.trials >= _FEWEST)[truth]
    return tuple(
        Suspect(
            row=row,
            id=None if data.ids is None else str(data.ids[row]),
            label=data.classes[truth[row]],
            likely=data.classes[rivals[row].argmax()],
            probability=float(given[row]),
            flagged=bool(flagged[row]),
        )
        for row in np.argsort(given, kind="stable").tolist()
        if known[truth[row]]
    )


def suspect_rows(history: Collection, among: Mask) -> tuple[Suspect, ...]:
    """Those of the rows ``among`` whose label is in strong doubt, worst first."""
    return tuple(each for each in ranked_suspects(history) if each.flagged and among[each.row])
