"""Label each slot's choices, by aligning the references with the whole networks."""

import numpy as np

from kaldi_cnerr.core.columns import Column, offsets_of
from kaldi_cnerr.corpus.labeller import Labeller
from kaldi_cnerr.features.correction.choices import ACTION, OTHERS, Choices
from kaldi_cnerr.features.correction.placing import place
from kaldi_cnerr.model.chooser_training import SAID
from kaldi_cnerr.model.examples import CONTEXT_ONLY, Examples

SPELLING = "spelling"
"""A column of the examples that is no feature."""


def label_choices(choices: Choices, labeller: Labeller, notes: dict[str, Column]) -> Examples:
    """`notes` are those of the same utterances' words, with the references as compared."""
    networks, entry, refs = choices.widened.networks, choices.entry, notes["ref"].tolist()
    vocabulary = networks.vocabulary
    compared = ["", *labeller.compared(vocabulary.spellings[1:], vocabulary.fillers)]
    offsets, words = offsets_of(list(map(len, refs))), [word for ref in refs for word in ref]
    placed = place(networks, compared, offsets, words)

    said = networks.entry_offsets[:-1].copy()
    said[placed.slot[~placed.is_extra]] = placed.entry[~placed.is_extra]
    slot, is_other = networks.entry_slots[entry], np.isin(choices.table[ACTION], OTHERS)
    is_said = (entry == said[slot]) & ~is_other
    is_offered = np.bincount(slot, is_said, len(said)) > 0
    is_said |= is_other & ~is_offered[slot]
    # A word that the filters remove or split is neither right nor wrong as it stands.
    is_one_word = np.array([True] + [bool(word) and " " not in word for word in compared[1:]])
    is_taught = is_one_word[networks.word[networks.chosen[slot]]]
    spellings = np.array(vocabulary.spellings, object)[networks.word[entry]]
    return Examples(
        choices.table | {SPELLING: spellings},
        {SAID: np.where(is_taught, is_said, CONTEXT_ONLY)},
        choices.offsets,
        notes,
    )
