"""Turn word lattices into confusion networks, with the evidence that only a lattice has."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kaldi_cnerr.core.columns import Flags, Floats, ints, offsets_of, reduce_groups, spans
from kaldi_cnerr.core.decode_options import DecodeOptions
from kaldi_cnerr.core.networks import ConfusionNetworks, Pronunciations, Vocabulary
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.consensus import Consensus, find_consensus, occupancy_sums
from kaldi_cnerr.lattice.paths import arc_probabilities, best_paths
from kaldi_cnerr.lattice.word_alignment import WordSpans

RESCALINGS = {
    "half": (0.5, 0.5),
    "fifth": (0.2, 0.2),
    "acoustic": (1.0, 0.2),
    "graph": (0.3, 1.0),
}
"""Other (acoustic, graph) scales at which to weigh the entries, relative to the decode's."""

BAND = 3
"""How many words a path may stray from the transcript at the same time."""
ROUGH_BAND = 12
"""The same, where labels are not in step with their frames."""

_TINY = 1e-300


@dataclass(frozen=True)
class WordLattices:
    """Sorted lattices whose arcs are words, as nearly as could be managed."""

    lattices: Lattices
    vocabulary: Vocabulary
    frame_shift: float
    is_aligned: Flags
    """Per lattice: whether its labels are in step with their frames."""
    has_frames: bool
    """Whether the frames are an acoustic model's, rather than a unit of time."""
    spans: WordSpans | None = None
    phone_names: list[str] | None = None
    transition_model: str | None = None


def build_networks(
    source: WordLattices,
    options: DecodeOptions,
    with_evidence: bool,
    align: Callable[[Lattices, Floats, Flags], Consensus] | None = None,
) -> ConfusionNetworks:
    """`align` takes the place of decoding. It is given the arcs' shares and the best paths."""
    lattices = source.lattices
    costs = lattices.costs(1 / options.lmwt, 1, options.wip)
    shares, posteriors = arc_probabilities(lattices, costs)
    is_best, _ = best_paths(lattices, costs)
    if align:
        consensus = align(lattices, shares, is_best)
    else:
        bands = ints(np.where(source.is_aligned, BAND, ROUGH_BAND))
        consensus = find_consensus(lattices, shares, is_best, bands, options.decode_mbr)
    mean = partial(entry_means, consensus)
    networks = ConfusionNetworks(
        lattices.keys,
        source.vocabulary,
        lattices.lengths * source.frame_shift,
        consensus.slot_offsets,
        consensus.entry_offsets,
        consensus.chosen,
        consensus.word,
        consensus.posterior,
        mean(lattices.begin * source.frame_shift),
        mean(lattices.end * source.frame_shift),
        frame_shift=source.frame_shift if source.has_frames else None,
        options=options,
        transition_model=source.transition_model,
        times_are_exact=source.spans is not None or bool(source.is_aligned.all()),
    )
    if not with_evidence:
        return networks

    evidence = {
        "acoustic_cost": mean(lattices.acoustic) / options.lmwt,
        "graph_cost": mean(lattices.graph),
        "arcs": np.bincount(consensus.occupancy_entry, minlength=len(consensus.word)).astype(float),
    }
    split = arc_splits(consensus, posteriors)
    for name, (acoustic, graph) in RESCALINGS.items():
        costs = lattices.costs(acoustic / options.lmwt, graph, graph * options.wip)
        evidence[name] = reweighed(consensus, split, arc_probabilities(lattices, costs)[1])
    return replace(networks, evidence=evidence, pronunciations=_pronunciations(source, consensus))


def entry_means(consensus: Consensus, values: Floats) -> Floats:
    """Per entry, the average over its arcs."""
    total = occupancy_sums(consensus, consensus.occupancy_mass, values)
    fallback = values[consensus.main_arc] if len(values) else total
    return np.divide(total, consensus.posterior, out=fallback, where=consensus.posterior > _TINY)


def arc_splits(consensus: Consensus, posteriors: Floats) -> Floats:
    """Per occupancy: its share of its arc's posterior."""
    return consensus.occupancy_mass / np.maximum(posteriors, _TINY)[consensus.occupancy_arc]


def reweighed(consensus: Consensus, split: Floats, posteriors: Floats) -> Floats:
    """An arc's slots hardly change with the scales, so a new posterior is split as the old was."""
    mass = occupancy_sums(consensus, split, posteriors)
    total = reduce_groups(np.add, mass, consensus.entry_offsets)
    mass[consensus.entry_offsets[:-1]] = np.maximum(1 - total, 0)
    return mass


def _pronunciations(source: WordLattices, consensus: Consensus) -> Pronunciations | None:
    if source.spans is None or source.phone_names is None:
        return None
    arcs = consensus.main_arc
    if not len(source.lattices.detail):
        return Pronunciations(source.phone_names, offsets_of(0 * arcs), ints([]), np.zeros(0))
    span = source.lattices.detail[arcs]
    counts = np.where(arcs < 0, 0, source.spans.phone_count[span])
    offsets = offsets_of(counts)
    phones = spans(source.spans.first_phone[span], counts)
    begins = source.spans.phone_frame[phones]
    ends = np.append(begins[1:], begins[:1])
    ends[offsets[1:][counts > 0] - 1] = source.lattices.end[arcs[counts > 0]]
    return Pronunciations(
        source.phone_names,
        offsets,
        source.spans.phone[phones],
        (ends - begins) * source.frame_shift,
    )
