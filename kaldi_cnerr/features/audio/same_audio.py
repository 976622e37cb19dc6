"""Check by a listener's words that it heard the decoded speech, in each recording as in all."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, sizes_of
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.opinion.same_speech import SameSpeech

_BRIEF_WORDS = 3
"""It is no sign of missing audio if a listener hears nothing in so short an utterance."""
_ENOUGH_WORDS, _CHANCE = 100, 0.15
_REMEDY = "Check that wav.scp is of the decoded speech, and the model of its language"


class SameAudio(SameSpeech):
    """`sources` names each utterance's recording, by the time that it is noted."""

    def __init__(self, model: str, data: Path, sources: Mapping[str, str]) -> None:
        super().__init__(f"{model}, on the audio of {data}", _REMEDY, _REMEDY)
        self._model, self._sources = model, sources

    def note(self, networks: ConfusionNetworks, their_counts: Column, agrees: Flags) -> None:
        is_brief = sizes_of(networks.word_offsets) <= _BRIEF_WORDS
        super().note(networks, np.maximum(their_counts, is_brief), agrees)

    def conclude(self, usual_agreement: float | None = None) -> float | None:
        agreement = super().conclude(usual_agreement)
        words, agreed = Counter[str](), Counter[str]()
        for key, counts in self._seen.items():
            words[self._sources[key]] += counts.ours
            agreed[self._sources[key]] += counts.agreed
        # A weak listener may do little better than chance on a hard recording.
        least = min(_CHANCE, (agreement or 0) / 3)
        for source, count in sorted(words.items()):
            if count >= _ENOUGH_WORDS and agreed[source] < least * count:
                cause = f"{self._model} hears in it only {agreed[source]} of {count} decoded words"
                raise InputError(source, cause, _REMEDY)
        return agreement
