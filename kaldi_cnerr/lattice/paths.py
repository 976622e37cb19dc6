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

Scales: Any = cython.struct(acoustic=cython.double, graph=cython.double, penalty=cython.double)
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
    have a column for each, since one pass serves them all.
    """
    offsets: IntView = lattices.offsets
    source: IntView = lattices.source
    target: IntView = lattices.target
    word: IntView = lattices.word
    graph: FloatView = lattices.graph
    acoustic: FloatView = lattices.acoustic
    scale_rows: FloatRows = floats(scalings)
    scales = cython.cast(cython.pointer[Scales], cython.address(scale_rows[0, 0]))
    count: cython.Py_ssize_t = len(scalings)
    first_share: FloatView = np.empty(len(word))
    rows: FloatRows = np.empty((len(word), count))  # the shares, and then the posteriors
    forward = cython.declare(vector[Sum])
    occupancy = cython.declare(vector[cython.double])
    with cython.nogil:
        for lattice in range(offsets.shape[0] - 1):
            first, last = offsets[lattice], offsets[lattice + 1]
            if first == last:
                continue
            final = target[last - 1]
            forward.assign((final + 1) * count, Sum(0, -INFINITY))
            for scaling in range(count):
                forward[scaling] = Sum(1, 0)
            stop = first
            for state in range(1, final + 1):
                start, after = stop, forward.data() + state * count
                while stop < last and target[stop] == state:
                    before, row = (
                        forward.data() + source[stop] * count,
                        cython.address(rows[stop, 0]),
                    )
                    heard, read = acoustic[stop], graph[stop]
                    is_word: cython.double = word[stop] != 0
                    for scaling in range(count):
                        scale = scales + scaling
                        cost = scale.acoustic * heard + scale.graph * read + scale.penalty * is_word
                        row[scaling] = before[scaling].exponent - cost
                        after[scaling].exponent = max(after[scaling].exponent, row[scaling])
                    stop += 1
                if stop == start + 1:
                    for scaling in range(count):
                        rows[start, scaling], after[scaling].factor = 1, before[scaling].factor
                    continue
                for arc in range(start, stop):
                    before, row = forward.data() + source[arc] * count, cython.address(rows[arc, 0])
                    for scaling in range(count):
                        lower = row[scaling] - after[scaling].exponent
                        row[scaling] = before[scaling].factor * (exp(lower) if lower else 1)
                        after[scaling].factor += row[scaling]
                for arc in range(start, stop):
                    for scaling in range(count):
                        rows[arc, scaling] /= after[scaling].factor
                for scaling in range(count):
                    if after[scaling].factor > MAX_FACTOR:
                        after[scaling] = Sum(
                            1, after[scaling].exponent + log(after[scaling].factor)
                        )

            occupancy.assign(final * count, 0)
            occupancy.resize((final + 1) * count, 1)
            for arc in range(last - 1, first - 1, -1):
                first_share[arc] = rows[arc, 0]
                for scaling in range(count):
                    rows[arc, scaling] *= occupancy[target[arc] * count + scaling]
                    occupancy[source[arc] * count + scaling] += rows[arc, scaling]
    return np.asarray(first_share), np.asarray(rows)
