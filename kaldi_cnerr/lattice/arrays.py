"""A batch of lattices as flat columns."""

from dataclasses import replace

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, Ints, kept_offsets, reduce_groups
from kaldi_cnerr.core.networks import NULL
from kaldi_cnerr.core.records import record

FINAL = -1
"""The target of an arc that stands for a final weight."""


@record
class Lattices:
    """Weighted acyclic word graphs, whose states are numbered lattice by lattice.

    Readers leave arcs in any order, and columns perhaps strided. In a *sorted* batch (see
    `sorting`) every arc lies on a path from state 0 to the one final state, which is the last; arcs
    lead from lower states to higher ones; and they stand in order of their targets. Kernels other
    than the sort rely on that.
    """

    keys: list[str]
    initial: Ints
    """Per lattice: its start state."""
    offsets: Ints
    """Lattice to arcs."""
    source: Ints
    target: Ints
    word: Ints
    graph: Floats
    acoustic: Floats
    frames: Ints
    """How long the arc lasts."""
    detail: Ints
    """Where the arc's transition-ids lie or, after word alignment, which word span it is."""
    begin: Ints
    """The frame at which the arc begins. Sorting fills it in."""
    beams: Column | None = None
    """In a sweep: a bit for each setting whose beam holds the arc."""

    @property
    def end(self) -> Ints:
        return self.begin + self.frames

    @property
    def lengths(self) -> Ints:
        """Each sorted lattice's number of frames."""
        return reduce_groups(np.maximum, self.end, self.offsets)

    def costs(self, acoustic_scale: float, graph_scale: float = 1, penalty: float = 0) -> Floats:
        costs = acoustic_scale * self.acoustic + graph_scale * self.graph
        return costs + penalty * (self.word != NULL) if penalty else costs

    def take(self, arcs: Column, **changed: Ints) -> "Lattices":
        """These arcs, with some columns replaced."""
        names = ("source", "target", "word", "graph", "acoustic", "frames", "detail", "begin")
        kept = {name: getattr(self, name).take(arcs) for name in names if name not in changed}
        beams = None if self.beams is None else self.beams.take(arcs)
        return replace(self, beams=beams, **kept, **changed)  # type: ignore[arg-type]

    def keep(self, wanted: Flags) -> "Lattices":
        """The wanted arcs of a sorted batch, to be sorted again."""
        arcs = np.flatnonzero(wanted)
        final = np.repeat(
            reduce_groups(np.maximum, self.target, self.offsets), np.diff(self.offsets)
        )
        target = np.where(self.target == final, FINAL, self.target)[arcs]
        return self.take(arcs, offsets=kept_offsets(self.offsets, arcs), target=target)
