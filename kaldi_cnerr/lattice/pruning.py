"""Beam pruning."""

import math
from collections.abc import Sequence

import numpy as np

from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.paths import best_paths
from kaldi_cnerr.lattice.sorting import sort_lattices
from kaldi_cnerr.settings import Settings


def prune(lattices: Lattices, sweep: Sequence[Settings]) -> Lattices:
    """Keep the arcs of a sorted batch that are within the beam under any of the settings."""
    if any(math.isinf(settings.beam) for settings in sweep):
        return lattices
    wanted = np.zeros(len(lattices.word), bool)
    for settings in sweep:
        _, slack = best_paths(lattices, lattices.costs(1 / settings.lmwt, 1, settings.wip))
        wanted |= slack <= settings.beam
    return sort_lattices(lattices.keep(wanted))
