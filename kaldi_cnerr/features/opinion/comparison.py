"""Agreement with another recogniser's words and confidences."""

import logging
import math
from itertools import groupby
from typing import NamedTuple

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, offsets_of, owners
from kaldi_cnerr.core.ctm import Ctm
from kaldi_cnerr.core.errors import InputError, abbreviate, counted
from kaldi_cnerr.core.hashing import folded_symbol, symbol, symbols
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.table import Table, logit, slot_sums, weighed
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.readers.spelling import holds_word, spelled_out
from kaldi_cnerr.scoring.case import case_counts, comparable, is_transliterated
from kaldi_cnerr.scoring.labels import label
from kaldi_cnerr.scoring.sharing import UtteranceWords, share_out

logger = logging.getLogger(__name__)

_FEW, _MOST_MISSING = 3, 0.1
"""More utterances than this may lack words only if they hold less than this share of ours."""
_LEAST_JOB = 8
"""So many utterances in a row, with no words, are a job that is missing."""
_LEAST_OF_USUAL = 0.5
"""Of the agreement seen in training. Harder speech lowers it too, but by less."""
_CHANCE = 0.15
"""Transcripts of different speech agree on less than this."""
_SAME_SPEECH = "Give a whole CTM of the same speech, and `data` if it is by recording"


class _WordCounts(NamedTuple):
    ours: int
    theirs: int
    agreed: int


class SecondOpinion:
    """A CTM by utterance or, given the data's segments, by recording."""

    def __init__(self, ctm: Ctm, data: DataDir | None, lang: Lang | None = None) -> None:
        self.ctm = ctm = spelled_out(ctm, lang)
        self._segments, ids = (data.segments, data.speakers) if data else ({}, {})
        # Our own words pick theirs out of an overlap. References would leak into the features.
        self._utterances, _ = share_out(ctm, self._segments, ids, None)
        self._is_word = holds_word(ctm) & ~np.isnan(ctm.start)
        if lang:
            ours, theirs = lang.vocabulary.spellings, ctm.vocabulary
            self.keeps_case = case_counts(ours, theirs) and case_counts(theirs, ours)
        else:
            self.keeps_case = is_transliterated(ctm.vocabulary)
        self.spellings = [comparable(word, self.keeps_case) for word in ctm.vocabulary]
        self.symbols = symbols(self.spellings)
        self.names = np.array(list(map(folded_symbol, ctm.vocabulary)), np.uint64)
        """As models hold words."""
        self.is_rated = not np.isnan(ctm.confidence[self._is_word]).any()
        if self.is_rated and not (abs(ctm.confidence[self._is_word] - 0.5) < 0.51).all():
            raise InputError(ctm.path, "has confidences outside 0 to 1", "Give probabilities")
        self._seen: dict[str, _WordCounts] = {}
        """Per utterance in which we have words."""

    def find(self, key: str) -> tuple[Column, float]:
        """An utterance's rows, and the time at which it starts."""
        words = self._utterances.get(key, UtteranceWords(np.zeros(0, int)))
        rows = words.rows[self._is_word[words.rows]]
        if segment := self._segments.get(key):
            # A word wholly outside the segment is of speech that we did not decode.
            start = self.ctm.start[rows] - words.origin
            length = (segment.end or np.inf) - segment.start
            rows = rows[(start + self.ctm.duration[rows] >= 0) & (start < length)]
        return rows, words.origin

    def note(self, networks: ConfusionNetworks, their_counts: Column, agrees: Flags) -> None:
        ours, agreed = (
            np.bincount(networks.word_utterances[which], minlength=len(networks.keys)).tolist()
            for which in (~networks.is_filler, ~networks.is_filler & agrees)
        )
        all_counts = map(_WordCounts, ours, their_counts.tolist(), agreed)
        for key, counts in zip(networks.keys, all_counts, strict=True):
            if counts.ours:
                self._seen[key] = counts

    @property
    def agreement(self) -> float | None:
        """The share of our words so far that it has too, or None if there were none."""
        words = self._words
        return sum(counts.agreed for counts in self._seen.values()) / words if words else None

    @property
    def _words(self) -> int:
        return sum(counts.ours for counts in self._seen.values())

    def report(self, usual_agreement: float | None = None) -> None:
        """At the end, refuse a CTM that lacks a part of the speech, or is of other speech."""
        self._check_whole()
        if (agreement := self.agreement) is None:
            return
        least = _CHANCE if usual_agreement is None else _LEAST_OF_USUAL * usual_agreement
        # Four standard errors at least, since errors come in runs.
        if agreement + 2 / math.sqrt(self._words) < least:
            cause = f"agrees with only {agreement:.0%} of the decoded words"
            if usual_agreement is not None:
                cause += f", against {usual_agreement:.0%} in training"
            remedy = "Give a CTM of the same speech, spelled as the decode is or in `lang`'s ids"
            raise InputError(self.ctm.path, cause, remedy)

    def _check_whole(self) -> None:
        """A recogniser may hear nothing in an utterance, but not in many, or in a long run."""
        keys = sorted(self._seen)
        is_silent = {key: not self._seen[key].theirs for key in keys}
        if not (silent := [key for key in keys if is_silent[key]]):
            return
        missing = sum(self._seen[key].ours for key in silent) / self._words
        longest = max(len(list(run)) for is_run, run in groupby(is_silent.values()) if is_run)
        cause = f"has no words for {counted(len(silent), 'utterance')}: {abbreviate(silent)}"
        if (
            2 * len(silent) > len(keys)
            or (len(silent) > _FEW and missing > _MOST_MISSING)
            or longest >= _LEAST_JOB
        ):
            raise InputError(self.ctm.path, cause, _SAME_SPEECH)
        logger.warning(f"{self.ctm.path}: {cause}")


