# cython: boundscheck=False
"""Carry what is known of arcs over to the entries that they gave their mass to."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, Ints
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.consensus import Consensus
from kaldi_cnerr.lattice.word_alignment import WordSpans

IntView: Any = cython.typedef(cython.int[::1])
FloatView: Any = cython.typedef(cython.double[::1])
FloatRows: Any = cython.typedef(cython.double[:, ::1])
IntField: Any = cython.typedef(cython.int[:])
FloatField: Any = cython.typedef(cython.double[:])

TINY = cython.declare(cython.const[cython.double], 1e-300)


def entry_means(consensus: Consensus, columns: list[Column]) -> Floats:
    """For each column of the arcs, a row with each entry's average over its arcs."""
    arc: IntField = consensus.occupancies["arc"]
    entry: IntField = consensus.occupancies["entry"]
    mass: FloatField = consensus.occupancies["mass"]
    posterior: FloatView = consensus.posterior
    main_arc: IntView = consensus.main_arc
    values: FloatRows = np.array(columns, np.float64)
    means: FloatRows = np.zeros((len(columns), len(posterior)))
    with cython.nogil:
        for occupancy in range(arc.shape[0]):
            own, weight, origin = entry[occupancy], mass[occupancy], arc[occupancy]
            for column in range(means.shape[0]):
                means[column, own] += weight * values[column, origin]
        for column in range(means.shape[0]):
            for index in range(means.shape[1]):
                if posterior[index] > TINY:
                    means[column, index] /= posterior[index]
                elif main_arc[index] >= 0:
                    means[column, index] = values[column, main_arc[index]]
    return np.asarray(means)


def reweighed(consensus: Consensus, posteriors: Floats) -> Floats:
    """For each column of the arcs' posteriors but the first, a row with the entries' posteriors.

    The first is that of the consensus. An arc's slots hardly change with the scales, so each new
    posterior is split among them as that one was.
    """
    arc: IntField = consensus.occupancies["arc"]
    entry: IntField = consensus.occupancies["entry"]
    mass: FloatField = consensus.occupancies["mass"]
    offsets: IntView = consensus.entry_offsets
    posterior: FloatRows = posteriors
    new: FloatRows = np.zeros((posterior.shape[1] - 1, len(consensus.word)))
    with cython.nogil:
        for occupancy in range(arc.shape[0]):
            own, row = entry[occupancy], cython.address(posterior[arc[occupancy], 0])
            split = mass[occupancy] / max(row[0], TINY)
            for scaling in range(new.shape[0]):
                new[scaling, own] += split * row[scaling + 1]
        for scaling in range(new.shape[0]):
            for slot in range(offsets.shape[0] - 1):
                total: cython.double = 0
                for index in range(offsets[slot] + 1, offsets[slot + 1]):
                    total += new[scaling, index]
                new[scaling, offsets[slot]] = max(1 - total, 0)
    return np.asarray(new)


def spoken_phones(lattices: Lattices, spans: WordSpans, arcs: IntView) -> tuple[Ints, Ints, Ints]:
    """Offsets into the arcs' phones, those phones, and their frames. The arc -1 has none."""
    span_of: IntView = lattices.detail
    begin: IntView = lattices.begin
    length: IntView = lattices.frames
    first_phone: IntField = spans.first_phone
    phone_count: IntField = spans.phone_count
    phone: IntField = spans.phone
    phone_frame: IntField = spans.phone_frame
    offsets: IntView = np.zeros(len(arcs) + 1, np.int32)
    with cython.nogil:
        for index in range(arcs.shape[0]):
            count = phone_count[span_of[arcs[index]]] if arcs[index] >= 0 else 0
            offsets[index + 1] = offsets[index] + count
    phones: IntView = np.empty(offsets[len(arcs)], np.int32)
    frames: IntView = np.empty_like(phones)
    with cython.nogil:
        for index in range(arcs.shape[0]):
            arc = arcs[index]
            if arc < 0:
                continue
            shift, end = first_phone[span_of[arc]] - offsets[index], begin[arc] + length[arc]
            for at in range(offsets[index + 1] - 1, offsets[index] - 1, -1):
                phones[at], frames[at] = phone[at + shift], end - phone_frame[at + shift]
                end = phone_frame[at + shift]
    return np.asarray(offsets), np.asarray(phones), np.asarray(frames)
