"""Which words of a transcript are wrong."""

from collections.abc import Callable, Sequence

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Ints, ints, offsets_of
from kaldi_cnerr.core.edit_distance import similarities
from kaldi_cnerr.core.errors import error_context
from kaldi_cnerr.core.records import record
from kaldi_cnerr.scoring.align import align
from kaldi_cnerr.scoring.sentences import Sentences, plain_rules

TOO_LONG = "Cut it into shorter segments"


@record
class Labels:
    is_wrong: Flags
    """Per hypothesis word."""
    partner: Ints
    """Per hypothesis word: its reference word, counted through all utterances; -1 if inserted."""
    reference_offsets: Ints

    @property
    def counts(self) -> Ints:
        """Correct, substituted, deleted and inserted words."""
        correct, paired = (~self.is_wrong).sum(), (self.partner >= 0).sum()
        deleted, inserted = self.reference_offsets[-1] - paired, len(self.partner) - paired
        return ints([correct, paired - correct, deleted, inserted])


def label(
    references: Sequence[Sequence[str]],
    hypotheses: Sequence[Sequence[str]],
    *,
    by_spelling: bool = False,
) -> Labels:
    """Words are compared exactly. `by_spelling` settles ties for the likest substitutions."""
    ids: dict[str, int] = {}

    def coded(sentences: Sequence[Sequence[str]]) -> Sentences:
        words = [ids.setdefault(word, len(ids)) for sentence in sentences for word in sentence]
        return Sentences(ints(words), offsets_of([len(sentence) for sentence in sentences]))

    reference, hypothesis = coded(references), coded(hypotheses)
    words = list(ids)
    tie_break = _spelling_distances(words) if by_spelling and words else None
    with error_context("the references", TOO_LONG):
        partner, is_match, _ = align(reference, hypothesis, plain_rules(words), tie_break)
    return Labels(~is_match, partner, reference.offsets)


def _spelling_distances(words: Sequence[str]) -> Callable[[Column, Column], Ints]:
    letters, sizes = ints([*map(ord, "".join(words))]), ints([*map(len, words)])
    offsets = offsets_of(sizes)

    def distances(these: Column, those: Column) -> Ints:
        longer = np.maximum.outer(sizes[these], sizes[those])
        pairs = np.repeat(these, len(those)), np.tile(those, len(these))
        alike = similarities(letters, offsets, *pairs).reshape(longer.shape)
        return ints(np.rint((1 - alike) * longer))

    return distances
