# cython: boundscheck=False
"""Minimum Bayes risk decoding, which yields a confusion network as it goes.

After Xu, Povey, Mangu and Zhu, "Minimum Bayes risk decoding and system combination based on a
recursion for edit distance" (2011). The hypothesis is a row of slots, with a null slot on each side
of every word. A forward pass finds, for each state, the expected edit distance between the paths
into it and each prefix of the hypothesis. A backward pass traces the alignments, and credits each
arc's word to a slot. Each slot then takes its likeliest word, and we repeat until none changes.

We depart from the paper in two ways, both for speed. A state keeps only a band of prefixes around
its own time, so work is linear in the utterance's length. And a distance is stored less the cost of
deleting the whole prefix, which makes deletions free and each row a running minimum.
"""

from dataclasses import dataclass
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Flags, Floats, Ints, ints
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.memory import columns_at

IntView: Any = cython.typedef(cython.int[::1])
FloatView: Any = cython.typedef(cython.double[::1])
FlagView: Any = cython.typedef(cython.uchar[::1])

NONE = cython.declare(cython.int, -1)
# A hair dearer than filling a null slot, so that an inserted word goes to one if it can be.
INSERTION = cython.declare(cython.double, 1 + 1e-5)
# Closer than this is a tie, which a fixed rule breaks rather than rounding noise.
TIE = cython.declare(cython.double, 1e-9)
MAX_ROUNDS = cython.declare(cython.int, 100)

Slot: Any = cython.struct(word=cython.int, arc=cython.int, last_occupancy=cython.int)
# `owner` chains the occupancies of a slot, and becomes their entry when they are tallied.
Occupancy: Any = cython.struct(arc=cython.int, owner=cython.int, mass=cython.double)
Entry: Any = cython.struct(word=cython.int, arc=cython.int, mass=cython.double, peak=cython.double)
INDEX = np.dtype([("entry", np.int32)])
OCCUPANCY = np.dtype([("arc", np.int32), ("entry", np.int32), ("mass", np.float64)])
ENTRY = np.dtype([("word", np.int32), ("arc", np.int32), ("mass", float), ("peak", float)])


@dataclass(frozen=True)
class Consensus:
    """Slots and entries as in `ConfusionNetworks`, and the arcs that gave each its mass."""

    slot_offsets: Ints
    entry_offsets: Ints
    chosen: Ints
    word: Ints
    posterior: Floats
    main_arc: Ints
    """Per entry: the arc that gave it most. -1 for the null arc."""
    occupancy_arc: Ints
    occupancy_entry: Ints
    occupancy_mass: Floats


def find_consensus(
    lattices: Lattices, shares: Floats, is_best: Flags, bands: Ints, decode_mbr: bool
) -> Consensus:
    """Start from the best path. A lattice's band is how many words a path may stray."""
    decoder = _Decoder(lattices, shares, decode_mbr)
    band: IntView = bands
    offsets: IntView = lattices.offsets
    on_best_path: FlagView = is_best.view(np.uint8)
    slot_offsets: IntView = np.zeros_like(lattices.offsets)
    with cython.nogil:
        for index in range(offsets.shape[0] - 1):
            if offsets[index] < offsets[index + 1]:
                decoder.band = band[index]
                decoder.decode(offsets[index], offsets[index + 1], on_best_path)
            slot_offsets[index + 1] = decoder.chosen.size()
    return _collect(decoder, np.asarray(slot_offsets))


def fixed_consensus(
    lattices: Lattices, shares: Floats, bands: Ints, offsets: Ints, words: Ints, frames: Ints
) -> Consensus:
    """Around a hypothesis that stays as it is: each lattice's `words`, near these `frames`.

    A word that no arc gave any mass has the main arc -1.
    """
    decoder = _Decoder(lattices, shares, False)
    highest = max(lattices.word.max(initial=0), words.max(initial=0))
    decoder.entry_of_word = np.zeros(highest + 1, np.int32)
    band: IntView = bands
    arc_offset: IntView = lattices.offsets
    word_offset: IntView = offsets
    word: IntView = words
    frame: IntView = frames
    slot_offsets: IntView = np.zeros_like(lattices.offsets)
    with cython.nogil:
        for index in range(arc_offset.shape[0] - 1):
            decoder.clear_slots()
            for at in range(word_offset[index], word_offset[index + 1]):
                decoder.add_slots(word[at], NONE, frame[at])
            if arc_offset[index] < arc_offset[index + 1]:
                decoder.band = band[index]
                decoder.open(arc_offset[index], arc_offset[index + 1])
                decoder.align()
            decoder.tally()
            slot_offsets[index + 1] = decoder.chosen.size()
    return _collect(decoder, np.asarray(slot_offsets))


