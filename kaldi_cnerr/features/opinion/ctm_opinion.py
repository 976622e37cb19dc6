"""Another recogniser's CTM, as a witness."""

import numpy as np

from kaldi_cnerr.core.columns import Column, offsets_of, owners
from kaldi_cnerr.core.ctm import Ctm
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.features.witness import Witness
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.readers.spelling import holds_word, spelled_out
from kaldi_cnerr.scoring.case import case_counts, is_prose, is_transliterated, unpunctuated
from kaldi_cnerr.scoring.sharing import UtteranceWords, share_out


class CtmOpinion:
    """A CTM by utterance or, given the data's segments, by recording."""

    options = None
    """It has no lattices to weigh."""

    def __init__(
        self, ctm: Ctm, data: DataDir | None, lang: Lang | None, own_lang: Lang | None = None
    ) -> None:
        self._ctm = ctm = spelled_out(ctm, own_lang or lang)
        self._segments, ids = (data.segments, data.speakers) if data else ({}, {})
        # Our own words pick theirs out of an overlap. References would leak into the features.
        self._utterances, _ = share_out(ctm, self._segments, ids, None)
        self._is_word = holds_word(ctm) & ~np.isnan(ctm.start)
        self._keeps_case = both_keep_case(ctm.vocabulary, lang)
        self._spellings = plain_spellings(ctm.vocabulary, lang)
        self._is_rated = not np.isnan(ctm.confidence[self._is_word]).any()
        if self._is_rated and not (abs(ctm.confidence[self._is_word] - 0.5) < 0.51).all():
            raise InputError(ctm.path, "has confidences outside 0 to 1", "Give probabilities")

    def witness(self, keys: list[str]) -> Witness:
        ctm, found = self._ctm, [self._find(key) for key in keys]
        offsets = offsets_of([len(rows) for rows, _ in found])
        rows = np.concatenate([rows for rows, _ in found])
        start = ctm.start[rows] - np.array([origin for _, origin in found])[owners(offsets)]
        return Witness(
            offsets,
            [self._spellings[word] for word in ctm.word[rows].tolist()],
            ctm.confidence[rows] if self._is_rated else None,
            start,
            start + ctm.duration[rows],
            self._keeps_case,
        )

    def _find(self, key: str) -> tuple[Column, float]:
        """An utterance's rows, and the time at which it starts."""
        words = self._utterances.get(key, UtteranceWords(np.zeros(0, int)))
        rows = words.rows[self._is_word[words.rows]]
        if segment := self._segments.get(key):
            # A word wholly outside the segment is of speech that we did not decode.
            start = self._ctm.start[rows] - words.origin
            length = (segment.end or np.inf) - segment.start
            rows = rows[(start + self._ctm.duration[rows] >= 0) & (start < length)]
        return rows, words.origin


def plain_spellings(theirs: list[str], lang: Lang | None) -> list[str]:
    """Without the punctuation of prose, except where our vocabulary has it in the word."""
    if not is_prose(theirs):
        return theirs
    ours = lang.vocabulary.ids if lang else {}
    return [word if word in ours else unpunctuated(word) for word in theirs]


def both_keep_case(theirs: list[str], lang: Lang | None) -> bool:
    if not lang:
        return is_transliterated(theirs)
    ours = lang.vocabulary.spellings
    return case_counts(ours, theirs) and case_counts(theirs, ours)
