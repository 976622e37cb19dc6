"""Turn word lattices into confusion networks, with the evidence that only a lattice has."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kaldi_cnerr.core.columns import Flags, Floats, ints
from kaldi_cnerr.core.decode_options import DecodeOptions
from kaldi_cnerr.core.networks import ConfusionNetworks, Pronunciations, Vocabulary
from kaldi_cnerr.core.records import record
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.consensus import Consensus, find_consensus
from kaldi_cnerr.lattice.entry_values import entry_means, reweighed, spoken_phones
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


@record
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
    scalings = [
        (acoustic / options.lmwt, graph, graph * options.wip)
        for acoustic, graph in [(1.0, 1.0), *(RESCALINGS.values() if with_evidence else ())]
    ]
    shares, posteriors = arc_probabilities(lattices, scalings)
    is_best, _ = best_paths(lattices, lattices.costs(*scalings[0]))
    if align:
        consensus = align(lattices, shares, is_best)
    else:
        bands = ints(np.where(source.is_aligned, BAND, ROUGH_BAND))
        consensus = find_consensus(lattices, shares, is_best, bands, options.decode_mbr)
    costs = [lattices.acoustic, lattices.graph] if with_evidence else []
    begin, end, *mean_costs = entry_means(consensus, [lattices.begin, lattices.end, *costs])
    networks = ConfusionNetworks(
        lattices.keys,
        source.vocabulary,
        lattices.lengths * source.frame_shift,
        consensus.slot_offsets,
        consensus.entry_offsets,
        consensus.chosen,
        consensus.word,
        consensus.posterior,
        begin * source.frame_shift,
        end * source.frame_shift,
        frame_shift=source.frame_shift if source.has_frames else None,
        options=options,
        transition_model=source.transition_model,
        times_are_exact=source.spans is not None or bool(source.is_aligned.all()),
    )
    if not with_evidence:
        return networks

    arcs = np.bincount(consensus.occupancies["entry"], minlength=len(consensus.word))
    evidence = {
        "acoustic_cost": mean_costs[0] / options.lmwt,
        "graph_cost": mean_costs[1],
        "arcs": arcs.astype(float),
        **dict(zip(RESCALINGS, reweighed(consensus, posteriors), strict=True)),
    }
    return replace(networks, evidence=evidence, pronunciations=_pronunciations(source, consensus))


def _pronunciations(source: WordLattices, consensus: Consensus) -> Pronunciations | None:
    if source.spans is None or source.phone_names is None:
        return None
    offsets, phones, frames = spoken_phones(source.lattices, source.spans, consensus.main_arc)
    return Pronunciations(source.phone_names, offsets, phones, frames * source.frame_shift)
