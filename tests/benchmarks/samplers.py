"""Every sampler on the suite: the tables of docs/methods.md. Name parts to run only those.

python -m tests.benchmarks.samplers [suite] [defaults] [lab] [others] [paper]
"""

import sys

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits

import acs_core as acs
from acs_core.simulation.comparison import needed
from tests.benchmarks.measure import mean_and_margin
from tests.benchmarks.suite import SUITE, load
from tests.made_up import METHODS

SEED = 2026  # one that no constant was chosen on
CHEAP = ("neighbors", "lda")
SHORT = {"gas_drift": "gas", "modis_mato_grosso": "modis", "dry_bean": "bean"}
SETS = [SHORT.get(name, name) for name in SUITE]


def simulate(data, methods, repeats=30, **options):
    return acs.simulate(data, methods, repeats=repeats, seed=SEED, jobs=-1, **options)


def line(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(title, *cells):
    print(f"\n{title}\n")
    line(*cells)
    line(*["---"] * len(cells))


def points(simulations, method, baseline="uniform"):
    """Cells: each set's difference over the curve, their largest margin, and their mean."""
    found = [100 * (s.methods[method].repeats - s.methods[baseline].repeats) for s in simulations]
    differences = np.mean(found, axis=2)
    means, margins = zip(*map(mean_and_margin, differences), strict=True)
    mean = "{:+.2f} ± {:.2f}".format(*mean_and_margin(differences.mean(axis=0)))
    return [*(f"{each:+.2f}" for each in means), f"{max(margins):.2f}", mean]


def saved(simulation, method):
    """The share of the budget that is left when the method has uniform's final accuracy."""
    found, budget = simulation.methods[method].needed, simulation.sizes[-1]
    value, most, least = (1 - (n or budget) / budget for n in (found.value, found.low, found.high))
    return "none" if found.value is None else f"{value:.0%} ({100 * least:.0f}-{100 * most:.0f})"


def suite():
    head("Points over uniform", "Sampler", "Classifier", *SETS, "± at most", "Mean")
    savings = {}
    for classifier in CHEAP:
        found = [simulate(load(name), METHODS, 60, classifier=classifier) for name in SUITE]
        for method in ("boundary", "inverse", "improvement", "redistricting", "pal"):
            line(method, classifier, *points(found, method))
        savings[classifier] = [saved(each, "boundary") for each in found]
    head("Rows that boundary saves against uniform", "Classifier", *SETS)
    for classifier, cells in savings.items():
        line(classifier, *cells)


def defaults():
    arms = ("uniform/neighbors", "boundary/neighbors", "uniform/auto", "boundary/auto")
    found = [simulate(load(name), arms, baseline="redistricting/neighbors") for name in SUITE]
    head("Points over uniform", "Sampler", "Classifier", *SETS, "± at most", "Mean")
    line("boundary", "auto", *points(found, "boundary/auto", "uniform/auto"))
    head("Rows needed for the paper's system's final accuracy", "", *SETS, "Median")
    draws = np.random.default_rng(0).integers(30, size=(200, 30))
    for arm in arms:
        shares = [share_needed(each, arm, slice(None)) for each in found]
        medians = [np.median([share_needed(each, arm, d) for each in found]) for d in draws]
        interval = "{:.3f}-{:.3f}".format(*np.quantile(medians, [0.05, 0.95], method="nearest"))
        line(arm, *(f"{each:.2f}" for each in shares), f"{np.median(shares):.3f} ({interval})")


def share_needed(simulation, arm, repeats):
    sizes = np.array(simulation.sizes)
    curves = (simulation.methods[m].repeats[repeats] for m in (arm, simulation.baseline))
    value = needed(sizes, *(each.mean(axis=0, keepdims=True) for each in curves)).value
    return (value or np.inf) / sizes[-1]


def lab():
    """The special class is each set's first by name; on every other set, its last."""
    head("Points that boundary gains", "Case", "Classifier", "Against", *SETS, "± at most", "Mean")
    for case, option, value in (("10× cost", "cost", 10), ("70% prior", "priors", 0.7)):
        for classifier in CHEAP:
            found = []
            for place, data in enumerate(map(load, SUITE)):
                special = {option: {data.classes[-(place % 2)]: value}}
                methods = ["boundary", "balanced"]
                found.append(simulate(data, methods, classifier=classifier, **special))
            for baseline in ("uniform", "balanced"):
                line(case, classifier, baseline, *points(found, "boundary", baseline))


def others():
    """Sets outside the suite."""
    tables = {
        "yeast": load("yeast"),
        "digits": acs.Data.from_arrays(*load_digits(return_X_y=True)),
        "breast cancer": acs.Data.from_arrays(*load_breast_cancer(return_X_y=True)),
        "synthetic-vapours": acs.Data.load("synthetic-vapours"),
    }
    head("Points over uniform", "Sampler", "Classifier", *tables, "± at most", "Mean")
    for classifier in CHEAP:
        found = [simulate(data, "boundary", classifier=classifier) for data in tables.values()]
        line("boundary", classifier, *points(found, "boundary"))


def paper():
    """The paper's protocol, on stand-ins for its data."""
    methods = ("inverse", "proportion", "improvement", "redistricting", "boundary")
    head("Points over uniform", "Data", "Uniform's final", *methods)
    cover = {"classifier": "svm", "start_mix": "proportional", "repeats": 10}
    for name, options in {
        "gas_drift": {"classifier": "neighbors", "start": 100, "batch": 10, "budget": 300},
        "satimage": {"start": 500, "batch": 50, "budget": 1000, **cover},
        "modis_mato_grosso": {"start": 100, "batch": 25, "budget": 350, **cover},
    }.items():
        found = simulate(load(name), methods, protocol="paper", **options)
        final = f"{found.methods['uniform'].accuracy[-1]:.1%}"
        line(name, final, *(points([found], method)[-1] for method in methods))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (suite, defaults, lab, others, paper)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
