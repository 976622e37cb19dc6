"""Features of the confusion network itself."""

import numpy as np

from kaldi_cnerr.columns import Floats, group_means, reduce_groups, shifted
from kaldi_cnerr.features.table import Aids, Table, logit
from kaldi_cnerr.network import Networks

_SERIOUS_RIVAL = 1e-3


def extract(networks: Networks, aids: Aids) -> Table:
    slots, offsets, words = networks.word_slots, networks.entry_offsets, networks.word_offsets
    posterior = networks.posterior[networks.word_entries]
    null = networks.posterior[offsets[:-1]]
    rivals = reduce_groups(np.add, (networks.rival_posterior > _SERIOUS_RIVAL).astype(int), offsets)
    stray = np.where(networks.chosen == offsets[:-1], 1 - null, 0)
    inside = np.ones(len(slots))
    return {
        "posterior": logit(posterior),
        "runner_up": logit(networks.rival_posterior[networks.best_rivals]),
        "null": logit(null[slots]),
        "entropy": entropy(networks, networks.posterior),
        "rivals": np.log1p(rivals[slots]),
        "stray_before": logit(shifted(stray, networks.slot_offsets, -1)[slots]),
        "stray_after": logit(shifted(stray, networks.slot_offsets, 1)[slots]),
        "first": 1 - shifted(inside, words, -1),
        "last": 1 - shifted(inside, words, 1),
        "utterance_posterior": group_means(posterior, words)[networks.word_utterances],
    }


def entropy(networks: Networks, probabilities: Floats) -> Floats:
    """Of each word's slot."""
    terms = -probabilities * np.log(np.maximum(probabilities, 1e-30))
    return reduce_groups(np.add, terms, networks.entry_offsets)[networks.word_slots]
