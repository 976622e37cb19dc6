"""N-best lists: sorted lattices of one path each, with offsets from lists to their paths."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Ints, ints, owners, reduce_groups, sizes_of
from kaldi_cnerr.core.networks import NULL
from kaldi_cnerr.lattice.arrays import FINAL, Lattices

_MAX_ACOUSTIC_SCALE = 10


def has_one_path(lattices: Lattices) -> Flags:
    """Per sorted lattice. Only then does each arc lead to a state of its own."""
    arcs = sizes_of(lattices.offsets)
    return (arcs > 0) & (reduce_groups(np.maximum, lattices.target, lattices.offsets) == arcs)


def unite(paths: Lattices, lists: Ints, keys: list[str]) -> Lattices:
    """A lattice for each list, whose paths share only their start. It is to be sorted again."""
    offsets = paths.offsets[lists]
    source = ints(np.arange(len(paths.word)) - offsets[owners(offsets)])
    target = source + 1
    source[paths.offsets[:-1]], target[paths.offsets[1:] - 1] = 0, FINAL
    initial = np.zeros(len(keys), np.int32)
    return replace(paths, keys=keys, initial=initial, offsets=offsets, source=source, target=target)


def is_in_order_of_cost(paths: Lattices, better: Column, worse: Column) -> bool:
    """Whether some one acoustic scale makes each of these paths no dearer than its partner."""

    def rises(costs: Column) -> Column:
        totals = reduce_groups(np.add, costs, paths.offsets)
        rounding = 0.01 + 1e-5 * np.abs(totals[better])
        return totals[worse] - totals[better] + rounding

    graph, acoustic = rises(paths.graph), rises(paths.acoustic)
    least = (-graph[acoustic > 0] / acoustic[acoustic > 0]).max(initial=0)
    most = (-graph[acoustic < 0] / acoustic[acoustic < 0]).min(initial=_MAX_ACOUSTIC_SCALE)
    return bool(least <= most and (graph[acoustic == 0] >= 0).all())


def compare_words(paths: Lattices, lists: Ints) -> tuple[float, bool]:
    """The share of word pairs that rivals have from their first path, and if no path repeats."""
    words = np.split(paths.word, paths.offsets[1:-1])
    shared, total, are_distinct = 0, 0, True
    for start, stop in pairwise(lists):
        said = [tuple(path[path != NULL].tolist()) for path in words[start:stop]]
        are_distinct &= len(set(said)) == len(said)
        # Pairs, since any two long utterances have many single words in common.
        first, *rivals = (set(pairwise((NULL, *path, NULL))) for path in said)
        shared += sum(len(first & rival) for rival in rivals)
        total += sum(max(len(first), len(rival)) for rival in rivals)
    return shared / max(total, 1), are_distinct
