# cython: boundscheck=True
"""Parse the body of a Kaldi lattice, binary or text, into columns."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import strtod
from cython.cimports.libc.string import memchr, memcpy
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Ints, ints
from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.memory import structs_at

IntView: Any = cython.typedef(cython.int[::1])
Size: Any = cython.typedef(cython.Py_ssize_t)

FINAL = cython.declare(cython.int, -1)
MAX_ID = cython.declare(cython.longlong, 2**31 - 3)
MAX_COUNT = cython.declare(cython.longlong, 50_000_000)
MAX_COST = cython.declare(cython.double, 1e12)
SPACE = cython.declare(cython.uchar, ord(" "))
NEWLINE = cython.declare(cython.uchar, ord("\n"))
ZERO = cython.declare(cython.uchar, ord("0"))

Arc: Any = cython.struct(
    source=cython.int,
    target=cython.int,
    word=cython.int,
    frames=cython.int,
    graph=cython.double,
    acoustic=cython.double,
    detail=cython.int,
)
ARC_FIELDS = {
    **dict.fromkeys(("source", "target", "word", "frames"), np.int32),
    **dict.fromkeys(("graph", "acoustic"), np.float64),
    "detail": np.int32,
}
ARC = np.dtype(list(ARC_FIELDS.items()), align=True)


class CutShort(Exception):
    """The bytes end inside a lattice."""


@cython.final
@cython.cclass
class ArcParser:
    """Gathers the lattices of one block of an archive. Every read is checked against its end."""

    block: bytes
    data: cython.p_const_uchar
    size: Size
    at = cython.declare(Size, visibility="readonly")  # the next byte to read
    arcs: vector[Arc]
    ids: IntView
    id_count: Size
    has_two_labels: cython.bint
    is_compact = cython.declare(list, visibility="readonly")  # of each lattice
    keys: list[str]
    initial: list[int]
    offsets: list[int]

    def __init__(self, block: bytes) -> None:
        self.block, self.data, self.size = block, block, len(block)
        self.ids = np.empty(len(block) // 2 + 1, np.int32)
        self.arcs.reserve(len(block) // 64)
        self.keys, self.initial, self.offsets, self.is_compact = [], [], [0], []

    def finish(self) -> tuple[Lattices, Ints]:
        """The lattices that were read whole, and their transition-ids."""
        address = cython.cast(cython.size_t, self.arcs.data())
        arcs = structs_at(address, self.offsets[len(self.keys)], ARC, self)
        lattices = Lattices(
            self.keys,
            ints(self.initial),
            ints(self.offsets),
            begin=np.zeros(len(arcs), np.int32),
            **{name: arcs[name] for name in ARC_FIELDS},
        )
        ids = np.asarray(self.ids)
        if not len(arcs):
            return lattices, ids[:0]
        last = cython.address(self.arcs[len(arcs) - 1])
        return lattices, ids[: last.detail + last.frames]

    def read_binary(
        self, key: str, at: Size, initial: int, states: int, compact: bool, double: bool
    ) -> None:
        """Read the states of an OpenFst vector FST, which follow its header."""
        if not 0 <= states <= MAX_COUNT or not -1 <= initial < max(states, 1):
            raise FormatError(f"the header gives {states:,} states and starts at {initial:,}")
        state_count: cython.int = states
        is_compact: cython.bint = compact
        is_double: cython.bint = double
        self.at = at
        with cython.nogil:
            for state in range(state_count):
                self.binary_state(state, state_count, is_compact, is_double)
        self.close(key, states if initial < 0 else initial, compact)

    def read_text(self, key: str, at: Size) -> None:
        """Read lines up to the empty one that ends a lattice. The first holds the start state."""
        self.at = at
        self.has_two_labels = False
        first = self.arcs.size()
        with cython.nogil:
            while self.count_fields():
                self.text_line()
        self.at = self.block.index(b"\n", self.at) + 1
        initial = self.arcs[first].source if self.arcs.size() > first else 0
        self.close(key, initial, not self.has_two_labels)

    def close(self, key: str, initial: int, is_compact: bool) -> None:
        self.keys.append(key)
        self.is_compact.append(is_compact)
        self.initial.append(initial)
        self.offsets.append(self.arcs.size())

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def add(self, arc: cython.pointer[Arc]) -> cython.int:
        """Keep an arc, whose transition-ids are the last ones read, unless it is impossible."""
        if arc.graph == INFINITY or arc.acoustic == INFINITY:
            self.id_count -= arc.frames
        elif -MAX_COST < arc.graph < MAX_COST and -MAX_COST < arc.acoustic < MAX_COST:
            self.arcs.emplace_back()  # Field by field, as a whole copy would wait for their stores.
            kept = cython.address(self.arcs.back())
            kept.source, kept.target, kept.word = arc.source, arc.target, arc.word
            kept.graph, kept.acoustic = arc.graph, arc.acoustic
            kept.frames, kept.detail = arc.frames, self.id_count - arc.frames
        else:
            with cython.gil:
                raise FormatError(f"state {arc.source} has the costs {arc.graph},{arc.acoustic}")
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def take(self, destination: cython.p_void, size: Size) -> cython.int:
        self.need(size)
        memcpy(destination, self.data + self.at, size)
        self.at += size
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def need(self, size: Size) -> cython.int:
        if size > self.size - self.at:
            with cython.gil:
                raise CutShort
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def binary_number(self, limit: cython.longlong, is_long: cython.bint) -> cython.int:
        short: cython.int = 0
        number: cython.longlong = 0
        if is_long:
            self.take(cython.address(number), 8)
        else:
            self.take(cython.address(short), 4)
            number = short
        if not 0 <= number <= limit:
            with cython.gil:
                raise FormatError(f"{number:,} stands where a number up to {limit:,} belongs")
        return number

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=True)
    @cython.inline
    def binary_cost(self, is_double: cython.bint) -> cython.double:
        single: cython.float = 0
        cost: cython.double = 0
        if is_double:
            self.take(cython.address(cost), 8)
            return cost
        self.take(cython.address(single), 4)
        return single

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def binary_state(
        self, state: cython.int, states: cython.int, is_compact: cython.bint, is_double: cython.bint
    ) -> cython.int:
        """A final weight, a count of arcs, then each arc's two labels, weight and target."""
        arc: Arc = Arc(state, FINAL, 0, 0, 0, 0, 0)
        self.binary_weight(cython.address(arc), is_compact, is_double)
        self.add(cython.address(arc))
        for _ in range(self.binary_number(MAX_COUNT, True)):
            input_label = self.binary_number(MAX_ID, False)
            arc.word = self.binary_number(MAX_ID, False)
            self.binary_weight(cython.address(arc), is_compact, is_double)
            if not is_compact and input_label:
                self.add_frame(cython.address(arc), input_label)
            arc.target = self.binary_number(states - 1, False)
            self.add(cython.address(arc))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def binary_weight(
        self, arc: cython.pointer[Arc], is_compact: cython.bint, is_double: cython.bint
    ) -> cython.int:
        arc.graph = self.binary_cost(is_double)
        arc.acoustic = self.binary_cost(is_double)
        arc.frames = self.binary_number(MAX_COUNT, False) if is_compact else 0
        # `ids` has room for every four bytes of the block, so one check covers both ends.
        self.take(cython.address(self.ids[self.id_count]), 4 * arc.frames)
        self.id_count += arc.frames
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def add_frame(self, arc: cython.pointer[Arc], transition_id: cython.int) -> cython.int:
        self.ids[self.id_count] = transition_id
        self.id_count += 1
        arc.frames += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def count_fields(self) -> cython.int:
        """Count the plain fields of the next line, and its weight as a half: twice that, in all.

        This also proves that the line ends inside the block, which the text readers rely on.
        """
        halves: cython.int = 0
        at = self.at
        is_inside: cython.bint = False
        while at < self.size and self.data[at] != NEWLINE and self.data[at] != ord(","):
            halves += 2 * (self.data[at] > SPACE and not is_inside)
            is_inside = self.data[at] > SPACE
            at += 1
        if at < self.size and self.data[at] != NEWLINE:
            halves = max(halves - 1, 1)
        if not memchr(self.data + at, NEWLINE, self.size - at):
            with cython.gil:
                raise CutShort
        return halves

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def text_line(self) -> cython.int:
        """`state [weight]`, or `source target [transition-id] word [weight]`."""
        halves = self.count_fields()
        numbers = halves // 2
        if numbers != 1 and numbers != 3 and numbers != 4:
            self.refuse_line()
        arc: Arc = Arc(self.text_number(), FINAL, 0, 0, 0, 0, 0)
        if numbers > 1:
            arc.target, arc.word = self.text_number(), 0
            self.has_two_labels |= numbers == 4
            input_label = self.text_number() if numbers == 4 else 0
            if input_label:
                self.add_frame(cython.address(arc), input_label)
            arc.word = self.text_number()
        if halves % 2:
            arc.graph = self.text_cost()
            if not self.skip(ord(",")):
                self.refuse_line()
            arc.acoustic = self.text_cost()
            if self.skip(ord(",")):
                while self.data[self.at] > SPACE:
                    self.add_frame(cython.address(arc), self.digits())
                    self.skip(ord("_"))
        self.skip_blanks()
        if not self.skip(NEWLINE):
            self.refuse_line()
        return self.add(cython.address(arc))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def text_number(self) -> cython.int:
        self.skip_blanks()
        number = self.digits()
        if self.data[self.at] > SPACE:
            self.refuse_line()
        return number

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def digits(self) -> cython.int:
        number: cython.longlong = 0
        at = self.at
        while ZERO <= self.data[at] <= ZERO + 9 and number <= MAX_ID:
            number = 10 * number + self.data[at] - ZERO
            at += 1
        if at == self.at or number > MAX_ID:
            self.refuse_line()
        self.at = at
        return number

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=True)
    def text_cost(self) -> cython.double:
        self.skip_blanks()
        start = cython.cast(cython.p_char, self.data + self.at)
        stop: cython.p_char = start
        cost = strtod(start, cython.address(stop)) if self.data[self.at] > SPACE else 0
        if stop == start:
            self.refuse_line()
        self.at += stop - start
        return cost

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def skip(self, byte: cython.uchar) -> cython.bint:
        is_there: cython.bint = self.data[self.at] == byte
        self.at += is_there
        return is_there

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    @cython.inline
    def skip_blanks(self) -> cython.int:
        while self.data[self.at] <= SPACE and self.data[self.at] != NEWLINE:
            self.at += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def refuse_line(self) -> cython.int:
        with cython.gil:
            start = self.block.rfind(b"\n", 0, self.at) + 1
            line = self.block[start : self.block.find(b"\n", self.at)][:60]
            raise FormatError(f"the line {line.decode(errors='replace')!r} is not a lattice arc")
