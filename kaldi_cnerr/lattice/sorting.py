# cython: boundscheck=False
"""Put lattices in topological order, drop what lies on no path, and time their arcs."""

from dataclasses import replace
from typing import Any

import cython
import numpy as np
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Ints, reduce_groups
from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.lattice.arrays import Lattices

IntView: Any = cython.typedef(cython.int[::1])
IntRows: Any = cython.typedef(cython.int[:, ::1])

MAX_FRAMES = cython.declare(cython.int, 50_000_000)
NONE = cython.declare(cython.int, -1)

State: Any = cython.struct(
    last_arrival=cython.int,  # the head of a list that `earlier_arrival` continues
    departures=cython.int,
    reaches_final=cython.bint,
    number=cython.int,
    frame=cython.int,
)


def sort_lattices(lattices: Lattices) -> Lattices:
    """Return the batch sorted, as `Lattices` defines it. A lattice with no path has no arcs."""
    lattices = _with_dense_states(lattices)
    sorter = _Sorter(lattices)
    offsets = sorter.sort(lattices)
    arcs, source, target, begin = np.asarray(sorter.sorted_arcs)[:, : offsets[len(offsets) - 1]]
    initial = np.zeros_like(lattices.initial)
    return lattices.take(
        arcs, initial=initial, offsets=offsets, source=source, target=target, begin=begin
    )


def _with_dense_states(lattices: Lattices) -> Lattices:
    """Renumber states where a file's numbers are far beyond its size, so they can index arrays."""
    highest = np.maximum(lattices.source, lattices.target)
    highest = np.maximum(reduce_groups(np.maximum, highest, lattices.offsets), lattices.initial)
    sparse = np.flatnonzero(highest > 4 * np.diff(lattices.offsets) + 64)
    if not len(sparse):
        return lattices
    source, target, initial = (
        lattices.source.copy(),
        lattices.target.copy(),
        lattices.initial.copy(),
    )
    for index in sparse:
        arcs = slice(lattices.offsets[index], lattices.offsets[index + 1])
        states = np.unique(np.r_[NONE, source[arcs], target[arcs], initial[index]])
        for column in source[arcs], target[arcs], initial[index : index + 1]:
            column[:] = np.searchsorted(states, column) - 1
    return replace(lattices, source=source, target=target, initial=initial)


@cython.final
@cython.cclass
class _Sorter:
    source: IntView
    target: IntView
    frames: IntView
    earlier_arrival: IntView
    sorted_arcs: IntRows
    count: cython.int
    states: vector[State]
    backwards: vector[cython.int]

    def __init__(self, lattices: Lattices) -> None:
        self.source, self.target, self.frames = lattices.source, lattices.target, lattices.frames
        self.earlier_arrival = np.empty_like(lattices.source)
        self.sorted_arcs = np.empty((4, len(lattices.source)), np.int32)

    def sort(self, lattices: Lattices) -> Ints:
        offsets: IntView = lattices.offsets
        initial: IntView = lattices.initial
        sorted_offsets: IntView = np.zeros_like(lattices.offsets)
        index: cython.int = 0
        try:
            with cython.nogil:
                for index in range(initial.shape[0]):
                    self.order_states(offsets[index], offsets[index + 1], initial[index])
                    self.emit_arcs(initial[index])
                    sorted_offsets[index + 1] = self.count
        except FormatError as fault:
            raise FormatError(fault.cause, f"utterance {lattices.keys[index]}") from None
        return np.asarray(sorted_offsets)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def order_states(self, first: cython.int, last: cython.int, initial: cython.int) -> cython.int:
        """List the states from the final one backwards (Kahn's algorithm)."""
        final: cython.int = initial + 1
        for arc in range(first, last):
            final = max(final, self.source[arc] + 1, self.target[arc] + 1)
        self.states.assign(final + 1, State(NONE, 0, False, NONE, 0))
        self.states[final].reaches_final = True
        for arc in range(first, last):
            state = self.target[arc] if self.target[arc] >= 0 else final
            self.earlier_arrival[arc] = self.states[state].last_arrival
            self.states[state].last_arrival = arc
            self.states[self.source[arc]].departures += 1

        self.backwards.clear()
        for state in range(final + 1):
            if self.states[state].departures == 0:
                self.backwards.push_back(state)
        done: cython.size_t = 0
        while done < self.backwards.size():
            state = self.backwards[done]
            done += 1
            arc = self.states[state].last_arrival
            while arc != NONE:
                before = cython.address(self.states[self.source[arc]])
                before.reaches_final |= self.states[state].reaches_final
                before.departures -= 1
                if before.departures == 0:
                    self.backwards.push_back(self.source[arc])
                arc = self.earlier_arrival[arc]
        if done < self.states.size():
            with cython.gil:
                raise FormatError("the lattice has a cycle")
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def emit_arcs(self, initial: cython.int) -> cython.int:
        numbered: cython.int = 1
        self.states[initial].number = 0
        position: cython.int
        for position in range(cython.cast(cython.int, self.backwards.size()) - 1, -1, -1):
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
                    self.sorted_arcs[0, self.count] = arc
                    self.sorted_arcs[1, self.count] = before.number
                    self.sorted_arcs[2, self.count] = numbered
                    self.sorted_arcs[3, self.count] = before.frame
                    self.count += 1
                arc = self.earlier_arrival[arc]
            numbered += state.number == numbered
        return 0
