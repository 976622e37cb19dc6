# cython: boundscheck=False
"""Align sentences with whole confusion networks, in which any entry of a slot may match."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Flags, Floats, Ints
from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.core.records import record
from kaldi_cnerr.scoring.align import MAX_WORD_PAIRS

IntView: Any = cython.typedef(cython.const[cython.int][::1])
FloatView: Any = cython.typedef(cython.const[cython.double][::1])
IntResult: Any = cython.typedef(cython.int[::1])
ByteResult: Any = cython.typedef(cython.uchar[::1])

PAIR = cython.declare(cython.uchar, 0)
SKIP = cython.declare(cython.uchar, 1)
EXTRA = cython.declare(cython.uchar, 2)
COST_PER_SECOND = cython.declare(cython.double, 1.0)
MOST_TIME_COST = cython.declare(cython.double, 0.5)
"""So that times which are all off cannot outweigh the words."""


@record
class PricedSlots:
    slot_offsets: Ints
    entry_offsets: Ints
    key: Ints
    """Per entry: a small number for its word."""
    entry_cost: Floats
    """Of taking it. That of a slot's first entry is the cost of passing the slot by."""
    stranger_cost: Floats
    """Per slot: of putting there a word that it lacks."""
    extra_cost: float
    """Of putting a word between slots."""
    start: Floats
    """Per slot. A word outside its span costs more, unless a time is NaN."""
    end: Floats


def align_with_slots(
    slots: PricedSlots, offsets: Ints, keys: Ints, times: Floats
) -> tuple[Ints, Flags]:
    """Each word's slot, and whether it is extra: not in that slot, but just before it."""
    pairs = np.diff(slots.slot_offsets).astype(np.int64) * np.diff(offsets)
    if pairs.max(initial=0) > 2 * MAX_WORD_PAIRS:
        raise FormatError("an utterance is past the limit of 50,000 slots by 25,000 words")
    place, is_extra = np.zeros(len(keys), np.int32), np.zeros(len(keys), bool)
    places: IntResult = place
    extras: ByteResult = is_extra.view(np.uint8)
    slot_offset: IntView = slots.slot_offsets
    entry_offset: IntView = slots.entry_offsets
    entry_key: IntView = slots.key
    entry_cost: FloatView = slots.entry_cost
    stranger_cost: FloatView = slots.stranger_cost
    extra_cost: cython.double = slots.extra_cost
    start: FloatView = slots.start
    end: FloatView = slots.end
    word_offset: IntView = offsets
    key: IntView = keys
    time: FloatView = times
    # By key: its entry in the latest slot that had it.
    entry_of: IntResult = np.full(1 + max(slots.key.max(initial=0), keys.max(initial=0)), -1, "i")
    moves = cython.declare(vector[cython.uchar])
    row = cython.declare(vector[cython.double])
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    with cython.nogil:
        for utterance in range(slot_offset.shape[0] - 1):
            top, first = slot_offset[utterance], word_offset[utterance]
            height: cython.Py_ssize_t = slot_offset[utterance + 1] - top + 1
            width: cython.Py_ssize_t = word_offset[utterance + 1] - first + 1
            moves.assign(height * width, EXTRA)
            row.resize(width)
            for j in range(width):
                row[j] = j * extra_cost
            for i in range(1, height):
                slot = top + i - 1
                null = entry_offset[slot]
                for entry in range(null + 1, entry_offset[slot + 1]):
                    entry_of[entry_key[entry]] = entry
                diagonal: cython.double = row[0]
                row[0], moves[i * width] = row[0] + entry_cost[null], SKIP
                for j in range(1, width):
                    word = first + j - 1
                    found = entry_of[key[word]]
                    best = diagonal + (entry_cost[found] if found > null else stranger_cost[slot])
                    distance = max(start[slot] - time[word], time[word] - end[slot])
                    if distance > 0:
                        best += min(COST_PER_SECOND * distance, MOST_TIME_COST)
                    move: cython.uchar = PAIR
                    if row[j] + entry_cost[null] < best:
                        best, move = row[j] + entry_cost[null], SKIP
                    if row[j - 1] + extra_cost < best:
                        best, move = row[j - 1] + extra_cost, EXTRA
                    diagonal = row[j]
                    row[j], moves[i * width + j] = best, move
            i, j = height - 1, width - 1
            while j > 0:
                move = moves[i * width + j]
                if move != EXTRA:
                    i -= 1
                if move != SKIP:
                    j -= 1
                    places[first + j], extras[first + j] = top + i, move == EXTRA
    return place, is_extra
