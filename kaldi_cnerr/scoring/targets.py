"""What each head of a model should say of each word, given the references."""

import re
from collections.abc import Callable, Container
from dataclasses import replace
from typing import Literal

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Ints, offsets_of, owners, reduce_groups, shifted
from kaldi_cnerr.core.records import record
from kaldi_cnerr.scoring.labels import label

Labelling = Literal["sclite", "allauzen"]

_HESITATION = re.compile(r"\W*(hes(itation)?|fw|u+[hm]+|e+rm?|h?m{2,}|hm|h?euh?|ähm?)\W*", re.I)
_COMPOUND_PART = re.compile(r"[^-_']+'?")


@record
class WordLabels:
    """Per hypothesis word, unless it says otherwise."""

    is_scored: Flags
    """False for a word that normalisation removed."""
    is_wrong: Flags
    is_inserted: Flags
    precedes_deletion: Flags
    hides_unknown: Flags
    """Whether its run of wrong words stands for a word that the vocabulary lacks."""
    reference_words: Column
    """Per utterance."""
    deleted_words: Column
    """Per utterance."""
    errors: int
    """Wrong and deleted words, in all."""

    def of_units(self, sizes: Ints) -> "WordLabels":
        """Where each word was joined from this many of the recogniser's, which share its labels."""
        offsets = offsets_of(sizes)
        word = owners(offsets)
        is_last = np.arange(len(word)) == offsets[1:][word] - 1
        return replace(
            self,
            is_scored=self.is_scored[word],
            is_wrong=self.is_wrong[word],
            is_inserted=self.is_inserted[word],
            precedes_deletion=self.precedes_deletion[word] & is_last,
            hides_unknown=self.hides_unknown[word],
        )


def compound_parts(word: str) -> list[str]:
    """Allauzen's common form: lower case, and compounds in parts."""
    return _COMPOUND_PART.findall(word.lower()) or [word]


def label_words(
    references: list[list[str]],
    hypotheses: list[list[str]],
    normalise: Callable[[str], list[str]],
    known: Container[str] = (),
    by_spelling: bool = False,
) -> WordLabels:
    """References come normalised. A hypothesis word is right only if all its parts are, so the
    recogniser's word boundaries stay as they were."""
    parts = [[normalise(word) for word in sentence] for sentence in hypotheses]
    labels = label(
        references,
        [[part for word in sentence for part in word] for sentence in parts],
        by_spelling=by_spelling,
    )
    word_parts = offsets_of([len(word) for sentence in parts for word in sentence])
    offsets = word_parts[offsets_of(list(map(len, parts)))]
    partner, bounds = labels.partner, labels.reference_offsets
    _, after = _enclosing(partner, partner >= 0, offsets, bounds)
    precedes_deletion = (partner >= 0) & (after > partner + 1)

    unknown = offsets_of([word not in known for sentence in references for word in sentence])
    before, after = _enclosing(partner, ~labels.is_wrong, offsets, bounds)
    hides_unknown = labels.is_wrong & (unknown[after] > unknown[before + 1])

    def of_words(flags: Flags) -> Flags:
        return reduce_groups(np.logical_or, flags, word_parts)

    deleted = np.diff(bounds) - reduce_groups(np.add, (partner >= 0).astype(int), offsets)
    return WordLabels(
        np.diff(word_parts) > 0,
        of_words(labels.is_wrong),
        of_words(partner < 0),
        of_words(precedes_deletion),
        of_words(hides_unknown),
        np.diff(bounds),
        deleted,
        int(of_words(labels.is_wrong).sum() + deleted.sum()),
    )


def _enclosing(
    partner: Ints, is_anchor: Flags, offsets: Ints, bounds: Ints
) -> tuple[Column, Column]:
    """The reference words of the nearest anchors before and after each word, or just outside its
    utterance's reference."""
    sizes = np.diff(offsets)
    first, stop = np.repeat(bounds[:-1], sizes), np.repeat(bounds[1:], sizes)
    before = np.maximum.accumulate(np.where(is_anchor, partner, -1))
    after = np.minimum.accumulate(np.where(is_anchor, partner, bounds[-1])[::-1])[::-1]
    before, after = shifted(before, offsets, -1, -1), shifted(after, offsets, 1, bounds[-1])
    return np.maximum(before, first - 1), np.minimum(after, stop)


def is_hesitation(spelling: str) -> bool:
    return bool(_HESITATION.fullmatch(spelling))
