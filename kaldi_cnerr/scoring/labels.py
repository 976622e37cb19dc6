"""Which words of a transcript are wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kaldi_cnerr.columns import Flags, Ints, ints, offsets_of
from kaldi_cnerr.scoring.align import align


@dataclass(frozen=True)
class Labels:
    is_wrong: Flags
    """Per hypothesis word."""
    partner: Ints
    """Per hypothesis word: its reference word, counted through all utterances; -1 if inserted."""
    reference_offsets: Ints

    @property
    def errors(self) -> int:
        """Substitutions, insertions and deletions."""
        return int(self.is_wrong.sum() + self.reference_offsets[-1] - (self.partner >= 0).sum())


def label(references: Sequence[Sequence[str]], hypotheses: Sequence[Sequence[str]]) -> Labels:
    ids: dict[str, int] = {}

    def coded(sentences: Sequence[Sequence[str]]) -> tuple[Ints, Ints]:
        words = [ids.setdefault(word, len(ids)) for sentence in sentences for word in sentence]
        return ints(words), offsets_of([len(sentence) for sentence in sentences])

    reference, reference_offsets = coded(references)
    hypothesis, hypothesis_offsets = coded(hypotheses)
    partner = align(reference, reference_offsets, hypothesis, hypothesis_offsets)
    return Labels(np.append(reference, -1)[partner] != hypothesis, partner, reference_offsets)