def _exact_symbol(word: str) -> int:
    return symbol(comparable(word, True))


def _caseless_symbol(word: str) -> int:
    return symbol(comparable(word, False))


def compare(networks: ConfusionNetworks, other: SecondOpinion) -> Table:
    ctm, found = other.ctm, [other.find(key) for key in networks.keys]
    offsets = offsets_of([len(rows) for rows, _ in found])
    rows = np.concatenate([rows for rows, _ in found])
    ours = networks.vocabulary.hashed(
        networks.word, _exact_symbol if other.keeps_case else _caseless_symbol
    )
    word = ours[networks.word_entries]

    theirs = _padded(other.symbols[ctm.word[rows]])
    # Aligned as a reference would be, so that ties fall as they will in the labels.
    aligned = label(
        [[other.spellings[w] for w in ctm.word[rows].tolist()] for rows, _ in found],
        [
            [comparable(text, other.keeps_case) for text in sentence]
            for sentence in networks.sentences()
        ],
    )
    agrees, partner = ~aligned.is_wrong, aligned.partner
    other.note(networks, np.diff(offsets), agrees)
    wanted = np.zeros(len(networks.chosen), np.uint64)
    wanted[networks.word_slots] = theirs[partner]
    table: Table = {"agrees": 1.0 * agrees, "is_unpaired": 1.0 * (partner < 0)}
    if networks.has_rivals:
        support = slot_sums(
            networks, weighed(networks, "fifth") * (ours == wanted[networks.entry_slots])
        )
        table["our_support"] = ~agrees * np.log1p(1000 * support)
    names = _padded(other.names[ctm.word[rows]])
    table["their_word"] = np.where(agrees, np.uint64(0), names[partner])
    certainty = _padded(logit(ctm.confidence[rows].clip(0, 1), 1e-4))
    if other.is_rated:
        table["confidence_for"] = agrees * certainty[partner]
        table["confidence_against"] = ~agrees * certainty[partner]

    if not networks.times_are_exact:
        return table

    origin = np.array([origin for _, origin in found])[owners(offsets)]
    their_start = _padded(ctm.start[rows] - origin)
    their_end = their_start + _padded(ctm.duration[rows])
    start, end = networks.start[networks.word_entries], networks.end[networks.word_entries]

    def overlap(index: Column) -> Column:
        shared = np.minimum(end, their_end[index]) - np.maximum(start, their_start[index])
        whole = np.maximum(end, their_end[index]) - np.minimum(start, their_start[index])
        return np.maximum(shared, 0) / np.maximum(whole, 0.01)

    # Their last word to start before the middle of ours, with the utterances laid end to end.
    stride = 1 + max(their_start.max(), networks.duration.max())
    middle = networks.word_utterances * stride + (start + end) / 2
    at_time = np.searchsorted(owners(offsets) * stride + their_start[:-1], middle) - 1
    at_time[at_time < offsets[networks.word_utterances]] = -1
    is_same = theirs[at_time] == word

    table["overlap_for"] = agrees * overlap(partner)
    table["overlap_against"] = ~agrees * overlap(partner)
    table["same_at_time"] = is_same * overlap(at_time)
    if other.is_rated:
        table["confidence_at_time"] = certainty[at_time] * np.where(is_same, 1, -1)
    return table


def _padded(column: Column) -> Column:
    """With a last 0 that the index -1, for no partner, will find."""
    return np.append(column, np.zeros(1, column.dtype))
