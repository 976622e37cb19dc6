"""Features of the confusion network itself."""

import numpy as np

from kaldi_cnerr.core.columns import Floats, group_means, reduce_groups, shifted
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.family import Family
from kaldi_cnerr.features.table import Table, logit, slot_sums
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of

_SERIOUS_RIVAL = 1e-3


class SlotFeatures(Family):
    name = "slot"
    templates = (
        *templates_of(name, "posterior stray_after", scale=3),
        *templates_of(name, "null rivals", WITH_NEIGHBOURS),
        *templates_of(name, "runner_up entropy stray_before first last utterance_posterior"),
    )

    def extract(self, networks: ConfusionNetworks) -> Table:
        words, posterior = networks.word_offsets, networks.posterior[networks.word_entries]
        inside = np.ones(len(posterior))
        table: Table = {
            "first": 1 - shifted(inside, words, -1),
            "last": 1 - shifted(inside, words, 1),
        }
        if np.isnan(posterior).any():
            return table
        table["posterior"] = logit(posterior)
        table["utterance_posterior"] = group_means(posterior, words)[networks.word_utterances]
        if not networks.has_rivals:
            return table
        before, after = networks.stray_mass
        return table | {
            "runner_up": logit(networks.rival_posterior[networks.best_rivals]),
            "null": logit(networks.posterior[networks.entry_offsets[networks.word_slots]]),
            "entropy": entropies(networks)[networks.word_slots],
            "rivals": np.log1p(
                slot_sums(networks, 1.0 * (networks.rival_posterior > _SERIOUS_RIVAL))
            ),
            "stray_before": logit(before),
            "stray_after": logit(after),
        }


def entropies(networks: ConfusionNetworks) -> Floats:
    """Per slot."""
    terms = -networks.posterior * np.log(np.maximum(networks.posterior, 1e-30))
    return reduce_groups(np.add, terms, networks.entry_offsets)
