"""Features that need the lattice's own costs."""

import numpy as np

from kaldi_cnerr.core.columns import group_means, shifted
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.family import Family
from kaldi_cnerr.features.table import Table, logit, slot_sums
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of
from kaldi_cnerr.lattice.networks import RESCALINGS


class LatticeFeatures(Family):
    name = "lattice"
    templates = (
        *templates_of(name, "posterior_half", WITH_NEIGHBOURS, scale=3),
        *templates_of(name, "depth", WITH_NEIGHBOURS),
        *templates_of(name, "posterior_acoustic posterior_graph stray_after", scale=2),
        *templates_of(name, "posterior_fifth posterior_by_neighbours"),
        *templates_of(name, "graph_cost acoustic_rate acoustic_excess"),
    )

    def extract(self, networks: ConfusionNetworks) -> Table:
        evidence, entries, words = networks.evidence, networks.word_entries, networks.word_offsets
        if not evidence:
            return {}
        table: Table = {f"posterior_{name}": logit(evidence[name][entries]) for name in RESCALINGS}
        table["depth"] = np.log1p(slot_sums(networks, evidence["arcs"]))
        table["graph_cost"] = evidence["graph_cost"][entries]
        gap_after = networks.entry_offsets[networks.word_slots + 1]
        table["stray_after"] = logit(1 - evidence["fifth"][gap_after])
        half = evidence["half"][entries]
        neighbours = logit(np.minimum(shifted(half, words, -1, 1), shifted(half, words, 1, 1)))
        table["posterior_by_neighbours"] = table["posterior_half"] * neighbours
        if networks.times_are_exact:
            duration = np.maximum(networks.end[entries] - networks.start[entries], 0.01)
            rate = evidence["acoustic_cost"][entries] / duration
            table["acoustic_rate"] = rate
            table["acoustic_excess"] = rate - group_means(rate, words)[networks.word_utterances]
        return table
