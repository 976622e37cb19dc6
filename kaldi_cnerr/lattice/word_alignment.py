# cython: boundscheck=False
"""Rebuild lattices so that each arc is one word, or one silence, with its own frames.

A decoder's word labels run ahead of their phones or lag behind. So we walk the lattice with a
backlog of the phones and labels seen but not yet paired, and cut an arc off whenever the backlog
opens with a whole word. A state of the new lattice is an old state and what is left of the backlog.
"""

from dataclasses import replace
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.pair import pair
from cython.cimports.libcpp.queue import priority_queue
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Flags, Ints
from kaldi_cnerr.core.records import record
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.lexicon import Lexicon, Place
from kaldi_cnerr.lattice.memory import structs_at
from kaldi_cnerr.lattice.phones import PhoneStarts

IntView: Any = cython.typedef(cython.int[::1])
IntRows: Any = cython.typedef(cython.int[:, ::1])
FloatView: Any = cython.typedef(cython.double[::1])
FlagView: Any = cython.typedef(cython.uchar[::1])
Bits: Any = cython.typedef(cython.ulonglong)
BitsView: Any = cython.typedef(cython.ulonglong[::1])

ALL_BEAMS = cython.declare(Bits, 2**64 - 1)
NONE = cython.declare(cython.const[cython.int], -1)
NONWORD = cython.declare(cython.int, Place.NONWORD)
BEGIN = cython.declare(cython.int, Place.BEGIN)
INTERNAL = cython.declare(cython.int, Place.INTERNAL)
END = cython.declare(cython.int, Place.END)
SINGLETON = cython.declare(cython.int, Place.SINGLETON)
MIXER = cython.declare(Bits, 0x9E3779B97F4A7C15)
# Real lattices take under a tenth of this. It stops labels that never meet their phones.
WORK_PER_ARC = cython.declare(cython.const[cython.longlong], 3000)
MAX_WORK = cython.declare(cython.const[cython.longlong], 200_000_000)

Phone: Any = cython.struct(phone=cython.int, frame=cython.int)
PhonePointer: Any = cython.typedef(cython.pointer[Phone])
# Phones are copied this many at a time, so that many spare ones follow the last of each array.
CHUNK = cython.declare(cython.const[cython.int], 8)
# A place in the old lattice, with the backlog and the costs gathered since the last cut.
Walk: Any = cython.struct(
    state=cython.int,
    first_phone=cython.int,
    phones=cython.int,
    first_word=cython.int,
    words=cython.int,
    graph=cython.double,
    acoustic=cython.double,
    beams=Bits,
)
WalkPointer: Any = cython.typedef(cython.pointer[Walk])
# A state of the new lattice. Nodes are found by a hash table, whose buckets `sibling` chains.
Node: Any = cython.struct(
    code=Bits,
    sibling=cython.int,
    last_arrival=cython.int,
    state=cython.int,
    first_phone=cython.int,
    phones=cython.int,
    first_word=cython.int,
    words=cython.int,
)
OldState: Any = cython.struct(frame=cython.int, is_end=cython.bint, first_departure=cython.int)
Span: Any = cython.struct(
    source=cython.int,
    target=cython.int,
    word=cython.int,
    frames=cython.int,
    first_phone=cython.int,
    phones=cython.int,
    graph=cython.double,
    acoustic=cython.double,
    beams=Bits,
)
PHONE = np.dtype([("phone", np.int32), ("frame", np.int32)])
SPAN = np.dtype(
    [(name, np.int32) for name in ("source", "target", "word", "frames", "first_phone", "phones")]
    + [("graph", np.float64), ("acoustic", np.float64), ("beams", np.uint64)]
)


@record
class WordSpans:
    lattices: Lattices
    """An arc's `detail` indexes the next two columns."""
    first_phone: Ints
    phone_count: Ints
    phone: Ints
    phone_frame: Ints
    is_aligned: Flags
    """Per lattice. One that could not be aligned keeps its arcs as they were."""
    is_consistent: Flags
    """Per lattice: whether its transition-ids make up phones, whatever its words."""


