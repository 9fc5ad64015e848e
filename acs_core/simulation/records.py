"""What a simulation found."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Self

import attrs
import numpy as np

from acs_core.arrays import Floats
from acs_core.results import Result
from acs_core.simulation.comparison import Statistic, mean_of, needed
from acs_core.simulation.replay import MethodRun
from acs_core.simulation.stops import Stop


@attrs.frozen(eq=False, kw_only=True)
class MethodCurve:
    """One method's results.

    Attributes:
        runs: Every repeat.
        difference: Its accuracy less the baseline's, paired, averaged over the curve.
        needed: The size at which it reaches the baseline's final accuracy.
        standing: "better", "worse" or "no better" than the baseline, allowing for the number of
            methods that were compared.
        stops: Where the stopping rule, if one was replayed, would have ended the repeats.
    """

    classifier: str
    runs: tuple[MethodRun, ...]
    difference: Statistic
    needed: Statistic
    standing: str
    stops: tuple[Stop, ...] = ()

    @classmethod
    def _of(
        cls,
        classifier: str,
        runs: Sequence[MethodRun],
        against: Sequence[MethodRun],
        sizes: Floats,
        of: int,
    ) -> Self:
        """The runs compared with the baseline's, as one ``of`` that many comparisons."""
        curves, reference = (np.array([run.accuracy for run in each]) for each in (runs, against))
        differences = (curves - reference).mean(axis=1)
        sure = mean_of(differences, of)
        standing = "better" if (sure.low or 0) > 0 else "worse" if (sure.high or 0) < 0 else ""
        return cls(
            classifier=classifier,
            runs=tuple(runs),
            difference=mean_of(differences),
            needed=needed(sizes, curves, reference),
            standing=standing or "no better",
        )

    @property
    def repeats(self) -> Floats:
        """The accuracies, shape (repeats, sizes)."""
        return np.array([run.accuracy for run in self.runs])

    @property
    def accuracy(self) -> list[float]:
        """The mean accuracy at each size."""
        means: list[float] = self.repeats.mean(axis=0).tolist()
        return means

    @property
    def mix(self) -> Floats:
        """The mean rows delivered, shape (rounds, classes)."""
        mix: Floats = np.mean([run.delivered for run in self.runs], axis=0)
        return mix


@attrs.frozen(eq=False, kw_only=True)
class Simulation(Result):
    """Each method's learning curve over paired repeats.

    Attributes:
        sizes: The total after the start and after each round, in ``unit``.
        label: The name of the label column; None for a generator.
        unit: "rows", or "money" where batches were bought at a cost.
        measure: "balanced accuracy", or "accuracy at the priors".
        ended: Why the collection stopped.
        rule: The stopping rule that was asked after every round, if any.
    """

    _report = "simulation"

    sizes: tuple[float, ...]
    methods: Mapping[str, MethodCurve]
    baseline: str
    classes: tuple[Hashable, ...]
    protocol: str
    label: str | None
    unit: str
    measure: str
    ended: str
    rule: str | None
    target: float | None

    @property
    def verdict(self) -> str:
        """The finding, in one sentence."""
        others = {name: curve for name, curve in self.methods.items() if name != self.baseline}
        if not others:
            return f"Only {self.baseline} was run: it is no better than itself."
        if len(self.methods[self.baseline].runs) < 2:
            return "One repeat gives no interval, and so no verdict."
        name = max(
            others, key=lambda n: (others[n].standing == "better", others[n].difference.value)
        )
        best = others[name]
        points = f"{100 * (best.difference.value or 0):+z.2f} points over the curve"
        if best.standing == "better":
            return f"{name} is better than {self.baseline}: {points}{self._saving(best)}."
        subject = name if len(others) == 1 else f"Even the best, {name},"
        worse = ", and in fact worse" if best.standing == "worse" else ""
        if (best.difference.low or 0) > 0:
            points += f", which the best of {len(others)} could gain by luck"
        return f"{subject} is no better than {self.baseline}{worse}: {points}."

    def _saving(self, curve: MethodCurve) -> str:
        own = self.methods[self.baseline].needed.value
        if own is None or curve.needed.value is None or (curve.needed.high or np.inf) >= own:
            return ""
        less = "fewer rows" if self.unit == "rows" else "less money"
        return f", or {1 - curve.needed.value / own:.0%} {less} for the same accuracy"
