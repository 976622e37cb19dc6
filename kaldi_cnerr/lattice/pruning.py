"""Beam pruning, under several settings at once so that they can share a word alignment."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kaldi_cnerr.core.decode_options import DecodeOptions
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.paths import best_paths
from kaldi_cnerr.lattice.sorting import sort_lattices

MOST_SETTINGS = 64


def prune(lattices: Lattices, sweep: Sequence[DecodeOptions]) -> Lattices:
    """Keep the arcs of a sorted batch that any setting's beam holds, and mark which do."""
    if all(math.isinf(settings.beam) for settings in sweep):
        return lattices
    beams = np.zeros(len(lattices.word), np.uint64)
    for bit, settings in enumerate(sweep):
        _, slack = best_paths(lattices, lattices.costs(1 / settings.lmwt, 1, settings.wip))
        beams |= (slack <= settings.beam).astype(np.uint64) << np.uint64(bit)
    marked = replace(lattices, beams=beams if len(sweep) > 1 else None)
    return sort_lattices(marked.keep(beams > 0))


def narrow(lattices: Lattices, bit: int) -> Lattices:
    """What `prune` would have kept under one of its settings alone."""
    if lattices.beams is None:
        return lattices
    is_held = lattices.beams & np.uint64(1 << bit) > 0
    return sort_lattices(replace(lattices, beams=None).keep(is_held))