def occupancy_sums(consensus: Consensus, weights: Floats, arc_values: Floats) -> Floats:
    """Per entry: the sum over its occupancies of each one's weight times its arc's value."""
    arc: IntView = consensus.occupancy_arc
    entry: IntView = consensus.occupancy_entry
    weight: FloatView = weights
    value: FloatView = arc_values
    total: FloatView = np.zeros(len(consensus.word))
    with cython.nogil:
        for occupancy in range(arc.shape[0]):
            total[entry[occupancy]] += weight[occupancy] * value[arc[occupancy]]
    return np.asarray(total)


@cython.final
@cython.cclass
class _Decoder:
    source: IntView
    target: IntView
    word: IntView
    begin: IntView
    frames: IntView
    share: FloatView
    entry_of_word: IntView
    band: cython.int
    decode_mbr: cython.bint

    entries: vector[Entry]
    occupancies: vector[Occupancy]
    chosen: vector[cython.int]

    first: cython.int
    last: cython.int
    final: cython.int
    hypothesis: vector[cython.int]  # an arc for each word
    midpoints: vector[cython.int]
    slots: vector[Slot]  # from 1, so that prefix q ends with slot q
    state_frame: vector[cython.int]
    width: cython.int
    lowest: vector[cython.int]  # per state: the first prefix of its band
    distance: vector[cython.double]
    mass: vector[cython.double]

    def __init__(self, lattices: Lattices, shares: Floats, decode_mbr: bool) -> None:
        self.source, self.target, self.word = lattices.source, lattices.target, lattices.word
        self.begin, self.frames, self.share = lattices.begin, lattices.frames, shares
        self.entry_of_word = np.zeros(lattices.word.max(initial=0) + 1, np.int32)
        self.decode_mbr = decode_mbr
        self.occupancies.reserve(2 * len(shares))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def open(self, first: cython.int, last: cython.int) -> cython.int:
        self.first, self.last, self.final = first, last, self.target[last - 1]
        self.state_frame.assign(self.final + 1, 0)
        for arc in range(first, last):
            self.state_frame[self.source[arc]] = self.begin[arc]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def decode(self, first: cython.int, last: cython.int, on_best_path: FlagView) -> cython.int:
        self.open(first, last)
        self.hypothesis.clear()
        for arc in range(first, last):
            if on_best_path[arc] and self.word[arc]:
                self.hypothesis.push_back(arc)
        entries, occupancies, chosen = (
            self.entries.size(),
            self.occupancies.size(),
            self.chosen.size(),
        )
        for _ in range(MAX_ROUNDS):
            self.entries.resize(entries)
            self.occupancies.resize(occupancies)
            self.chosen.resize(chosen)
            self.clear_slots()
            for arc in self.hypothesis:
                self.add_slots(self.word[arc], arc, self.begin[arc] + self.frames[arc] // 2)
            self.align()
            if not self.tally():
                break
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def align(self) -> cython.int:
        self.lay_out_bands()
        self.forward()
        self.backward()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def clear_slots(self) -> cython.int:
        self.slots.assign(2, Slot(0, NONE, NONE))
        self.midpoints.clear()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def add_slots(self, word: cython.int, arc: cython.int, midpoint: cython.int) -> cython.int:
        """A word's own, and the null slot after it."""
        self.slots.push_back(Slot(word, arc, NONE))
        self.slots.push_back(Slot(0, NONE, NONE))
        earliest: cython.int = 0 if self.midpoints.empty() else self.midpoints.back()
        self.midpoints.push_back(max(earliest, midpoint))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def lay_out_bands(self) -> cython.int:
        prefixes: cython.int = self.slots.size()
        words: cython.int = self.midpoints.size()
        self.width = min(4 * self.band + 2, prefixes)
        self.lowest.assign(self.final + 1, prefixes - self.width)
        passed: cython.int = 0
        for state in range(self.final):
            frame = self.state_frame[state]
            while passed < words and self.midpoints[passed] < frame:
                passed += 1
            while passed > 0 and self.midpoints[passed - 1] >= frame:
                passed -= 1
            self.lowest[state] = min(max(2 * (passed - self.band), 0), prefixes - self.width)
        cells = cython.cast(cython.size_t, self.width) * (self.final + 1)
        self.distance.assign(cells, 0)
        self.mass.assign(cells, 0)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def row(self, cells: cython.p_double, state: cython.int) -> cython.p_double:
        """A state's cells, indexed by prefix. Past its band the last distance holds."""
        return cells + cython.cast(cython.Py_ssize_t, state) * self.width - self.lowest[state]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def filling(self, slot: cython.int, word: cython.int) -> cython.double:
        """The cost of putting a word in a slot, less that of leaving the slot empty."""
        return (slot & 1) - (self.slots[slot].word == word)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def forward(self) -> cython.int:
        for arc in range(self.first, self.last):
            word, share = self.word[arc], self.share[arc]
            before = self.row(self.distance.data(), self.source[arc])
            after = self.row(self.distance.data(), self.target[arc])
            low, start = self.lowest[self.source[arc]], self.lowest[self.target[arc]]
            high = low + self.width - 1
            if word == 0:
                for prefix in range(start, start + self.width):
                    after[prefix] += share * before[min(prefix, high)]
                continue
            best: cython.double = INFINITY
            shorter: cython.double = INFINITY
            for prefix in range(low, start + self.width):
                same = before[min(prefix, high)]
                best = min(best, min(shorter + self.filling(prefix, word), same + INSERTION))
                shorter = same
                if prefix >= start:
                    after[prefix] += share * best
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def backward(self) -> cython.int:
        self.mass[self.mass.size() - 1] = 1
        stop = self.last
        for state in range(self.final, 0, -1):
            start = stop
            while start > self.first and self.target[start - 1] == state:
                start -= 1
            arrived = self.row(self.mass.data(), state)
            for prefix in range(self.lowest[state], self.lowest[state] + self.width):
                if arrived[prefix] > 0:
                    for arc in range(start, stop):
                        self.trace(arc, prefix, arrived[prefix] * self.share[arc])
            stop = start
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def trace(self, arc: cython.int, prefix: cython.int, mass: cython.double) -> cython.int:
        """Carry mass back along an arc by its best alignment: on a tie, the latest slot."""
        word, state = self.word[arc], self.source[arc]
        before = self.row(self.distance.data(), state)
        low = self.lowest[state]
        high = low + self.width - 1
        slot: cython.int = 0
        origin = min(prefix, high)
        if word == 0:
            if low < prefix <= high and before[prefix - 1] <= before[prefix] + TIE:
                origin = prefix - 1
        else:
            best: cython.double = INFINITY
            for end in range(prefix, low - 1, -1):
                same = before[min(end, high)]
                shorter = before[min(end - 1, high)] if end > low else INFINITY
                if shorter + self.filling(end, word) < best - TIE:
                    best, slot, origin = shorter + self.filling(end, word), end, min(end - 1, high)
                if same + INSERTION < best - TIE:
                    best, slot, origin = same + INSERTION, 0, min(end, high)
                if shorter - 1 >= best - TIE:
                    break
        self.row(self.mass.data(), state)[origin] += mass
        if slot:
            self.occupancies.push_back(Occupancy(arc, self.slots[slot].last_occupancy, mass))
            self.slots[slot].last_occupancy = self.occupancies.size() - 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def tally(self) -> cython.bint:
        """Sum occupancies into entries, and choose. Return whether the hypothesis changed."""
        has_changed: cython.bint = False
        self.hypothesis.clear()
        for position in range(1, self.slots.size()):
            slot = self.slots[position]
            null: cython.int = self.entries.size()
            self.entries.push_back(Entry(0, NONE, 1, 0))
            if slot.word:
                self.entry_of_word[slot.word] = null + 1
                self.entries.push_back(Entry(slot.word, slot.arc, 0, 0))
            index = slot.last_occupancy
            while index != NONE:
                occupancy = cython.address(self.occupancies[index])
                word, index = self.word[occupancy.arc], occupancy.owner
                if self.entry_of_word[word] == 0:
                    self.entry_of_word[word] = self.entries.size()
                    self.entries.push_back(Entry(word, occupancy.arc, 0, 0))
                occupancy.owner = self.entry_of_word[word]
                entry = cython.address(self.entries[occupancy.owner])
                entry.mass += occupancy.mass
                self.entries[null].mass -= occupancy.mass
                if occupancy.mass > entry.peak:
                    entry.arc, entry.peak = occupancy.arc, occupancy.mass

            winner: cython.int = null + (slot.word != 0)
            for index in range(null, cython.cast(cython.int, self.entries.size())):
                self.entry_of_word[self.entries[index].word] = 0
                if self.decode_mbr and self.entries[index].mass > self.entries[winner].mass + TIE:
                    winner, has_changed = index, True
            self.chosen.push_back(winner)
            if winner != null:
                self.hypothesis.push_back(self.entries[winner].arc)
        return has_changed


def _collect(decoder: _Decoder, slot_offsets: Ints) -> Consensus:
    entries = columns_at(
        cython.cast(cython.size_t, decoder.entries.data()), decoder.entries.size(), ENTRY
    )
    occupancies = columns_at(
        cython.cast(cython.size_t, decoder.occupancies.data()),
        decoder.occupancies.size(),
        OCCUPANCY,
    )
    return Consensus(
        slot_offsets,
        ints(np.append(np.flatnonzero(entries["word"] == 0), len(entries["word"]))),
        columns_at(cython.cast(cython.size_t, decoder.chosen.data()), decoder.chosen.size(), INDEX)[
            "entry"
        ],
        entries["word"],
        entries["mass"].clip(0, 1),
        entries["arc"],
        occupancies["arc"],
        occupancies["entry"],
        occupancies["mass"],
    )
