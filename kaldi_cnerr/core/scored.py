"""Networks with a confidence for each word: what the writers take."""

import numpy as np

from kaldi_cnerr.core.columns import Floats, group_means, reduce_groups
from kaldi_cnerr.core.error_spans import CrfPosterior
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.records import cached_property, record
from kaldi_cnerr.core.word_times import word_times

WORDLESS_CONFIDENCE = 0.1
"""That an utterance with no words is right, until training shows how often that is so."""


@record
class Scored:
    networks: ConfusionNetworks
    confidence: Floats
    posterior: CrfPosterior
    deletion: Floats | None = None
    oov: Floats | None = None
    insertion_share: float = 0
    """Of the wrong words, as training saw it."""
    words_per_gap: float = 1
    """How many words training saw deleted, for each word that a deletion followed."""
    is_calibrated: bool = False
    """Whether the confidences can be added up into an error rate, or only rank the words."""
    wordless_confidence: float = WORDLESS_CONFIDENCE
    entry_confidence: Floats | None = None
    """Per entry, if a model trained with `correct` has weighed them."""

    @staticmethod
    def plain(networks: ConfusionNetworks, is_calibrated: bool = False) -> "Scored":
        """With the posterior for a confidence."""
        posterior = networks.posterior[networks.word_entries]
        return Scored(
            networks,
            posterior,
            CrfPosterior.independent(1 - posterior),
            is_calibrated=is_calibrated,
        )

    @property
    def deletions(self) -> Floats:
        """The model's probability of words missing after each word, or the null slot's mass."""
        return self.networks.stray_mass[1] if self.deletion is None else self.deletion

    @property
    def expected(self) -> tuple[Floats, Floats]:
        """The errors and the reference words that each word stands for, with the gap after it."""
        wrong, missing = 1 - self.confidence, self.deletions * self.words_per_gap
        return wrong + missing, 1 - wrong * self.insertion_share + missing

    @cached_property
    def expected_totals(self) -> tuple[Floats, Floats]:
        """Per utterance: its errors and its reference words. One with no words has lost one."""
        errors, ref_words = self.expected
        offsets = self.networks.word_offsets
        return reduce_groups(np.add, errors, offsets, 1), reduce_groups(
            np.add, ref_words, offsets, 1
        )

    @cached_property
    def utterance_confidence(self) -> Floats:
        """Per utterance: the probability that no word is wrong, and that none is missing."""
        offsets, no_deletion = self.networks.word_offsets, (1 - self.deletions).clip(0, 1)
        none_after_a_word = reduce_groups(np.multiply, no_deletion, offsets)
        # No word speaks for the gap before the first, so that is taken to be like the others.
        none_at_start = group_means(no_deletion, offsets)
        confidence = self.posterior.all_right(offsets) * none_after_a_word * none_at_start
        has_words = offsets[1:] > offsets[:-1]
        return np.where(has_words, confidence.clip(0, 1), self.wordless_confidence)

    @cached_property
    def times(self) -> tuple[Floats, Floats]:
        return word_times(self.networks)
