"""Tell whether lattices' acoustic costs have been scaled already."""

import numpy as np

from kaldi_cnerr.core.columns import group_means, reduce_groups
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.paths import best_paths

_LEAST_USUAL_RATIO = 2.2
"""Of acoustic to graph differences. The GMM, hybrid and chain decodes that we have start at 4.8."""
_CANCELLED = 0.05
_ENOUGH_LATTICES, _ENOUGH_ARCS = 5, 500


def is_scaled_already(lattices: Lattices) -> bool:
    """Whether sorted lattices need an LM weight near 1, rather than near 10.

    Rival paths usually differ about eight times as much in acoustic cost as in graph cost. They
    differ about equally in chain lattices written without `--post-decode-acwt 10`.
    """
    if len(lattices.keys) < _ENOUGH_LATTICES and len(lattices.word) < _ENOUGH_ARCS:
        return False
    acoustic, graph = (
        group_means(best_paths(lattices, costs)[1], lattices.offsets)
        for costs in (lattices.acoustic, lattices.graph)
    )
    has_rivals = (acoustic > 1e-3) & (graph > 1e-3)
    arcs = np.diff(lattices.offsets)[has_rivals]
    if len(arcs) < _ENOUGH_LATTICES and arcs.sum() < _ENOUGH_ARCS:
        return False
    is_low = acoustic[has_rivals] < _LEAST_USUAL_RATIO * graph[has_rivals]
    return bool(is_low.mean() > 0.5) or _is_normalised(lattices)


def _is_normalised(lattices: Lattices) -> bool:
    """`lattice-combine` makes each lattice sum to 1 at its own scale, so the two costs cancel."""
    is_best, _ = best_paths(lattices, lattices.costs(1))
    acoustic, graph = (
        reduce_groups(np.add, costs * is_best, lattices.offsets)
        for costs in (lattices.acoustic, lattices.graph)
    )
    return bool(np.mean(np.abs(acoustic + graph) < _CANCELLED * np.abs(acoustic)) > 0.8)
