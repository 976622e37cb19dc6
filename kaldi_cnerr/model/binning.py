"""Cut a real feature into bins. A value equal to an edge belongs to the bin above it."""

import math

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats


def equal_mass_edges(values: Floats, bins: int) -> list[float]:
    """Tied values stay together, so there may be fewer bins."""
    edges = np.unique(np.quantile(values, np.arange(1, bins) / bins))
    return edges[edges > values.min()].tolist()


def mdl_edges(values: Floats, labels: Flags) -> list[float]:
    """Fayyad and Irani (1993): split where it tells most of the label, while that pays its cost."""
    levels, level = np.unique(values, return_inverse=True)
    counts = np.column_stack([np.bincount(level, labels == label) for label in (False, True)])
    edges, spans = [], [(0, len(levels))]
    while spans:
        low, high = spans.pop()
        if cut := _best_cut(counts[low:high]):
            edges.append(float(levels[low + cut - 1] + levels[low + cut]) / 2)
            spans += (low, low + cut), (low + cut, high)
    return sorted(edges)


def _best_cut(counts: Column) -> int:
    """How many levels go to the left, or 0 if no cut is worth describing."""
    if len(counts) < 2:
        return 0
    whole, left = counts.sum(axis=0), counts.cumsum(axis=0)[:-1]
    size, right = whole.sum(), whole - left
    remaining = (left.sum(axis=1) * _entropy(left) + right.sum(axis=1) * _entropy(right)) / size
    cut = int(remaining.argmin())
    parts = np.array([whole, left[cut], right[cut]])
    classes, entropy = (parts > 0).sum(axis=1), _entropy(parts)
    cost = math.log2(size - 1) + math.log2(3 ** classes[0] - 2) - (classes * entropy) @ [1, -1, -1]
    return cut + 1 if entropy[0] - remaining[cut] > cost / size else 0


def _entropy(counts: Column) -> Column:
    shares = counts / counts.sum(axis=1, keepdims=True)
    return -(shares * np.log2(np.maximum(shares, 1e-300))).sum(axis=1)
