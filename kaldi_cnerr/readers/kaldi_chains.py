# cython: boundscheck=True
"""Make lattices that have an arc for each frame compact, as Kaldi does on reading them."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Flags, Ints, ints, kept_offsets, spans
from kaldi_cnerr.core.networks import NULL
from kaldi_cnerr.lattice.arrays import FINAL, Lattices

IntView: Any = cython.typedef(cython.int[::1])

NONE = cython.declare(cython.int, -1)


def join_chains(lattices: Lattices, ids: Ints, is_compact: Flags) -> tuple[Lattices, Ints]:
    """Each arc takes in the wordless arcs after it, up to a branch, a merge or a final state."""
    following = _following(lattices, is_compact)
    is_head = np.ones(len(following), bool)
    is_head[following[following != NONE]] = False
    heads = ints(np.flatnonzero(is_head))
    if len(heads) == len(following):
        return lattices, ids
    links = _in_order(heads, following)
    starts = np.flatnonzero(is_head[links])
    frames = ints(np.add.reduceat(lattices.frames[links], starts))
    joined = lattices.take(
        heads,
        offsets=kept_offsets(lattices.offsets, heads),
        target=lattices.target[links[following[links] == NONE]],
        graph=np.add.reduceat(lattices.graph[links], starts),
        acoustic=np.add.reduceat(lattices.acoustic[links], starts),
        frames=frames,
        detail=ints(np.cumsum(frames) - frames),
    )
    return joined, ids[spans(lattices.detail[links], lattices.frames[links])]


def _following(lattices: Lattices, is_compact: Flags) -> Ints:
    """For each arc, the next one of its chain, or NONE."""
    following = np.full(len(lattices.word), NONE, np.int32)
    for index in np.flatnonzero(~is_compact):
        first, stop = lattices.offsets[index], lattices.offsets[index + 1]
        source, target = lattices.source[first:stop], lattices.target[first:stop]
        left, departure, departures = np.unique(source, return_index=True, return_counts=True)
        entered, arrival, arrivals = np.unique(target, return_index=True, return_counts=True)
        is_plain = (lattices.word[first + departure] == NULL) & (target[departure] != FINAL)
        is_plain &= (departures == 1) & (left != lattices.initial[index])
        _, leaving, entering = np.intersect1d(
            left[is_plain], entered[arrivals == 1], assume_unique=True, return_indices=True
        )
        arrival, departure = arrival[arrivals == 1], departure[is_plain]
        following[first + arrival[entering]] = first + departure[leaving]
    return following


def _in_order(heads: IntView, following: IntView) -> Ints:
    """The arcs, chain by chain. No arc follows two, so every chain with a head has an end."""
    links: IntView = np.empty(following.shape[0], np.int32)
    count: cython.Py_ssize_t = 0
    for index in range(heads.shape[0]):
        arc = heads[index]
        while arc != NONE:
            links[count] = arc
            count += 1
            arc = following[arc]
    return np.asarray(links)[:count]
