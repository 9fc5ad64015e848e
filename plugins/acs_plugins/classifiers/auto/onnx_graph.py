"""``auto`` as an ONNX graph. It follows ``Auto.probabilities`` step by step.

The work is in single precision, but for finding a row's region, which must always be the same one.
For one row an operator takes longer than its sums do, so constants are folded together.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

import numpy as np

import acs_core as acs
from acs_plugins.classifiers._classes import Floats, Reals
from acs_plugins.classifiers.auto.committee import Committee, KernelMember
from acs_plugins.classifiers.auto.regions import Halves
from acs_plugins.classifiers.auto.ridge import Ridge
from acs_plugins.classifiers.auto.views import Pattern, Softened, Views

_single, _double = np.float32, np.float64
_Path = tuple[tuple[Halves, bool], ...]
"""The cuts above a region, each with whether the region lies below it."""


def probabilities(
    graph: acs.OnnxGraph,
    features: str,
    views: Views,
    committee: Committee,
    weights: Floats,
    priors: Floats,
) -> str:
    """``weights`` are those of the fitted members."""
    is_divided = any(isinstance(member.fit, Halves) for member in committee.kernels)
    precision = _double if is_divided else _single
    plain = pattern = _softened(graph, features, views.softened, precision)
    if any(member.on_pattern for member in committee.kernels):
        parted = _pattern(graph, features, views.pattern)
        pattern = _softened(graph, parted, views.softened_pattern, precision)
    members = list(zip(committee.kernels, weights, strict=False))
    constants = [w * m.fit.dual.sum(axis=0) for m, w in members if isinstance(m.fit, Ridge)]
    scores: Reals | str = np.sum([np.log(priors), *constants], axis=0).astype(_single)
    for member, weight in members:
        viewed = pattern if member.on_pattern else plain
        if isinstance(member.fit, Ridge):
            scores = _whole(graph, viewed, member, member.fit, weight, scores)
        else:
            scores = graph.add("Add", _by_region(graph, viewed, member, weight), scores)
    if lda := committee.discriminant:
        logs = graph.add("Gemm", plain, precision(lda.slopes), precision(lda.offsets))
        shares = graph.add("Softmax", graph.add("Cast", logs, to=_single), axis=1)
        scores = graph.add("Gemm", shares, _single(2 * weights[-1] * np.eye(len(priors))), scores)
    return graph.add("Softmax", scores, axis=1)


def _softened(graph: acs.OnnxGraph, features: str, view: Softened, precision: type) -> str:
    rows = graph.add("Div", graph.add("Sub", features, view.median), _double(view.knee))
    if precision is _single:  # the only one in which onnxruntime has arcsinh
        return graph.add("Asinh", graph.add("Cast", rows, to=_single))
    root = graph.add("Sqrt", graph.add("Add", graph.add("Mul", rows, rows), 1.0))
    size = graph.add("Log", graph.add("Add", graph.add("Abs", rows), root))
    return graph.add("Mul", size, graph.add("Sign", rows))


def _pattern(graph: acs.OnnxGraph, features: str, view: Pattern) -> str:
    readings = graph.add("Div", graph.add("Sub", features, view.zero), view.typical)
    size = graph.add("Add", graph.add("ReduceMean", graph.add("Abs", readings), axes=[1]), 1e-12)
    return graph.add("Concat", graph.add("Div", readings, size), size, axis=1)


def _whole(
    graph: acs.OnnxGraph,
    viewed: str,
    member: KernelMember,
    fit: Ridge,
    weight: float,
    scores: Reals | str,
) -> str:
    """``scores``, plus those of a member that has one region, but for its constant."""
    own, metric = fit.rows.astype(_double), _metric(member)
    if fit.distance == "manhattan":
        points = _single(own + fit.centre)
        apart = graph.each_row(
            lambda row: graph.add("ReduceL1", graph.add("Sub", points, row), axes=[1], keepdims=0),
            graph.add("Mul", viewed, _single(metric)),
        )
        logs = graph.add("Mul", apart, _single(-1 / fit.width))
    else:
        unit = fit.width if fit.distance == "euclidean" else fit.width**0.5
        own, slopes, offsets = own / unit, _single(metric / unit), _single(-fit.centre / unit)
        if metric.ndim == 2:
            rows = graph.add("Gemm", viewed, slopes, offsets)
        else:
            rows = graph.add("Add", graph.add("Mul", viewed, slopes), offsets)
        logs = graph.add("Gemm", rows, _single(2 * own.T), _single(-(own**2).sum(axis=1)))
        logs = graph.add("Sub", logs, graph.add("ReduceSumSquare", rows, axes=[1]))
        if fit.distance == "euclidean":
            logs = graph.add("Neg", graph.add("Sqrt", graph.add("Abs", logs)))
    return graph.add("Gemm", graph.add("Exp", logs), _single(fit.dual * weight), scores)


def _metric(member: KernelMember) -> Floats:
    """What a row is multiplied by: one matrix, or a weight for each column."""
    weights = member.weights.astype(_double)
    if not member.matrices:
        return weights
    return reduce(np.matmul, member.matrices[1:], weights[:, None] * member.matrices[0])


def _by_region(graph: acs.OnnxGraph, viewed: str, member: KernelMember, weight: float) -> str:
    """The scores of a member of a large table."""
    rows = graph.add("MatMul" if member.matrices else "Mul", viewed, _metric(member))
    paths, regions = zip(*_regions(member.fit), strict=True)
    longest = max(len(each.rows) for each in regions)
    parts = zip(*(_arrays(each, longest, weight) for each in regions), strict=True)
    centres, *others = (np.stack(each) for each in parts)
    region = _region(graph, rows, paths)
    rows = graph.add(
        "Cast", graph.add("Sub", rows, graph.add("Gather", centres, region)), to=_single
    )
    scores = graph.each_row(
        lambda row, one: _sums(
            graph, row, regions[0].distance, *(graph.add("Gather", x, one) for x in others)
        ),
        graph.add("Unsqueeze", rows, [1]),
        region,
    )
    return graph.add("Squeeze", scores, [1])


def _regions(fit: Halves | Ridge, path: _Path = ()) -> Iterator[tuple[_Path, Ridge]]:
    if isinstance(fit, Ridge):
        yield path, fit
    else:
        yield from _regions(fit.below, (*path, (fit, True)))
        yield from _regions(fit.above, (*path, (fit, False)))


def _region(graph: acs.OnnxGraph, rows: str, paths: tuple[_Path, ...]) -> str:
    """Each row's region: the one that has it on the right side of every cut above it."""
    cuts = list(dict.fromkeys(cut for path in paths for cut, _ in path))
    signs, place = np.zeros((len(cuts), len(paths)), _single), {c: i for i, c in enumerate(cuts)}
    for region, path in enumerate(paths):
        for cut, below in path:
            signs[place[cut], region] = 1 if below else -1
    along = graph.add("MatMul", rows, np.array([cut.normal for cut in cuts], _double).T)
    low = graph.add("Cast", graph.add("LessOrEqual", along, [c.cut for c in cuts]), to=_single)
    misses = graph.add("Gemm", low, -signs, signs.clip(0).sum(axis=0))
    return graph.add("ArgMin", misses, axis=1, keepdims=0)


