"""Networks with a confidence for each word: what the writers take."""

from dataclasses import dataclass
from functools import cached_property

from kaldi_cnerr.columns import Floats
from kaldi_cnerr.network import Networks
from kaldi_cnerr.segments import Belief
from kaldi_cnerr.word_times import word_times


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
