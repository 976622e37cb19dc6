# cython: boundscheck=False
"""Put lattices in topological order, drop what lies on no path, and time their arcs."""

from dataclasses import replace
from typing import Any

import cython
import numpy as np
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Ints, sizes_of
from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.lattice.arrays import Lattices

IntView: Any = cython.typedef(cython.int[::1])
IntRows: Any = cython.typedef(cython.int[:, ::1])
FloatRows: Any = cython.typedef(cython.double[:, ::1])
# Until they are sorted, the columns may be fields of a kernel's structs.
IntField: Any = cython.typedef(cython.int[:])
FloatField: Any = cython.typedef(cython.double[:])

MAX_FRAMES = cython.declare(cython.int, 50_000_000)
NONE = cython.declare(cython.const[cython.int], -1)

State: Any = cython.struct(
    last_arrival=cython.int,  # the head of a list that `earlier_arrival` continues
    departures=cython.int,
    reaches_final=cython.bint,
    number=cython.int,
    frame=cython.int,
)


def sort_lattices(lattices: Lattices) -> Lattices:
    """Return the batch sorted, as `Lattices` defines it. A lattice with no path has no arcs."""
    lattices, finals = _with_dense_states(lattices)
    sorter = _Sorter(lattices)
    offsets = sorter.sort(lattices, finals)
    arcs, source, target, word, frames, detail, begin = np.asarray(sorter.ints)[:, : sorter.count]
    graph, acoustic = np.asarray(sorter.costs)[:, : sorter.count]
    return Lattices(
        lattices.keys,
        np.zeros_like(lattices.initial),
        offsets,
        source,
        target,
        word,
        graph,
        acoustic,
        frames,
        detail,
        begin,
        None if lattices.beams is None else lattices.beams[arcs],
    )


def _with_dense_states(lattices: Lattices) -> tuple[Lattices, Ints]:
    """Renumber states where a file's numbers are far beyond its size, so they can index arrays.

    Also return a number for each lattice's final state, which comes after all the others.
    """
    finals = _highest_states(lattices) + 1
    sparse = np.flatnonzero(finals > 4 * sizes_of(lattices.offsets) + 64)
    if not len(sparse):
        return lattices, finals
    source, target = lattices.source.copy(), lattices.target.copy()
    initial = lattices.initial.copy()
    for index in sparse:
        arcs = slice(lattices.offsets[index], lattices.offsets[index + 1])
        states = np.unique(np.r_[NONE, source[arcs], target[arcs], initial[index]])
        for column in source[arcs], target[arcs], initial[index : index + 1]:
            column[:] = np.searchsorted(states, column) - 1
        finals[index] = len(states) - 1
    return replace(lattices, source=source, target=target, initial=initial), finals


def _highest_states(lattices: Lattices) -> Ints:
    offsets: IntView = lattices.offsets
    source: IntField = lattices.source
    target: IntField = lattices.target
    highest: IntView = lattices.initial.copy()
    with cython.nogil:
        for index in range(highest.shape[0]):
            state = highest[index]
            for arc in range(offsets[index], offsets[index + 1]):
                state = max(state, max(source[arc], target[arc]))
            highest[index] = state
    return np.asarray(highest)


@cython.final
@cython.cclass
class _Sorter:
    source: IntField
    target: IntField
    word: IntField
    frames: IntField
    detail: IntField
    graph: FloatField
    acoustic: FloatField
    earlier_arrival: IntView
    ints: IntRows  # the sorted columns, as `sort_lattices` names them
    costs: FloatRows
    count: cython.int
    states: vector[State]
    backwards: vector[cython.int]

    def __init__(self, lattices: Lattices) -> None:
        self.source, self.target, self.word = lattices.source, lattices.target, lattices.word
        self.frames, self.detail = lattices.frames, lattices.detail
        self.graph, self.acoustic = lattices.graph, lattices.acoustic
        arcs = len(lattices.source)
        self.earlier_arrival = np.empty(arcs, np.int32)
        self.ints, self.costs = np.empty((7, arcs), np.int32), np.empty((2, arcs))

    def sort(self, lattices: Lattices, finals: IntView) -> Ints:
        offsets: IntView = lattices.offsets
        initial: IntView = lattices.initial
        sorted_offsets: IntView = np.zeros_like(lattices.offsets)
        index: cython.int = 0
        try:
            with cython.nogil:
                for index in range(initial.shape[0]):
                    self.order_states(offsets[index], offsets[index + 1], finals[index])
                    self.number_states(initial[index])
                    self.carry(sorted_offsets[index])
                    sorted_offsets[index + 1] = self.count
        except FormatError as fault:
            raise FormatError(fault.cause, f"utterance {lattices.keys[index]}") from None
        return np.asarray(sorted_offsets)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def order_states(self, first: cython.int, last: cython.int, final: cython.int) -> cython.int:
        """List the states from the final one backwards (Kahn's algorithm)."""
        self.states.assign(final + 1, State(NONE, 0, False, NONE, 0))
        self.states[final].reaches_final = True
        for arc in range(first, last):
            state = self.target[arc] if self.target[arc] >= 0 else final
            self.earlier_arrival[arc] = self.states[state].last_arrival
            self.states[state].last_arrival = arc
            self.states[self.source[arc]].departures += 1

        # Each state is written down, and counted only if it is ready: that needs no branch.
        self.backwards.resize(final + 2)
        listed: cython.int = 0
        for state in range(final + 1):
            self.backwards[listed] = state
            listed += self.states[state].departures == 0
        done: cython.int = 0
        while done < listed:
            after = cython.address(self.states[self.backwards[done]])
            done += 1
            arc = after.last_arrival
            while arc != NONE:
                before = cython.address(self.states[self.source[arc]])
                before.reaches_final |= after.reaches_final
                before.departures -= 1
                self.backwards[listed] = self.source[arc]
                listed += before.departures == 0
                arc = self.earlier_arrival[arc]
        if done <= final:
            with cython.gil:
                raise FormatError("the lattice has a cycle")
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def number_states(self, initial: cython.int) -> cython.int:
        """Number and time the states that lie on a path, and list the arcs into each."""
        numbered: cython.int = 1
        count = self.count
        self.states[initial].number = 0
        position: cython.int
        for position in range(cython.cast(cython.int, self.states.size()) - 1, -1, -1):
            state = cython.address(self.states[self.backwards[position]])
            arc = state.last_arrival if state.reaches_final else NONE
            while arc != NONE:
                before = cython.address(self.states[self.source[arc]])
                if before.number != NONE:
                    if self.frames[arc] > MAX_FRAMES - before.frame:
                        with cython.gil:
                            raise FormatError(f"the lattice is over {MAX_FRAMES:,} frames long")
                    state.number = numbered
                    state.frame = max(state.frame, before.frame + self.frames[arc])
                    self.ints[0, count], self.ints[2, count] = arc, numbered
                    count += 1
                arc = self.earlier_arrival[arc]
            numbered += state.number == numbered
        self.count = count
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def carry(self, first: cython.int) -> cython.void:
        """Fill in the other columns of the arcs that were just listed."""
        for new in range(first, self.count):
            arc = self.ints[0, new]
            before = cython.address(self.states[self.source[arc]])
            self.ints[1, new], self.ints[6, new] = before.number, before.frame
            self.ints[3, new], self.ints[4, new] = self.word[arc], self.frames[arc]
            self.ints[5, new] = self.detail[arc]
            self.costs[0, new], self.costs[1, new] = self.graph[arc], self.acoustic[arc]