def _arrays(fit: Ridge, longest: int, weight: float) -> list[Reals]:
    """The centre, and what ``_sums`` takes. Rows of no weight fill them up to one length."""
    gaps = (0, longest - len(fit.rows)), (0, 0)
    rows, dual = np.pad(_double(fit.rows), gaps), np.pad(_double(fit.dual), gaps) * weight
    if fit.distance != "manhattan":
        rows = np.vstack([-2 * rows.T, np.ones(longest), (rows**2).sum(axis=1)])
    parts = rows, np.array([-1 / fit.width]), dual, dual.sum(axis=0)
    return [fit.centre.astype(_double), *(each.astype(_single) for each in parts)]


def _sums(graph: acs.OnnxGraph, rows: str, distance: str, *arrays: str) -> str:
    """``Ridge.scores``, for one centred row."""
    own, slope, dual, constant = arrays
    if distance == "manhattan":
        steps = graph.add("Sub", own, rows)
        apart = graph.add("Reshape", graph.add("ReduceL1", steps, axes=[1]), [1, -1])
    else:
        lengths = graph.add("ReduceSumSquare", rows, axes=[1])
        lengths = graph.add("Pad", lengths, [0, 0, 0, 1], _single(1))
        apart = graph.add("MatMul", graph.add("Concat", rows, lengths, axis=1), own)
        if distance == "euclidean":
            apart = graph.add("Sqrt", graph.add("Abs", apart))
    return graph.add("Gemm", graph.add("Exp", graph.add("Mul", apart, slope)), dual, constant)
