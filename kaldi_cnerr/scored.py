"""Networks with a confidence for each word: what the writers take."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kaldi_cnerr.columns import Floats, shifted
from kaldi_cnerr.network import Networks
from kaldi_cnerr.segments import Belief


@dataclass(frozen=True)
class Scored:
    networks: Networks
    confidence: Floats
    belief: Belief
    deletion: Floats | None = None
    oov: Floats | None = None
    insertion_share: float = 0
    """Of the wrong words, as training saw it."""
    words_per_gap: float = 1
    """How many words training saw deleted, for each word that a deletion followed."""

    @staticmethod
    def plain(networks: Networks) -> "Scored":
        """With the posterior for a confidence."""
        posterior = networks.posterior[networks.word_entries]
        return Scored(networks, posterior, Belief.independent(1 - posterior))

    @property
    def deletions(self) -> Floats:
        """The model's probability of words missing after each word, or the null slot's mass."""
        return self.networks.stray_mass[1] if self.deletion is None else self.deletion

    @property
    def expected(self) -> tuple[Floats, Floats]:
        """The errors and the reference words that each word stands for, with the gap after it."""
        doubt, missing = 1 - self.confidence, self.deletions * self.words_per_gap
        return doubt + missing, 1 - doubt * self.insertion_share + missing

    @cached_property
    def times(self) -> tuple[Floats, Floats]:
        return word_times(self.networks)


def word_times(networks: Networks) -> tuple[Floats, Floats]:
    """Each word's own times. Two that overlap share their span in proportion, as in Kaldi."""
    starts, ends = networks.start[networks.word_entries], networks.end[networks.word_entries]
    has_next = shifted(np.ones(len(starts), bool), networks.word_offsets, 1)
    overlaps = np.flatnonzero(has_next & (ends > np.roll(starts, -1) + 1e-4)).tolist()
    start, end, continues = starts.tolist(), ends.tolist(), has_next.tolist()
    for word in overlaps:
        while continues[word] and end[word] > start[word + 1]:
            earliest = end[word - 1] if continues[word - 1] else min(start[word], 0)
            left = max(earliest, min(start[word], start[word + 1]))
            right = max(end[word], end[word + 1])
            own, other = end[word] - start[word], end[word + 1] - start[word + 1]
            middle = left + (right - left) * own / (own + other) if own > 0 else left
            start[word], end[word] = left, middle
            start[word + 1], end[word + 1] = middle, right
            word += 1
    return np.array(start), np.array(end)
