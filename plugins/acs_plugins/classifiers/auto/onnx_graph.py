"""``auto`` as an ONNX graph. It follows ``Auto.probabilities`` step by step.

A row's region is found in double precision, so that it is always the same one. The kernels' sums,
which are nearly all of the time and the size, are in single precision.
"""

from __future__ import annotations

from collections.abc import Iterator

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
    plain, pattern = _softened(graph, features, views.softened), None
    if any(member.on_pattern for member in committee.kernels):
        pattern = _softened(graph, _pattern(graph, features, views.pattern), views.softened_pattern)
    scores = [
        _member(graph, pattern if pattern and member.on_pattern else plain, member, weight)
        for member, weight in zip(committee.kernels, weights, strict=False)
    ]
    if lda := committee.discriminant:
        logs = graph.add("Gemm", plain, _double(lda.slopes), _double(lda.offsets))
        shares = graph.add("Softmax", graph.add("Cast", logs, to=_single), axis=1)
        scores.append(graph.add("Mul", shares, _single(2 * weights[-1])))
    return graph.add("Softmax", graph.add("Sum", *scores, _single(np.log(priors))), axis=1)


def _softened(graph: acs.OnnxGraph, features: str, view: Softened) -> str:
    """onnxruntime has arcsinh in single precision only."""
    rows = graph.add("Div", graph.add("Sub", features, view.median), _double(view.knee))
    root = graph.add("Sqrt", graph.add("Add", graph.add("Mul", rows, rows), 1.0))
    size = graph.add("Log", graph.add("Add", graph.add("Abs", rows), root))
    return graph.add("Mul", size, graph.add("Sign", rows))


def _pattern(graph: acs.OnnxGraph, features: str, view: Pattern) -> str:
    readings = graph.add("Div", graph.add("Sub", features, view.zero), view.typical)
    size = graph.add("Add", graph.add("ReduceMean", graph.add("Abs", readings), axes=[1]), 1e-12)
    return graph.add("Concat", graph.add("Div", readings, size), size, axis=1)


def _member(graph: acs.OnnxGraph, viewed: str, member: KernelMember, weight: float) -> str:
    if member.matrices:
        rows = graph.add("MatMul", viewed, member.weights[:, None] * _double(member.matrices[0]))
        for matrix in member.matrices[1:]:
            rows = graph.add("MatMul", rows, _double(matrix))
    else:
        rows = graph.add("Mul", viewed, _double(member.weights))
    paths, regions = zip(*_regions(member.fit), strict=True)
    longest = max(len(each.rows) for each in regions)
    parts = zip(*(_arrays(each, longest, weight) for each in regions), strict=True)
    centres, *others = (np.stack(each) for each in parts)
    distance = regions[0].distance
    if len(regions) == 1:
        rows = graph.add("Cast", graph.add("Sub", rows, centres[0]), to=_single)
        own = [each[0] for each in others]
        if distance != "manhattan":
            return _sums(graph, rows, distance, *own)
        scores = graph.each_row(
            lambda row: _sums(graph, row, distance, *own), graph.add("Unsqueeze", rows, [1])
        )
        return graph.add("Squeeze", scores, [1])
    region = _region(graph, rows, paths)
    rows = graph.add(
        "Cast", graph.add("Sub", rows, graph.add("Gather", centres, region)), to=_single
    )
    scores = graph.each_row(
        lambda row, one: _sums(
            graph, row, distance, *(graph.add("Gather", x, one) for x in others)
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


def _sums(graph: acs.OnnxGraph, rows: str, distance: str, *arrays: Reals | str) -> str:
    """``Ridge.scores``, for centred rows. With "manhattan", there must be only one."""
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