def cut_into_words(
    lattices: Lattices, starts: PhoneStarts, lexicon: Lexicon, acoustic_scale: float
) -> WordSpans:
    """Align sorted lattices. Of several timings of one word between two states, the best stays."""
    cutter = _Cutter(lattices, starts, lexicon, acoustic_scale)
    offsets: IntView = lattices.offsets
    new_offsets: IntView = np.zeros_like(lattices.offsets)
    is_aligned: FlagView = starts.is_consistent.astype(np.uint8)
    with cython.nogil:
        cutter.pool.resize(4 * cutter.starts.shape[0])
        for index in range(is_aligned.shape[0]):
            if is_aligned[index] and offsets[index] < offsets[index + 1]:
                is_aligned[index] = cutter.align(offsets[index], offsets[index + 1])
            if not is_aligned[index]:
                cutter.copy(offsets[index], offsets[index + 1], new_offsets[index])
            new_offsets[index + 1] = cutter.spans.size()

    address = cython.cast(cython.size_t, cutter.spans.data())
    spans = structs_at(address, cutter.spans.size(), SPAN, cutter)
    pool = structs_at(cython.cast(cython.size_t, cutter.pool.data()), cutter.pooled, PHONE, cutter)
    aligned = replace(
        lattices,
        offsets=np.asarray(new_offsets),
        beams=None if lattices.beams is None else spans["beams"],
        detail=np.arange(len(spans), dtype=np.int32),
        source=spans["source"],
        target=spans["target"],
        word=spans["word"],
        frames=spans["frames"],
        graph=spans["graph"],
        acoustic=spans["acoustic"],
    )
    return WordSpans(
        aligned,
        spans["first_phone"],
        spans["phones"],
        pool["phone"],
        pool["frame"],
        np.asarray(is_aligned).view(bool),
        starts.is_consistent,
    )


