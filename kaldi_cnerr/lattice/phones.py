# cython: boundscheck=True
"""Find where phones begin among a lattice's transition-ids."""

from functools import cached_property
from typing import Any

import cython
import numpy as np
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Flags, Ints
from kaldi_cnerr.core.records import record
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.lexicon import Place

IntView: Any = cython.typedef(cython.int[::1])
IntRows: Any = cython.typedef(cython.int[:, ::1])
FlagView: Any = cython.typedef(cython.uchar[::1])

# More splices than this allows mean a wrong model.
FRAMES_PER_SPLICE = cython.declare(cython.int, 100)

# Where a path stands: in which phone, and by which HMM state it left that phone (0: not yet).
# `mismatch` is 0 unless it changed phones with no final transition.
Position: Any = cython.struct(phone=cython.int, left_by=cython.int, mismatch=cython.int)
Transition: Any = cython.struct(
    phone=cython.int, self_loop_state=cython.int, final_state=cython.int
)
Start: Any = cython.struct(phone=cython.int, frame=cython.int)


@record
class TransitionModel:
    """What each transition-id means. HMM states are Kaldi's transition-states, from 1."""

    phone: Ints
    self_loop_state: Ints
    """The HMM state, if the transition is its self-loop; else 0."""
    final_state: Ints
    """The HMM state, if the transition ends the phone; else 0."""
    may_be_subsampled: bool
    """Whether a phone can pass in one frame, as in chain models."""
    fingerprint: str
    """Of the topology and the tree's leaves, which training the weights again leaves alone."""

    @cached_property
    def rows(self) -> Ints:
        """A `Transition` for each transition-id."""
        return np.column_stack((self.phone, self.self_loop_state, self.final_state))


@record
class PhoneStarts:
    offsets: Ints
    """Arc to the phones that begin on it."""
    rows: Ints
    """A phone and its first frame."""
    follows_splice: Flags
    """Per arc: whether it breaks off a phone or a word, as where lattices were joined."""
    is_consistent: Flags
    """Per lattice: whether its transition-ids make up phones under this model."""


def find_phone_starts(
    lattices: Lattices, transition_ids: Ints, model: TransitionModel, places: Ints
) -> PhoneStarts:
    """A phone runs to its last transition, and through the self-loops reordered after that."""
    offsets: IntView = lattices.offsets
    source: IntView = lattices.source
    target: IntView = lattices.target
    begin: IntView = lattices.begin
    frames: IntView = lattices.frames
    detail: IntView = lattices.detail
    id_view: IntView = transition_ids if len(transition_ids) else np.zeros(1, np.int32)
    rows: IntRows = model.rows
    is_open: FlagView = np.zeros(model.phone.max() + 1, np.uint8)
    goes_on: FlagView = np.zeros_like(is_open)
    if len(places):
        is_open = ((places == Place.BEGIN.value) | (places == Place.INTERNAL.value)).view(np.uint8)
        goes_on = ((places == Place.INTERNAL.value) | (places == Place.END.value)).view(np.uint8)
    follows_splice: FlagView = np.zeros(len(source), np.uint8)
    start_offsets: IntView = np.zeros(len(source) + 1, np.int32)
    start_rows: IntRows = np.empty((lattices.frames.sum() + 1, 2), np.int32)
    is_consistent: FlagView = np.ones(len(lattices.keys), np.uint8)
    positions = cython.declare(vector[Position])
    # Pointers spare the loop over frames its bounds checks. The ids were checked on reading.
    ids = cython.address(id_view[0])
    transitions = cython.cast(cython.pointer[Transition], cython.address(rows[0, 0]))
    starts = cython.cast(cython.pointer[Start], cython.address(start_rows[0, 0]))
    count: cython.Py_ssize_t = 0
    with cython.nogil:
        for lattice in range(offsets.shape[0] - 1):
            first, last = offsets[lattice], offsets[lattice + 1]
            positions.assign(last - first + 1, Position(0, -1, 0))
            mismatch: cython.int = 0
            splices: cython.int = 0
            for arc in range(first, last):
                position: Position = positions[source[arc]]
                arc_ids = ids + detail[arc]
                opening = transitions[arc_ids[0]].phone if frames[arc] else position.phone
                is_word_open: cython.bint = is_open[position.phone] > goes_on[opening]
                if ((position.left_by == 0) | is_word_open) & (opening != position.phone):
                    follows_splice[arc], position.left_by = True, -1
                    splices += 1
                at = cython.address(position)
                count += _advance(at, arc_ids, frames[arc], begin[arc], transitions, starts + count)
                mismatch |= position.mismatch
                positions[target[arc]] = position
                start_offsets[arc + 1] = count
            is_consistent[lattice] = mismatch == 0 and (
                splices == 0 or splices < begin[last - 1] // FRAMES_PER_SPLICE
            )
    return PhoneStarts(
        np.asarray(start_offsets),
        np.asarray(start_rows)[:count],
        np.asarray(follows_splice).view(bool),
        np.asarray(is_consistent).view(bool),
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _advance(
    position: cython.pointer[Position],
    ids: cython.p_int,
    frames: cython.int,
    first_frame: cython.int,
    transitions: cython.pointer[Transition],
    starts: cython.pointer[Start],
) -> cython.int:
    """Move along an arc. Write down the phones that begin, and return how many they are."""
    phone: cython.int = position.phone
    left_by: cython.int = position.left_by
    mismatch: cython.int = 0
    start = starts
    for frame in range(frames):
        transition = transitions + ids[frame]
        if (left_by != 0) & (left_by != transition.self_loop_state):
            phone, left_by = transition.phone, 0
            start.phone, start.frame = phone, first_frame + frame
            start += 1
        mismatch |= phone ^ transition.phone
        left_by |= transition.final_state
    position.phone, position.left_by, position.mismatch = phone, left_by, mismatch
    return start - starts
