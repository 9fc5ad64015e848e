"""The mix for targets by class: the class that is furthest from its target counts most."""

import numpy as np

import acs_core as acs
from acs_plugins.samplers._votes import Floats, Votes

_WORST = 2  # the norm over the classes' shortfalls: 1 would be their sum, and infinity the worst
_LEAST_SHIFT = 0.1  # a class that is starved of rows always loses some calls
_PRIOR_ERRORS = 0.7  # rows a class, so that a class with no miss yet is not taken for safe


def steered(request: acs.Request, votes: Votes, errors: Floats, shift: float) -> Floats:
    """The rows that a unit of money should buy, in ``boundary``'s model of the errors.

    A class's shortfall is its miss rate over the one that its target allows. The overall error,
    over today's, is one more term: it decides once every target is met.
    """
    from scipy.optimize import minimize

    aimed, costs = ~np.isnan(request.targets), request.costs
    shift = max(shift, _LEAST_SHIFT)
    own, other = -0.25 - shift, -0.25 + shift
    wrong = 1 - np.eye(len(aimed))
    unseen = _PRIOR_ERRORS / np.maximum(votes.scored, 1) / (len(aimed) - 1)
    sizes = votes.trained / votes.trained.mean()
    rates = (votes.rates + unseen[:, None]) * wrong / np.outer(sizes**own, sizes**other)
    shortfalls = np.where(aimed[:, None], rates / (1 - request.targets)[:, None], 0)
    overall = errors / errors.sum()

    def log_error(logs: Floats) -> tuple[float, Floats]:
        factors, spent = np.exp(own * logs[:, None] + other * logs), costs * np.exp(logs)
        by_class, whole = shortfalls * factors, overall * factors
        ratios = by_class.sum(axis=1)
        total = (ratios**_WORST).sum() + whole.sum() ** _WORST
        pairs = by_class * ratios[:, None] ** (_WORST - 1) + whole * whole.sum() ** (_WORST - 1)
        slopes = (own * pairs.sum(axis=1) + other * pairs.sum(axis=0)) / total
        return np.log(total) / _WORST + np.log(spent.sum()) / 2, slopes + spent / spent.sum() / 2

    rows: Floats = np.exp(minimize(log_error, np.zeros(len(costs)), jac=True, method="BFGS").x)
    return rows / float(rows @ costs)