@cython.final
@cython.cclass
class _Cutter:
    source: IntView
    target: IntView
    word: IntView
    begin: IntView
    frames: IntView
    graph: FloatView
    acoustic: FloatView
    beams: BitsView
    next_departure: IntView
    start_offsets: IntView
    starts: IntRows
    follows_splice: FlagView
    places: IntView
    word_offsets: IntView
    first_phone: IntView
    length: IntView
    lexicon_phones: IntView
    is_silence: FlagView
    begins_word: FlagView
    edge_mask: BitsView  # per phone: hides its frame from the hash, unless a word may start there
    acoustic_scale: cython.double

    spans: vector[Span]
    pool: vector[Phone]
    pooled: cython.int  # how much of the pool is in use
    labels: vector[cython.int]
    states: vector[OldState]
    nodes: vector[Node]
    buckets: vector[cython.int]
    walks: vector[Walk]
    frontier: priority_queue[pair[Bits, cython.int]]
    node: cython.int
    final: cython.int
    work_left: cython.longlong
    is_broken: cython.bint
    has_forked: cython.bint

    def __init__(
        self, lattices: Lattices, starts: PhoneStarts, lexicon: Lexicon, acoustic_scale: float
    ) -> None:
        self.source, self.target, self.word = lattices.source, lattices.target, lattices.word
        self.begin, self.frames = lattices.begin, lattices.frames
        self.graph, self.acoustic = lattices.graph, lattices.acoustic
        self.beams = np.zeros(0, np.uint64) if lattices.beams is None else lattices.beams
        self.next_departure = np.empty_like(lattices.source)
        self.start_offsets = starts.offsets
        self.starts = np.concatenate((starts.rows, np.zeros((CHUNK, 2), np.int32)))
        self.follows_splice = starts.follows_splice.view(np.uint8)
        self.places, self.word_offsets = lexicon.places, lexicon.word_offsets
        self.first_phone, self.length = lexicon.first_phone, lexicon.length
        self.lexicon_phones = lexicon.phones
        self.is_silence = lexicon.is_silence.view(np.uint8)
        self.begins_word = lexicon.begins_word.view(np.uint8)
        is_edge = lexicon.begins_word | lexicon.is_silence
        self.edge_mask = np.where(is_edge, np.uint64(2**64 - 1), np.uint64(2**32 - 1))
        self.acoustic_scale = acoustic_scale
        self.spans.reserve(3 * len(lattices.source))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def copy(self, first: cython.int, last: cython.int, spans_before: cython.int) -> cython.int:
        self.spans.resize(spans_before)
        span = cython.declare(Span)
        for arc in range(first, last):
            span.source, span.target, span.word = self.source[arc], self.target[arc], self.word[arc]
            span.frames, span.first_phone, span.phones = self.frames[arc], 0, 0
            span.graph, span.acoustic = self.graph[arc], self.acoustic[arc]
            span.beams = self.beams[arc] if self.beams.shape[0] else ALL_BEAMS
            self.spans.push_back(span)
        if first < last:
            self.spans.push_back(Span(self.target[last - 1], NONE, 0, 0, 0, 0, 0, 0, ALL_BEAMS))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def align(self, first: cython.int, last: cython.int) -> cython.bint:
        self.final = self.target[last - 1]
        self.states.assign(self.final + 1, OldState(0, False, NONE))
        self.states[self.final].is_end = True
        for arc in range(first, last):
            self.next_departure[arc] = self.states[self.source[arc]].first_departure
            self.states[self.source[arc]].first_departure = arc
            self.states[self.source[arc]].is_end |= self.follows_splice[arc]
            after = cython.address(self.states[self.target[arc]])
            after.frame = max(after.frame, self.begin[arc] + self.frames[arc])
        size: cython.longlong = last - first + self.states[self.final].frame
        self.work_left = min(size * WORK_PER_ARC, MAX_WORK)
        self.is_broken = self.has_forked = False
        self.labels.clear()
        self.nodes.clear()
        buckets: cython.size_t = 64
        while buckets < 2 * cython.cast(cython.size_t, last - first):
            buckets *= 2
        self.buckets.assign(buckets, NONE)
        pooled = self.pooled

        walk: Walk = Walk(0, 0, 0, 0, 0, 0, 0, ALL_BEAMS)
        self.node_for(cython.address(walk))
        self.node = 0
        has_ended: cython.bint = False
        while self.node < cython.cast(cython.int, self.nodes.size()) and not self.is_broken:
            node = cython.address(self.nodes[self.node])
            walk.state, walk.first_phone, walk.phones = node.state, node.first_phone, node.phones
            walk.first_word, walk.words = node.first_word, node.words
            if walk.state == self.final and walk.phones == 0 and walk.words == 0:
                self.spans.push_back(Span(self.node, NONE, 0, 0, 0, 0, 0, 0, ALL_BEAMS))
                has_ended = True
            else:
                self.explore(cython.address(walk))
            self.node += 1
        if self.is_broken:
            self.pooled = pooled
        return has_ended and not self.is_broken

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def explore(self, start: WalkPointer) -> cython.int:
        """Make the current node's arcs: go on from it, in state order, until each walk is cut."""
        self.walks.clear()
        if not self.try_to_cut(start):
            self.depart(start)
        while not self.frontier.empty():
            key, walk = self.frontier.top().first, self.walks[self.frontier.top().second]
            self.frontier.pop()
            # Walks meet only in lattices that were not determinized.
            while not self.frontier.empty() and self.frontier.top().first == key:
                twin = self.walks[self.frontier.top().second]
                self.frontier.pop()
                if self.cost(twin.graph, twin.acoustic) < self.cost(walk.graph, walk.acoustic):
                    walk, twin = twin, walk
                walk.beams |= twin.beams
            self.depart(cython.address(walk))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def depart(self, start: WalkPointer) -> cython.int:
        """Take each arc from here. Walks that are not cut wait in the frontier."""
        walk = cython.declare(Walk)
        arc = self.states[start.state].first_departure
        while arc != NONE and not self.is_broken:
            self.follow(start, arc, cython.address(walk))
            if not self.try_to_cut(cython.address(walk)):
                backlog = self.hash_backlog(cython.address(walk))
                key: Bits = cython.cast(Bits, walk.state) << 36 | backlog >> 28
                self.frontier.push(pair[Bits, cython.int](~key, self.walks.size()))
                self.walks.push_back(walk)
            arc = self.next_departure[arc]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def try_to_cut(self, walk: WalkPointer) -> cython.bint:
        """Return whether the walk is over."""
        self.work_left -= 8 + walk.phones + walk.words
        self.is_broken |= self.work_left < 0
        at_end = self.states[walk.state].is_end
        if walk.phones == 0 and at_end and (walk.words or walk.state == self.final):
            # A decoder that stops in mid-sentence can leave one label with no frames.
            if walk.words > (not self.has_forked):
                self.dead_end()
            else:
                self.cut(walk, 0, walk.words == 1)
            return True
        if walk.phones == 0:
            return False
        if self.places.shape[0]:
            return self.cut_by_places(walk, at_end)
        return self.cut_by_lexicon(walk, at_end)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def cut_by_places(self, walk: WalkPointer, at_end: cython.bint) -> cython.bint:
        """Cut if word boundaries allow it. Return whether the walk is over."""
        phones = cython.address(self.pool[walk.first_phone])
        place = self.places[phones[0].phone]
        is_word: cython.bint = place != NONWORD
        length: cython.int = 1
        if place == BEGIN:
            while length < walk.phones and self.places[phones[length].phone] == INTERNAL:
                length += 1
            if length < walk.phones:
                self.is_broken |= self.places[phones[length].phone] != END
                length += 1
        elif place != NONWORD and place != SINGLETON:
            self.is_broken = True
        # The last phone of the backlog may not be over yet.
        if not at_end and (length == walk.phones or (is_word and walk.words == 0)):
            return self.is_broken
        if is_word and walk.words == 0:
            self.is_broken |= length < walk.phones
        self.cut(walk, length, is_word and walk.words > 0)
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def cut_by_lexicon(self, walk: WalkPointer, at_end: cython.bint) -> cython.bint:
        """Cut in each way that the lexicon allows. Wrong ways come to a dead end later."""
        phone = self.pool[walk.first_phone].phone
        may_be_silence: cython.bint = self.is_silence[phone]
        if not at_end and walk.phones == 1:
            return False
        if may_be_silence and not self.begins_word[phone]:
            self.cut(walk, 1, False)
            return True
        if not at_end and walk.words == 0:
            return False
        word = self.labels[walk.first_word] if walk.words else 0
        first, last = self.word_offsets[word], self.word_offsets[word + 1] if word else 0
        is_cut_short: cython.bint = False
        for variant in range(first, last):
            if self.length[variant] + (not at_end) > walk.phones and self.agrees(walk, variant):
                if not at_end:
                    return False
                is_cut_short = True
        cuts: cython.int = 0
        for variant in range(first, last):
            if self.length[variant] <= walk.phones and self.agrees(walk, variant):
                self.cut(walk, self.length[variant], True)
                cuts += 1
                # A word that sounds like silence takes it, or its path would count twice.
                may_be_silence &= self.length[variant] > 1
        if may_be_silence:
            self.cut(walk, 1, False)
            cuts += 1
        self.has_forked |= cuts > 1
        if cuts == 0 and (is_cut_short or (walk.words == 0 and not self.has_forked)):
            self.cut(walk, walk.phones, is_cut_short)
        elif cuts == 0:
            self.dead_end()
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def dead_end(self) -> cython.int:
        self.is_broken |= not self.has_forked
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def agrees(self, walk: WalkPointer, variant: cython.int) -> cython.bint:
        """Whether the backlog and a pronunciation are the same as far as both go."""
        for position in range(min(walk.phones, self.length[variant])):
            expected = self.lexicon_phones[self.first_phone[variant] + position]
            if self.pool[walk.first_phone + position].phone != expected:
                return False
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def follow(self, start: WalkPointer, arc: cython.int, walk: WalkPointer) -> cython.int:
        """Go one arc further. Backlogs are shared, so one that grows moves to the end."""
        walk.first_phone, walk.phones = start.first_phone, start.phones
        walk.first_word, walk.words = start.first_word, start.words
        more = self.start_offsets[arc + 1] - self.start_offsets[arc]
        if more:
            needed: cython.size_t = self.pooled + walk.phones + more + CHUNK
            if needed > self.pool.size():
                self.pool.resize(2 * needed)
            if walk.first_phone + walk.phones != self.pooled:
                walk.first_phone = self.pooled
                self.add_phones(cython.address(self.pool[start.first_phone]), start.phones)
            first = cython.address(self.starts[self.start_offsets[arc], 0])
            self.add_phones(cython.cast(PhonePointer, first), more)
            walk.phones += more
        if self.word[arc]:
            size: cython.int = self.labels.size()
            if walk.first_word + walk.words != size:
                for index in range(walk.first_word, walk.first_word + walk.words):
                    self.labels.push_back(self.labels[index])
                walk.first_word = size
            self.labels.push_back(self.word[arc])
            walk.words += 1
        walk.state = self.target[arc]
        walk.graph = start.graph + self.graph[arc]
        walk.acoustic = start.acoustic + self.acoustic[arc]
        walk.beams = start.beams & self.beams[arc] if self.beams.shape[0] else ALL_BEAMS
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    @cython.inline
    def add_phones(self, phones: PhonePointer, count: cython.int) -> cython.void:
        """Whole chunks are copied, as a loop of varying length would be mispredicted."""
        chunk = cython.declare(Phone[8])  # CHUNK, which Cython cannot take here
        done: cython.int = 0
        while True:
            memcpy(chunk, phones + done, CHUNK * cython.sizeof(Phone))
            memcpy(self.pool.data() + self.pooled + done, chunk, CHUNK * cython.sizeof(Phone))
            done += CHUNK
            if done >= count:
                break
        self.pooled += count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def cut(self, walk: WalkPointer, length: cython.int, has_label: cython.bint) -> cython.int:
        """Make an arc of the backlog's first phones, and of its first label if it has one."""
        rest = cython.declare(Walk)
        rest.state = walk.state
        rest.first_phone, rest.phones = walk.first_phone + length, walk.phones - length
        rest.first_word, rest.words = walk.first_word + has_label, walk.words - has_label
        target = self.node_for(cython.address(rest))
        word = self.labels[walk.first_word] if has_label else 0

        last_arrival = self.nodes[target].last_arrival
        span = cython.address(self.spans[max(last_arrival, 0)])
        if last_arrival != NONE and span.source == self.node and span.word == word:
            span.beams |= walk.beams
            if self.cost(walk.graph, walk.acoustic) >= self.cost(span.graph, span.acoustic):
                return 0
        else:
            self.nodes[target].last_arrival = self.spans.size()
            self.spans.emplace_back()
            span = cython.address(self.spans.back())
            span.source, span.target, span.word, span.beams = self.node, target, word, walk.beams
        span.frames = self.backlog_frame(cython.address(rest)) - self.backlog_frame(walk)
        span.first_phone, span.phones = walk.first_phone, length
        span.graph, span.acoustic = walk.graph, walk.acoustic
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def node_for(self, walk: WalkPointer) -> cython.int:
        code = self.hash_backlog(walk)
        bucket = cython.address(self.buckets[code & (self.buckets.size() - 1)])
        index: cython.int = bucket[0]
        while index != NONE:
            if self.nodes[index].code == code:
                return index
            index = self.nodes[index].sibling
            self.work_left -= 1
        self.nodes.emplace_back()
        node = cython.address(self.nodes.back())
        node.code, node.sibling, node.last_arrival = code, bucket[0], NONE
        node.state, node.first_phone, node.phones = walk.state, walk.first_phone, walk.phones
        node.first_word, node.words = walk.first_word, walk.words
        bucket[0] = self.nodes.size() - 1
        return bucket[0]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    @cython.inline
    def hash_backlog(self, walk: WalkPointer) -> Bits:
        """With its state. Backlogs that differ only in the timing inside a word are the same."""
        code: Bits = (walk.state + 1) * MIXER
        for index in range(walk.first_phone, walk.first_phone + walk.phones):
            phone = self.pool[index].phone
            timed: Bits = cython.cast(Bits, self.pool[index].frame) << 32 | phone
            code = (code ^ code >> 29 ^ timed & self.edge_mask[phone]) * MIXER
        for index in range(walk.first_word, walk.first_word + walk.words):
            code = (code ^ code >> 29 ^ ~cython.cast(Bits, self.labels[index])) * MIXER
        return code ^ code >> 32

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    @cython.inline
    def backlog_frame(self, walk: WalkPointer) -> cython.int:
        return self.pool[walk.first_phone].frame if walk.phones else self.states[walk.state].frame

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cost(self, graph: cython.double, acoustic: cython.double) -> cython.double:
        return graph + self.acoustic_scale * acoustic
