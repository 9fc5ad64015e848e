"""ONNX graphs of the classical classifiers. Each follows its ``probabilities`` step by step."""

from __future__ import annotations

from typing import Any

import numpy as np

import acs_core as acs
from acs_plugins.classifiers._classes import Floats, Ints
from acs_plugins.classifiers._pairwise import CONFIDENCE, LOG_ODDS_A_VOTE


def linear(graph: acs.OnnxGraph, features: str, slopes: Floats, offsets: Floats) -> str:
    """The softmax of linear scores."""
    return graph.add("Softmax", graph.add("Gemm", features, slopes, offsets), axis=1)


def forest(graph: acs.OnnxGraph, features: str, trees: Any, correction: Floats) -> str:
    """The trees' votes, each class's times its ``correction``."""
    votes = graph.add("Cast", graph.add_estimator(trees, features)[1], to=np.float64)
    return _shares(graph, graph.add("Mul", votes, correction))


def neighbors(
    graph: acs.OnnxGraph, features: str, rows: Floats, classes: Ints, k: int, worth: Floats
) -> str:
    """The vote of the ``k`` nearest rows, in which the nearest breaks a tie."""
    k = min(k, len(rows))
    # Rounded to single precision, so that rows which are equally far keep their order.
    squares = graph.add("Cast", _squares(graph, features, rows), to=np.float32)
    nearest = graph.add("Gather", classes, graph.add_all("TopK", squares, [k], largest=0)[1])
    same = graph.add("Equal", graph.add("Unsqueeze", nearest, [1]), np.arange(len(worth))[:, None])
    votes = graph.add("Cast", same, to=np.float64)
    first = graph.add("Mul", votes, 1e-9 * (k - np.arange(k)) / k)
    first = graph.add("ReduceMax", first, axes=[2], keepdims=0)
    total = graph.add("Add", graph.add("ReduceSum", votes, [2], keepdims=0), first)
    return _shares(graph, graph.add("Mul", total, worth))


def linear_svm(graph: acs.OnnxGraph, features: str, planes: Floats, count: int) -> str:
    """``planes`` has a column for each pair of the ``count`` classes, whose last row is offsets."""
    return _vote(graph, graph.add("Gemm", features, planes[:-1], planes[-1]), count)


def rbf_svm(graph: acs.OnnxGraph, features: str, machine: Any, count: int) -> str:
    """From an ``SVC``, which keeps a support vector's weight against each other class."""
    first, second = np.triu_indices(count, 1)
    own = np.arange(count).repeat(machine.n_support_)[:, None]
    duals = machine.dual_coef_.T[:, second - 1] * (own == first)
    duals += machine.dual_coef_.T[:, first] * (own == second)
    squares = _squares(graph, features, machine.support_vectors_)
    kernels = graph.add("Exp", graph.add("Mul", squares, -float(machine.gamma)))
    sign = -1 if count == 2 else 1
    return _vote(graph, graph.add("Gemm", kernels, sign * duals, sign * machine.intercept_), count)


def _vote(graph: acs.OnnxGraph, margins: str, count: int) -> str:
    first, second = np.triu_indices(count, 1)
    votes = (np.eye(count)[first] - np.eye(count)[second]) * LOG_ODDS_A_VOTE / 2
    leads = graph.add("Tanh", graph.add("Mul", margins, CONFIDENCE / 2))
    return graph.add("Softmax", graph.add("MatMul", leads, votes), axis=1)


def _squares(graph: acs.OnnxGraph, features: str, rows: Floats) -> str:
    squares = graph.add("Gemm", features, -2 * rows.T, (rows**2).sum(axis=1))
    return graph.add("Add", squares, graph.add("ReduceSumSquare", features, axes=[1]))


def _shares(graph: acs.OnnxGraph, votes: str) -> str:
    return graph.add("Div", votes, graph.add("ReduceSum", votes, [1]))
