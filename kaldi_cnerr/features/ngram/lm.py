"""A back-off n-gram model as three sorted columns.

An n-gram is known by a 64-bit hash of its words' spellings. The chance that a query collides with
one of even a billion n-grams is 1 in 10^10.
"""

from functools import cached_property

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, Ints, offsets_of, owners
from kaldi_cnerr.core.hashing import find_symbols, folded_symbol, index_symbols, joined, symbol
from kaldi_cnerr.core.networks import NULL, Vocabulary
from kaldi_cnerr.core.records import record
from kaldi_cnerr.features.lm_edits import Edits, Likelihoods

UNK = "<unk>"
UNKNOWN_LOG_PROBABILITY = -20.0
_NOTHING = 0
"""Stands for a word before the sentence."""


@record
class NgramModel:
    order: int
    folds_case: bool
    """True unless the model tells words apart by case."""
    keys: Column
    log_probability: Column
    backoff: Column
    has_unk: bool = False
    """Whether a word that the model lacks counts as `<unk>`, rather than matching no n-gram."""

    @cached_property
    def _buckets(self) -> Ints:
        return index_symbols(self.keys)

    def _find(self, hashes: Column) -> Column:
        return find_symbols(self.keys, self._buckets, hashes)

    def hashes(self, vocabulary: Vocabulary, words: Column) -> Column:
        hashes = vocabulary.hashed(words, folded_symbol if self.folds_case else symbol)
        if self.has_unk:
            hashes[~self.knows(hashes)] = symbol(UNK)
        return hashes

    def knows(self, hashes: Column) -> Flags:
        is_listed = self._find(hashes) >= 0
        return is_listed & (hashes != np.uint64(symbol(UNK))) if self.has_unk else is_listed

    def padded(self, words: Column, offsets: Ints) -> tuple[Column, Column]:
        """Hashed sentences with their markers and room for a window; and each word's position."""
        margin = max(self.order, 3)
        sentence = owners(offsets)
        starts = offsets_of(np.diff(offsets) + 2 * margin)
        text = np.full(starts[-1], _NOTHING, np.uint64)
        positions = np.arange(len(words)) + (2 * sentence + 1) * margin
        text[positions] = words
        text[starts[:-1] + margin - 1] = symbol("<s>")
        text[starts[1:] - margin] = symbol("</s>")
        return text, positions

    def windows(self, text: Column, positions: Column) -> Column:
        """The n-gram that ends at each position, as a row for each of its words."""
        return text[positions + np.arange(1 - self.order, 1)[:, None]]

    def look_up(self, windows: Column) -> tuple[Floats, Column]:
        """The log-probability of each window's last word, and the order that had it (0: none)."""
        order = np.zeros(windows.shape[1], int)
        log_probability = np.full(len(order), UNKNOWN_LOG_PROBABILITY)
        key = context = windows[-1]
        for length in range(1, len(windows) + 1):
            if length > 1:
                key = joined(key, windows[-length])
                context = joined(context, windows[-length]) if length > 2 else windows[-2]
            found = self._find(key)
            is_there = found >= 0
            log_probability[is_there] = self.log_probability[found[is_there]]
            order[is_there] = length
            if length > 1:
                found = self._find(context[~is_there])
                log_probability[~is_there] += np.where(found < 0, 0, self.backoff[found])
        return np.maximum(log_probability, UNKNOWN_LOG_PROBABILITY), order

    def has_trigram(self, text: Column, positions: Column) -> Column:
        """Whether the model lists the three words that end at each position."""
        trigrams = joined(text[positions], text[positions - 1], text[positions - 2])
        return self._find(trigrams) >= 0

    def rate(self, edits: Edits) -> Likelihoods:
        text, positions = self.padded(self.hashes(edits.vocabulary, edits.words), edits.offsets)
        spoken = np.flatnonzero(text != _NOTHING)
        steps = np.zeros(len(text))
        steps[spoken] = self.look_up(self.windows(text, spoken))[0]

        # Each edit's neighbourhood, with the edited position in the middle.
        at, middle = positions[edits.position], self.order - 1
        around = text[at + np.arange(-middle, middle + 1)[:, None]]
        inserts = np.zeros(len(at), bool) if edits.inserts is None else edits.inserts
        around[middle + 1 :, inserts] = around[middle:-1, inserts]
        around[middle] = self.hashes(edits.vocabulary, edits.replacement)
        deletes = edits.replacement == NULL
        around[1 : middle + 1, deletes] = around[:middle, deletes]
        gain = np.zeros(len(at))
        for step in range(self.order):
            is_scored = (around[middle + step] != _NOTHING) & ~(deletes & (step == 0))
            old = np.where(inserts & (step == 0), 0, steps[at + step - inserts])
            gain += is_scored * self.look_up(around[step : step + self.order])[0] - old
        return Likelihoods(steps[positions], gain)
