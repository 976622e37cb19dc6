"""Features that need the lattice's own costs."""

import numpy as np

from kaldi_cnerr.columns import group_means, reduce_groups
from kaldi_cnerr.features.table import Aids, Table, logit
from kaldi_cnerr.lattice.networks import RESCALINGS
from kaldi_cnerr.network import Networks


def extract(networks: Networks, aids: Aids) -> Table:
    evidence, entries = networks.evidence, networks.word_entries
    if not evidence:
        return {}
    arcs = reduce_groups(np.add, evidence["arcs"], networks.entry_offsets)[networks.word_slots]
    table: Table = {f"posterior_{name}": logit(evidence[name][entries]) for name in RESCALINGS}
    table["depth"] = np.log1p(arcs)
    table["graph_cost"] = evidence["graph_cost"][entries]
    if networks.times_are_exact:
        duration = np.maximum(networks.end[entries] - networks.start[entries], 0.01)
        rate = evidence["acoustic_cost"][entries] / duration
        usual_rate = group_means(rate, networks.word_offsets)[networks.word_utterances]
        table |= {"acoustic_rate": rate, "acoustic_excess": rate - usual_rate}
    return table
