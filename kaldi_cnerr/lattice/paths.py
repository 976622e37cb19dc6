# cython: boundscheck=False
"""Forward and backward passes over sorted lattices."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, exp, log
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Flags, Floats
from kaldi_cnerr.lattice.arrays import Lattices

IntView: Any = cython.typedef(cython.int[::1])
FloatView: Any = cython.typedef(cython.double[::1])
FlagView: Any = cython.typedef(cython.uchar[::1])


def best_paths(lattices: Lattices, costs: Floats) -> tuple[Flags, Floats]:
    """Which arcs form the best path, and how much dearer the best path through each arc is."""
    offsets: IntView = lattices.offsets
    source: IntView = lattices.source
    target: IntView = lattices.target
    cost: FloatView = costs
    is_best: FlagView = np.zeros(len(costs), np.uint8)
    slack: FloatView = np.empty_like(costs)
    before = cython.declare(vector[cython.double])
    after = cython.declare(vector[cython.double])
    with cython.nogil:
        for lattice in range(offsets.shape[0] - 1):
            first, last = offsets[lattice], offsets[lattice + 1]
            if first == last:
                continue
            final = target[last - 1]
            before.assign(final + 1, INFINITY)
            after.assign(final + 1, INFINITY)
            before[0] = after[final] = 0
            for arc in range(first, last):
                before[target[arc]] = min(before[target[arc]], before[source[arc]] + cost[arc])
            on_best_path = final
            for arc in range(last - 1, first - 1, -1):
                after[source[arc]] = min(after[source[arc]], after[target[arc]] + cost[arc])
                arrival = before[source[arc]] + cost[arc]
                slack[arc] = arrival + after[target[arc]] - before[final]
                if target[arc] == on_best_path and arrival == before[on_best_path]:
                    is_best[arc], slack[arc], on_best_path = True, 0, source[arc]
    return np.asarray(is_best).view(bool), np.asarray(slack)


def arc_probabilities(lattices: Lattices, costs: Floats) -> tuple[Floats, Floats]:
    """Each arc's share of the paths into its target, and its posterior."""
    offsets: IntView = lattices.offsets
    source: IntView = lattices.source
    target: IntView = lattices.target
    cost: FloatView = costs
    share: FloatView = np.empty_like(costs)
    posterior: FloatView = np.empty_like(costs)
    forward = cython.declare(vector[cython.double])
    occupancy = cython.declare(vector[cython.double])
    with cython.nogil:
        for lattice in range(offsets.shape[0] - 1):
            first, last = offsets[lattice], offsets[lattice + 1]
            if first == last:
                continue
            final = target[last - 1]
            forward.assign(final + 1, 0)
            stop = first
            for state in range(1, final + 1):
                start = stop
                best: cython.double = -INFINITY
                while stop < last and target[stop] == state:
                    share[stop] = forward[source[stop]] - cost[stop]
                    best = max(best, share[stop])
                    stop += 1
                if stop == start + 1:
                    share[start], forward[state] = 1, best
                    continue
                total: cython.double = 0
                for arc in range(start, stop):
                    share[arc] = exp(share[arc] - best)
                    total += share[arc]
                for arc in range(start, stop):
                    share[arc] /= total
                forward[state] = best + log(total)

            occupancy.assign(final + 1, 0)
            occupancy[final] = 1
            for arc in range(last - 1, first - 1, -1):
                posterior[arc] = share[arc] * occupancy[target[arc]]
                occupancy[source[arc]] += posterior[arc]
    return np.asarray(share), np.asarray(posterior)
