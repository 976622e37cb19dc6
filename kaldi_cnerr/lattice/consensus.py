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

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Column, Flags, Floats, Ints, ints
from kaldi_cnerr.core.records import record
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.memory import structs_at

IntView: Any = cython.typedef(cython.int[::1])
FloatView: Any = cython.typedef(cython.double[::1])
FlagView: Any = cython.typedef(cython.uchar[::1])

NONE = cython.declare(cython.const[cython.int], -1)
# A hair dearer than filling a null slot, so that an inserted word goes to one if it can be.
INSERTION = cython.declare(cython.const[cython.double], 1 + 1e-5)
# Closer than this is a tie, which a fixed rule breaks rather than rounding noise.
TIE = cython.declare(cython.const[cython.double], 1e-9)
MAX_ROUNDS = cython.declare(cython.const[cython.int], 100)

Slot: Any = cython.struct(word=cython.int, arc=cython.int, last_occupancy=cython.int)
# `owner` chains the occupancies of a slot, and becomes their entry when they are tallied.
Occupancy: Any = cython.struct(arc=cython.int, owner=cython.int, mass=cython.double)
Entry: Any = cython.struct(word=cython.int, arc=cython.int, mass=cython.double, peak=cython.double)
OCCUPANCY = np.dtype([("arc", np.int32), ("entry", np.int32), ("mass", np.float64)])
ENTRY = np.dtype([("word", np.int32), ("arc", np.int32), ("mass", float), ("peak", float)])


@record
class Consensus:
    """Slots and entries as in `ConfusionNetworks`, and the arcs that gave each its mass."""

    slot_offsets: Ints
    entry_offsets: Ints
    chosen: Ints
    word: Ints
    posterior: Floats
    main_arc: Ints
    """Per entry: the arc that gave it most. -1 for the null arc."""
    occupancies: Column
    """Of dtype `OCCUPANCY`: the mass that an arc gave an entry."""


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
            # Bands start at a word's slot, and the slots are taken in pairs: a word's, then a null.
            # Distances never rise along a row, so no earlier slot is better unless it matches.
            matched: cython.double = INFINITY
            shorter: cython.double = INFINITY
            for prefix in range(low, start, 2):
                if self.slots[prefix].word == word:
                    matched = shorter - 1
                shorter = before[min(prefix + 1, high)]
            for prefix in range(start, start + self.width, 2):
                if self.slots[prefix].word == word:
                    matched = shorter - 1
                same, longer = before[min(prefix, high)], before[min(prefix + 1, high)]
                filled: cython.double = min(matched, shorter)
                after[prefix] += share * min(filled, same + INSERTION)
                after[prefix + 1] += share * min(filled, min(same + 1, longer + INSERTION))
                shorter = longer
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
    @cython.inline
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
            # The word fills the prefix's last slot, or is inserted after it.
            best: cython.double = INFINITY
            if prefix > low:
                slot, origin = prefix, min(prefix - 1, high)
                best = before[origin] + ((prefix & 1) - (self.slots[prefix].word == word))
            if before[min(prefix, high)] + INSERTION < best - TIE:
                best, slot, origin = before[min(prefix, high)] + INSERTION, 0, min(prefix, high)
            # Or it fills an earlier word's slot. Distances only rise from here back.
            for earlier in range((prefix - 1) & ~1, low, -2):
                shorter = before[min(earlier - 1, high)]
                if shorter - 1 >= best - TIE:
                    break
                filled: cython.double = shorter - (self.slots[earlier].word == word)
                if filled < best - TIE:
                    best, slot, origin = filled, earlier, min(earlier - 1, high)
        self.row(self.mass.data(), state)[origin] += mass
        if slot:
            self.occupancies.emplace_back()
            occupancy = cython.address(self.occupancies.back())
            occupancy.arc, occupancy.owner = arc, self.slots[slot].last_occupancy
            occupancy.mass = mass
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
            self.add_entry(0, NONE, 1)
            if slot.word:
                self.entry_of_word[slot.word] = null + 1
                self.add_entry(slot.word, slot.arc, 0)
            index = slot.last_occupancy
            while index != NONE:
                occupancy = cython.address(self.occupancies[index])
                word, index = self.word[occupancy.arc], occupancy.owner
                if self.entry_of_word[word] == 0:
                    self.entry_of_word[word] = self.entries.size()
                    self.add_entry(word, occupancy.arc, 0)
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

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def add_entry(self, word: cython.int, arc: cython.int, mass: cython.double) -> cython.int:
        self.entries.emplace_back()
        entry = cython.address(self.entries.back())
        entry.word, entry.arc, entry.mass = word, arc, mass
        return 0


def _collect(decoder: _Decoder, slot_offsets: Ints) -> Consensus:
    address = cython.cast(cython.size_t, decoder.entries.data())
    entries = structs_at(address, decoder.entries.size(), ENTRY, decoder)
    address = cython.cast(cython.size_t, decoder.occupancies.data())
    occupancies = structs_at(address, decoder.occupancies.size(), OCCUPANCY, decoder)
    address = cython.cast(cython.size_t, decoder.chosen.data())
    chosen = structs_at(address, decoder.chosen.size(), np.dtype(np.int32), decoder)
    word = entries["word"].copy()
    return Consensus(
        slot_offsets,
        ints(np.append(np.flatnonzero(word == 0), len(word))),
        chosen.copy(),
        word,
        entries["mass"].clip(0, 1),
        entries["arc"].copy(),
        occupancies,
    )
