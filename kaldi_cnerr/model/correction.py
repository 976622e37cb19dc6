"""Weigh every entry of a batch's slots, and choose the likeliest."""

from dataclasses import replace

import numpy as np

from kaldi_cnerr.core.columns import Floats
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.records import record
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.features.correction.choices import ACTION, OTHERS, Choices
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.model.chooser import Chooser, likeliest, with_confidences
from kaldi_cnerr.model.corrected_words import corrected_words


@record
class Weighed:
    choices: Choices
    probability: Floats
    """Per row."""

    @staticmethod
    def of(choices: Choices, scored: Scored, chooser: Chooser) -> "Weighed":
        words = scored.networks.word_offsets
        table = with_confidences(choices.table, choices.offsets, scored.confidence, words)
        return Weighed(replace(choices, table=table), chooser.probabilities(table))

    @property
    def of_entries(self) -> Floats:
        """The probability of each entry of the widened networks. One that had no row has none."""
        choices, networks = self.choices, self.choices.widened.networks
        probability = np.zeros(len(networks.word))
        probability[networks.chosen] = 1
        is_entry = ~np.isin(choices.table[ACTION], OTHERS)
        probability[choices.entry[is_entry]] = self.probability[is_entry]
        return probability

    def corrected(self) -> tuple[ConfusionNetworks, Table]:
        """The networks with the likeliest entries chosen, and the features of their words."""
        choices, networks = self.choices, self.choices.widened.networks
        rows = likeliest(choices.table[ACTION], self.probability)
        chosen, entries = networks.chosen.copy(), choices.entry[rows]
        chosen[networks.entry_slots[entries]] = entries
        table, _ = corrected_words(choices.table, choices.offsets, self.probability, rows)
        # The lattice's evidence says nothing of the new words, so no other model may use it.
        return replace(networks, chosen=chosen, evidence={}), table


def with_entry_confidence(scored: Scored, probability: Floats) -> Scored:
    """A word's rivals share no more than its own confidence leaves them."""
    networks, confidence = scored.networks, probability.copy()
    confidence[networks.word_entries] = 0
    slots = networks.word_slots
    rivals = np.bincount(networks.entry_slots, confidence, len(networks.chosen))[slots]
    factor = np.ones(len(networks.chosen))
    factor[slots] = np.minimum((1 - scored.confidence) / np.maximum(rivals, 1e-12), 1)
    confidence *= factor[networks.entry_slots]
    confidence[networks.word_entries] = scored.confidence
    return replace(scored, entry_confidence=confidence)
