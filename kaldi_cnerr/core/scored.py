"""Networks with a confidence for each word: what the writers take."""

from dataclasses import dataclass
from functools import cached_property

from kaldi_cnerr.core.columns import Floats
from kaldi_cnerr.core.error_spans import CrfPosterior
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.word_times import word_times


@dataclass(frozen=True)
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
        doubt, missing = 1 - self.confidence, self.deletions * self.words_per_gap
        return doubt + missing, 1 - doubt * self.insertion_share + missing

    @cached_property
    def times(self) -> tuple[Floats, Floats]:
        return word_times(self.networks)
