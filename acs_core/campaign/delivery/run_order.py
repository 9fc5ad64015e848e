"""Whether class coincides with time, so that a classifier can learn the clock instead."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtri

from acs_core import shell
from acs_core.arrays import Floats, Ints, Mask
from acs_core.campaign.delivery.shift import FALSE_ALARMS, centred_ranks, one_a_specimen
from acs_core.data import Data
from acs_core.diagnostics import Diagnostic
from acs_core.errors import listed
from acs_core.evaluation.splitter import numbered

_FEWEST = 8
_FOLLOWS = 0.7  # a rank correlation with the order at which a feature mostly tells the time


def time_warnings(data: Data, spans: Sequence[Mask]) -> Iterator[Diagnostic]:
    """Look at each span of rows, in the order in which they were told, and at the rounds.

    A table sorted by class is no fault by itself. The evidence is a feature that follows the order
    of the rows within the classes, and goes on in the same way from one class to the next.
    """
    numeric = [j for j, levels in enumerate(data._levels) if levels is None]
    chance = FALSE_ALARMS / max(1, len(numeric) * len(spans))
    for span in spans:
        rows = one_a_specimen(data, span)
        if not numeric or not _in_blocks(data._codes[rows]):
            continue
        evidence = _following(data._values[rows][:, numeric], data._codes[rows])
        if evidence.max() > -ndtri(chance / 2):
            name = data.columns[numeric[evidence.argmax()]]
            yield Diagnostic(
                "class-and-time",
                f"Class and time coincide: the classes come in blocks, and {name!r} follows the "
                "order of the rows. The accuracy may come from drift, not from the classes. Run "
                "experiments in the run sheet's shuffled order. If the column is only a counter "
                f"or a clock, use `acs campaign set FILE --ignore {shell.quote(name)}`.",
                [name],
            )
            break
    if alone := _alone(data):
        yield Diagnostic(
            "class-and-time",
            f"Class and time coincide: no round has {listed(map(repr, alone))} together with "
            "another class, so drift between rounds would pass for a difference between classes. "
            "Run several classes in each round.",
        )


def _in_blocks(classes: Ints) -> bool:
    """Whether the class changes from row to row less than half as often as in a shuffled order."""
    if len(classes) < _FEWEST:
        return False
    shuffled = len(classes) - (np.bincount(classes) ** 2).sum() / len(classes)
    return bool(0 < np.count_nonzero(np.diff(classes)) < shuffled / 2)


def _following(values: Floats, classes: Ints) -> Floats:
    """For each column, the z of its rank correlation with the order within classes; or 0 if it
    does not follow the order in the same direction across them."""
    total, variance = np.zeros((2, values.shape[1]))
    for each in np.unique(classes):
        ranks = centred_ranks(values[classes == each])
        order = np.arange(len(ranks)) - (len(ranks) - 1) / 2
        total += order @ ranks / len(ranks) ** 2
        variance += (ranks**2).sum(axis=0) * (len(ranks) + 1) / 12 / len(ranks) ** 3
    within = total / np.sqrt(np.where(variance, variance, np.inf))
    ranks, order = centred_ranks(values), np.arange(len(values)) - (len(values) - 1) / 2
    across = order @ ranks * np.sign(within)
    return np.where(across > _FOLLOWS * order @ order, np.abs(within), 0)


def _alone(data: Data) -> list[str]:
    """The classes that never shared a round, if there are several rounds."""
    rounds = numbered(data.rounds, len(data))
    met = np.zeros((rounds.max(initial=0) + 1, len(data.classes)), bool)
    met[rounds, data._codes] = True
    if len(met) < 2 or met.any(axis=0).sum() < 2:
        return []
    lonely = met.any(axis=0) & ~met[met.sum(axis=1) > 1].any(axis=0)
    return [str(label) for label, is_alone in zip(data.classes, lonely, strict=True) if is_alone]
