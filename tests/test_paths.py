"""Arc posteriors against a sum over every path, and against a closed form on a long lattice."""

import random

import numpy as np
import pytest

from kaldi_cnerr.core.columns import floats, ints
from kaldi_cnerr.lattice.arrays import FINAL, Lattices
from kaldi_cnerr.lattice.paths import arc_probabilities
from kaldi_cnerr.lattice.sorting import sort_lattices

SCALINGS = [(0.1, 1, 0), (0.02, 0.2, 0.5), (1, 0, -2)]


def lattice_of(arcs):
    """Each arc is a source, a target, a word, a graph cost and an acoustic cost."""
    last = max(arc[1] for arc in arcs)
    source, target, word, graph, acoustic = zip(*arcs, (last, FINAL, 0, 0, 0), strict=True)
    zeros = np.zeros(len(source), np.int32)
    columns = ints(source), ints(target), ints(word), floats(graph), floats(acoustic)
    return sort_lattices(Lattices(["u"], ints([0]), ints([0, len(source)]), *columns, *[zeros] * 3))


def paths_from(lattice, state):
    departures = np.flatnonzero(lattice.source == state)
    if not len(departures):
        yield []
    for arc in departures:
        for rest in paths_from(lattice, lattice.target[arc]):
            yield [arc, *rest]


@pytest.mark.parametrize("spread", [1, 30, 5000])
@pytest.mark.parametrize("seed", range(5))
def test_each_scaling_gives_the_sum_over_paths(seed, spread):
    rng = random.Random(seed)
    ends = [(state, state + 1) for state in range(6)]
    ends += [sorted(rng.sample(range(7), 2)) for _ in range(12)]
    costs = [[rng.uniform(-spread, spread) for _ in range(2)] for _ in ends]
    lattice = lattice_of([(*e, rng.randrange(3), *c) for e, c in zip(ends, costs, strict=True)])
    paths = list(paths_from(lattice, 0))
    shares, posteriors = arc_probabilities(lattice, SCALINGS)
    assert np.bincount(lattice.target, shares)[1:] == pytest.approx(1)
    for scaling, found in zip(SCALINGS, posteriors.T, strict=True):
        totals = np.array([lattice.costs(*scaling)[path].sum() for path in paths])
        weights, expected = np.exp(totals.min() - totals), np.zeros(len(found))
        for path, weight in zip(paths, weights / weights.sum(), strict=True):
            expected[path] += weight
        assert found == pytest.approx(expected, abs=1e-9)


def test_more_paths_than_a_double_can_count():
    arcs = [(state, state + 1, word, 0, 0) for state in range(3000) for word in (1, 2, 3, 4)]
    lattice = lattice_of(arcs)
    _, posteriors = arc_probabilities(lattice, SCALINGS)
    assert posteriors[lattice.word > 0] == pytest.approx(0.25)
