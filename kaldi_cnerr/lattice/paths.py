# cython: boundscheck=False
"""Forward and backward passes over sorted lattices."""

from collections.abc import Sequence
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, exp, log
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Flags, Floats, floats
from kaldi_cnerr.lattice.arrays import Lattices

IntView: Any = cython.typedef(cython.int[::1])
FloatView: Any = cython.typedef(cython.double[::1])
FloatRows: Any = cython.typedef(cython.double[:, ::1])
FlagView: Any = cython.typedef(cython.uchar[::1])

# A sum of paths is carried as a factor times an exponential, to spare a logarithm at each state.
MAX_FACTOR = cython.declare(cython.const[cython.double], 1e20)

Sum: Any = cython.struct(factor=cython.double, exponent=cython.double)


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


def arc_probabilities(
    lattices: Lattices, scalings: Sequence[tuple[float, float, float]]
) -> tuple[Floats, Floats]:
    """Each arc's share of the paths into its target, and its posteriors.

    A scaling is the arguments of `Lattices.costs`. The shares are under the first. The posteriors
    have a column for each. A lattice takes them all in turn, while it is in the cache.
    """
    passes = _Passes(lattices)
    offsets: IntView = lattices.offsets
    scales: FloatRows = floats(scalings)
    posterior: FloatRows = np.empty((len(lattices.word), len(scalings)))
    with cython.nogil:
        for lattice in range(offsets.shape[0] - 1):
            first, last = offsets[lattice], offsets[lattice + 1]
            if first == last:
                continue
            # Backwards, so that the first scaling's shares are those that stay.
            for row in range(scales.shape[0] - 1, -1, -1):
                passes.forward(first, last, scales[row, 0], scales[row, 1], scales[row, 2])
                passes.backward(first, last, posterior, row)
    return np.asarray(passes.share), np.asarray(posterior)


@cython.final
@cython.cclass
class _Passes:
    source: IntView
    target: IntView
    word: IntView
    graph: FloatView
    acoustic: FloatView
    share: FloatView
    sums: vector[Sum]  # per state: of the paths into it
    occupancy: vector[cython.double]

    def __init__(self, lattices: Lattices) -> None:
        self.source, self.target, self.word = lattices.source, lattices.target, lattices.word
        self.graph, self.acoustic = lattices.graph, lattices.acoustic
        self.share = np.empty(len(lattices.word))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def forward(
        self,
        first: cython.int,
        last: cython.int,
        acoustic_scale: cython.double,
        graph_scale: cython.double,
        penalty: cython.double,
    ) -> cython.int:
        final = self.target[last - 1]
        self.sums.assign(final + 1, Sum(1, 0))
        share, sums, stop = cython.address(self.share[0]), self.sums.data(), first
        for state in range(1, final + 1):
            start = stop
            best: cython.double = -INFINITY
            while stop < last and self.target[stop] == state:
                cost = acoustic_scale * self.acoustic[stop] + graph_scale * self.graph[stop]
                if penalty and self.word[stop]:
                    cost += penalty
                share[stop] = sums[self.source[stop]].exponent - cost
                best = max(best, share[stop])
                stop += 1
            if stop == start + 1:
                share[start] = 1
                sums[state].factor, sums[state].exponent = sums[self.source[start]].factor, best
                continue
            total: cython.double = 0
            for arc in range(start, stop):
                lower = share[arc] - best
                share[arc] = sums[self.source[arc]].factor * exp(lower)
                total += share[arc]
            for arc in range(start, stop):
                share[arc] /= total
            if total > MAX_FACTOR:
                best, total = best + log(total), 1
            sums[state].factor, sums[state].exponent = total, best
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def backward(
        self, first: cython.int, last: cython.int, posterior: FloatRows, column: cython.int
    ) -> cython.int:
        self.occupancy.assign(self.target[last - 1], 0)
        self.occupancy.push_back(1)
        for arc in range(last - 1, first - 1, -1):
            posterior[arc, column] = self.share[arc] * self.occupancy[self.target[arc]]
            self.occupancy[self.source[arc]] += posterior[arc, column]
        return 0
