"""The features of Allauzen, for a word's slot and the slots on each side of it.

Those may be null or filler slots, which are context but never targets.
"""

import re

import numpy as np

from kaldi_cnerr.core.columns import Column, kept_offsets, shifted
from kaldi_cnerr.core.hashing import symbol
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks
from kaldi_cnerr.features.family import Family
from kaldi_cnerr.features.slot import entropies
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.scoring.targets import is_hesitation

_BREATH = re.compile("breath|resp|inhal|exhal", re.I)
_EMPTY = 0.99
"""MBR puts a null slot between any two words. One with no more word mass than this leaves is not
a slot in the paper's sense."""


class Allauzen(Family):
    name = "allauzen"
    templates = ()

    def extract(self, networks: ConfusionNetworks) -> Table:
        vocabulary = networks.vocabulary

        def is_breath(text: str) -> bool:
            return text in vocabulary.fillers and bool(_BREATH.search(text))

        word, posterior = networks.word[networks.chosen], networks.posterior[networks.chosen]
        slots = np.flatnonzero((word != NULL) | (posterior < _EMPTY))
        word, offsets = word[slots], kept_offsets(networks.slot_offsets, slots)
        inside = np.ones(len(slots))
        by_slot: dict[str, Column] = {
            "word": vocabulary.hashed(word, symbol),
            "is_first": 1 - shifted(inside, offsets, -1),
            "is_last": 1 - shifted(inside, offsets, 1),
            "is_null": 1.0 * (word == NULL),
            "is_hesitation": 1.0 * vocabulary.map(word, is_hesitation),
            "is_breath": 1.0 * vocabulary.map(word, is_breath),
        }
        if not np.isnan(posterior).any():
            by_slot |= {"posterior": posterior[slots], "entropy": entropies(networks)[slots]}
        return {
            f"{side}_{name}": shifted(column, offsets, step)[word != NULL]
            for side, step in (("previous", -1), ("own", 0), ("next", 1))
            for name, column in by_slot.items()
        }
