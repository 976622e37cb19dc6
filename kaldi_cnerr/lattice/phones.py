# cython: boundscheck=True
"""Find where phones begin among a lattice's transition-ids."""

from dataclasses import dataclass
from typing import Any

import cython
import numpy as np
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Flags, Ints
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.lexicon import Place

IntView: Any = cython.typedef(cython.int[::1])
FlagView: Any = cython.typedef(cython.uchar[::1])

# More splices than this allows mean a wrong model.
FRAMES_PER_SPLICE = cython.declare(cython.int, 100)

# Where a path stands: in which phone, and by which HMM state it left that phone (0: not yet).
Position: Any = cython.struct(phone=cython.int, left_by=cython.int)


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class PhoneStarts:
    offsets: Ints
    """Arc to the phones that begin on it."""
    phone: Ints
    frame: Ints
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
    ids: IntView = transition_ids
    phone_of: IntView = model.phone
    self_loop_state: IntView = model.self_loop_state
    final_state: IntView = model.final_state
    is_open: FlagView = np.zeros(model.phone.max() + 1, np.uint8)
    goes_on: FlagView = np.zeros_like(is_open)
    if len(places):
        is_open = ((places == Place.BEGIN.value) | (places == Place.INTERNAL.value)).view(np.uint8)
        goes_on = ((places == Place.INTERNAL.value) | (places == Place.END.value)).view(np.uint8)
    follows_splice: FlagView = np.zeros(len(source), np.uint8)
    start_offsets: IntView = np.zeros(len(source) + 1, np.int32)
    start_phone: IntView = np.empty(len(ids) + 1, np.int32)
    start_frame: IntView = np.empty(len(ids) + 1, np.int32)
    is_consistent: FlagView = np.ones(len(lattices.keys), np.uint8)
    positions = cython.declare(vector[Position])
    count: cython.int = 0
    with cython.nogil:
        for lattice in range(offsets.shape[0] - 1):
            first, last = offsets[lattice], offsets[lattice + 1]
            positions.assign(last - first + 1, Position(0, -1))
            mismatch: cython.int = 0
            splices: cython.int = 0
            for arc in range(first, last):
                phone, left_by = positions[source[arc]].phone, positions[source[arc]].left_by
                first_id, first_frame = detail[arc], begin[arc]
                if (
                    frames[arc]
                    and phone != phone_of[ids[first_id]]
                    and (left_by == 0 or (is_open[phone] and not goes_on[phone_of[ids[first_id]]]))
                ):
                    follows_splice[arc], left_by = True, -1
                    splices += 1
                for frame in range(frames[arc]):
                    # Written without branches, which would be mispredicted at every phone.
                    transition = ids[first_id + frame]
                    is_start: cython.int = (left_by != 0) & (left_by != self_loop_state[transition])
                    mismatch |= (phone ^ phone_of[transition]) & (is_start - 1)
                    phone = phone_of[transition]
                    left_by = (left_by & (is_start - 1)) | final_state[transition]
                    start_phone[count], start_frame[count] = phone, first_frame + frame
                    count += is_start
                positions[target[arc]] = Position(phone, left_by)
                start_offsets[arc + 1] = count
            is_consistent[lattice] = mismatch == 0 and (
                splices == 0 or splices < begin[last - 1] // FRAMES_PER_SPLICE
            )
    return PhoneStarts(
        np.asarray(start_offsets),
        np.asarray(start_phone)[:count],
        np.asarray(start_frame)[:count],
        np.asarray(follows_splice).view(bool),
        np.asarray(is_consistent).view(bool),
    )
