"""The test for unknown rows as part of an ONNX graph. It follows ``novelty`` step by step."""

import numpy as np

from acs_core.arrays import Floats
from acs_core.deployment.classifier_graph import BLANK, GraphInputs
from acs_core.deployment.graph import OnnxGraph
from acs_core.deployment.novelty import REMOTENESS_WEIGHT, SPACE_WEIGHTS, Novelty, Space

_single = np.float32


def add_unknown(inputs: GraphInputs, novelty: Novelty, threshold: float) -> str:
    """Whether each row is like no class, or plainly foreign."""
    graph, scaling, limits = inputs.graph, novelty.scaling, novelty.limits
    # Each limit is on a sum of terms. Every term has a weight in each sum: (score, blanks, ...).
    bounds = np.array([threshold, limits.blanks, limits.reach, 0 if limits.zeros else -0.5])
    terms, weights, points = [], [], []
    if width := len(scaling.numeric):
        scaled = graph.add("Mul", graph.add("Sub", "features", scaling.medians), scaling.slopes)
        scaled = graph.add("Cast", scaled, to=_single)
        gaps = graph.add("IsNaN", scaled)
        scaled = graph.add("Where", gaps, _single(0), scaled)
        points.append(graph.add("Asinh", scaled))
        not_zero = graph.add("Greater", graph.add("Abs", "features"), 0.0)
        terms += [graph.add("Cast", gaps, to=_single), graph.add("Abs", scaled)]
        terms.append(graph.add("Cast", not_zero, to=_single))
        weights += [np.tile(each, (width, 1)) for each in np.diag([1, 1, 1, -1])[1:]]
    if scaling.levels:
        points.append(inputs.flags(scaling.levels, _single))
        terms.append(graph.add("Cast", graph.add("Equal", "codes", BLANK), to=_single))
        weights.append(np.tile([0, 1, 0, 0], (len(scaling.levels), 1)))
    point = points[0] if len(points) == 1 else graph.add("Concat", *points, axis=1)
    terms += _score_terms(graph, novelty, point)
    weights.append(np.outer([-1, -REMOTENESS_WEIGHT], [1, 0, 0, 0]))
    sums = graph.add("MatMul", graph.add("Concat", *terms, axis=1), _single(np.vstack(weights)))
    # A number too large for single precision leaves NaN, which is within no bound.
    within = graph.add("Cast", graph.add("LessOrEqual", sums, _single(bounds)), to=_single)
    return graph.add("Less", graph.add("MatMul", within, np.ones(4, _single)), _single(4))


def _score_terms(graph: OnnxGraph, novelty: Novelty, points: str) -> list[str]:
    """The log of the nearness to the nearest class, and of the remoteness from all."""
    logs, lengths = [], []
    for weight, space in zip(SPACE_WEIGHTS, novelty.spaces, strict=True):
        placed = _placed(graph, space, points)
        lengths.append(graph.add("ReduceSumSquare", placed, axes=[1]))
        own = ((space.rows**2).sum(axis=1) + space.floor) * space.worth
        matrix = np.vstack([-2 * space.rows.T, np.ones(len(space.rows))]) * space.worth
        squares = _affine(graph, graph.add("Concat", placed, lengths[-1], axis=1), matrix, own)
        near = graph.add("Reciprocal", graph.add("Mul", squares, squares))
        by_class = graph.add("Log", graph.add("MatMul", near, _single(novelty.members)))
        logs.append(graph.add("Mul", by_class, _single(weight)))
    return [
        graph.add("ReduceMax", graph.add("Add", *logs), axes=[1]),
        graph.add("Log", graph.add("Add", lengths[0], _single(novelty.spaces[0].spread))),
    ]


def _placed(graph: OnnxGraph, space: Space, points: str) -> str:
    columns, rank = space.axes.shape
    if columns <= 2 * rank:  # one square matrix is then the smaller
        origin = space.place(np.zeros((1, columns)))
        return _affine(graph, points, space.place(np.eye(columns)) - origin, origin)
    centred = graph.add("Sub", points, _single(space.centre))
    scaled = graph.add("Mul", centred, _single(space.scales))
    if not rank:
        return scaled
    along = graph.add("MatMul", scaled, _single(space.axes * space.shrunk))
    return graph.add("Sub", scaled, graph.add("MatMul", along, _single(space.axes.T)))


def _affine(graph: OnnxGraph, rows: str, matrix: Floats, offsets: Floats) -> str:
    return graph.add("Gemm", rows, _single(matrix), _single(offsets))
