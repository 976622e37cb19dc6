"""For a supplied transcript: how each word compares with what was heard in its place.

A word with no posterior is wrong, or else the recogniser is. Then the recogniser is usually unsure,
and what it heard is spelled much like the word.
"""

import numpy as np

from kaldi_cnerr.core.columns import (
    Column,
    Floats,
    Ints,
    group_argmax,
    group_means,
    ints,
    offsets_of,
    shifted,
    sizes_of,
    spans,
)
from kaldi_cnerr.core.edit_distance import similarities
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks
from kaldi_cnerr.features.family import Family
from kaldi_cnerr.features.table import Table, logit, weighed
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of

_ABSENT = 1e-9


class HeardFeatures(Family):
    name = "heard"
    templates = (
        *templates_of(name, "absent doubt", WITH_NEIGHBOURS, scale=2),
        *templates_of(name, "doubt_by_* gap_*"),
    )

    def extract(self, networks: ConfusionNetworks) -> Table:
        if not networks.supplied:
            return {}
        slots, entries, words = networks.word_slots, networks.word_entries, networks.word_offsets
        heard = group_argmax(networks.posterior, networks.entry_offsets)
        letters = _Letters(networks, heard)
        posterior = networks.posterior[entries]
        doubt = 1 - posterior
        sure = weighed(networks, "fifth")[heard].clip(0, 1)
        before, after = (shifted(posterior, words, step, 1) for step in (-1, 1))
        own_length, heard_length = letters.own[slots], letters.heard[slots]
        # What follows tells the two apart, and so matters only as far as the word is in doubt.
        in_doubt = {
            "sureness": logit(sure[slots], 1e-3),
            "sureness_around": sure[slots - 1] * sure[slots + 1],
            "silence": 1.0 * (heard_length == 0),
            "spelling": letters.similarity(0),
            "spelling_with_gaps": letters.similarity(1),
            "spelling_with_neighbours": letters.similarity(3),
            "length": np.log1p(own_length),
            "length_heard": np.log1p(heard_length),
            "length_ratio": np.abs(np.log1p(own_length) - np.log1p(heard_length)),
            "neighbours": before + after,
            "strays": np.log1p(letters.heard[slots - 1] + letters.heard[slots + 1]),
            "utterance": group_means(posterior, words)[networks.word_utterances],
        }
        if networks.times_are_exact:
            seconds = np.maximum(networks.end[entries] - networks.start[entries], 0.01)
            in_doubt["pace"] = np.log(seconds / (own_length + 1)) + 3
        is_gap = letters.heard[slots + 1] > 0
        return {f"doubt_by_{name}": doubt * values for name, values in in_doubt.items()} | {
            "absent": 1.0 * (posterior < _ABSENT),
            "doubt": doubt,
            "gap_length": np.log1p(letters.heard[slots + 1]),
            "gap_sureness": is_gap * logit(sure[slots + 1], 1e-3),
            "gap_between_sure": is_gap * posterior * after,
        }


class _Letters:
    """Of each slot's supplied word, and of the entry that was `heard` there."""

    def __init__(self, networks: ConfusionNetworks, heard: Column) -> None:
        self._networks = networks
        words = networks.word[np.concatenate((networks.chosen, heard))]
        used, inverse = np.unique(words, return_inverse=True)
        spellings = [word.lower() for word in networks.vocabulary.spell(used)]
        starts = offsets_of(list(map(len, spellings)))
        sizes = np.where(words == NULL, 0, sizes_of(starts)[inverse])
        self._text = ints(list(map(ord, "".join(spellings))))[spans(starts[inverse], sizes)]
        self._offsets = offsets_of(sizes)
        self.own, self.heard = np.split(sizes, 2)

    def similarity(self, reach: int) -> Floats:
        """Per word: of the two texts, over the slots within this reach of its own."""
        networks = self._networks
        slots, utterance = networks.word_slots, networks.word_utterances
        first = np.maximum(slots - reach, networks.slot_offsets[utterance])
        stop = np.minimum(slots + reach + 1, networks.slot_offsets[utterance + 1])
        starts, stops = (self._on_both_sides(edge) for edge in (first, stop))
        pairs = np.arange(len(slots))
        text = self._text[spans(starts, stops - starts)]
        return similarities(text, offsets_of(stops - starts), pairs, pairs + len(slots))

    def _on_both_sides(self, slots: Column) -> Ints:
        return self._offsets[np.concatenate((slots, slots + len(self.own)))]
