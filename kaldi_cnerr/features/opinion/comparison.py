"""Agreement with another recogniser's words and confidences."""

import logging
import math
from itertools import groupby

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
from kaldi_cnerr.scoring.sharing import Share, share_out

logger = logging.getLogger(__name__)

_FEW, _MOST_UNHEARD = 3, 0.1
"""More utterances than this may lack words only if they hold less than this share of ours."""
_LEAST_JOB = 8
"""So many utterances in a row, with no words, are a job that is missing."""
_LEAST_OF_USUAL = 0.5
"""Of the agreement seen in training. Harder speech lowers it too, but by less."""
_CHANCE = 0.15
"""Transcripts of different speech agree on less than this."""
_SAME_SPEECH = "Give a whole CTM of the same speech, and `data` if it is by recording"


class SecondOpinion:
    """A CTM by utterance or, given the data's segments, by recording."""

    def __init__(self, ctm: Ctm, data: DataDir | None, lang: Lang | None = None) -> None:
        self.ctm = ctm = spelled_out(ctm, lang)
        self._segments, ids = (data.segments, data.speakers) if data else ({}, {})
        # Our own words pick theirs out of an overlap. References would leak into the features.
        self._shares, _ = share_out(ctm, self._segments, ids, None)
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
        self._seen: dict[str, tuple[int, int, int]] = {}
        """Per utterance in which we have words: ours, theirs, and those agreed on."""

    def find(self, key: str) -> tuple[Column, float]:
        """An utterance's rows, and the time at which it starts."""
        share = self._shares.get(key, Share(np.zeros(0, int)))
        rows = share.rows[self._is_word[share.rows]]
        if segment := self._segments.get(key):
            # A word wholly outside the segment is of speech that we did not decode.
            start = self.ctm.start[rows] - share.origin
            length = (segment.end or np.inf) - segment.start
            rows = rows[(start + self.ctm.duration[rows] >= 0) & (start < length)]
        return rows, share.origin

    def note(self, networks: ConfusionNetworks, their_counts: Column, agrees: Flags) -> None:
        ours, agreed = (
            np.bincount(networks.word_utterances[which], minlength=len(networks.keys)).tolist()
            for which in (~networks.is_filler, ~networks.is_filler & agrees)
        )
        counts = zip(ours, their_counts.tolist(), agreed, strict=True)
        self._seen.update(item for item in zip(networks.keys, counts, strict=True) if item[1][0])

    @property
    def agreement(self) -> float | None:
        """The share of our words so far that it has too, or None if there were none."""
        words = self._words
        return sum(agreed for _, _, agreed in self._seen.values()) / words if words else None

    @property
    def _words(self) -> int:
        return sum(ours for ours, _, _ in self._seen.values())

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
        is_silent = {key: not self._seen[key][1] for key in keys}
        if not (silent := [key for key in keys if is_silent[key]]):
            return
        unheard = sum(self._seen[key][0] for key in silent) / self._words
        longest = max(len(list(run)) for is_run, run in groupby(is_silent.values()) if is_run)
        cause = f"has no words for {counted(len(silent), 'utterance')}: {abbreviate(silent)}"
        if (
            2 * len(silent) > len(keys)
            or (len(silent) > _FEW and unheard > _MOST_UNHEARD)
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

    def per_row(column: Column, absent: float) -> Column:
        """With a last value that the index -1, for no partner, will find."""
        return np.append(column, np.array(absent, column.dtype))

    theirs = per_row(other.symbols[ctm.word[rows]], 0)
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
    names = per_row(other.names[ctm.word[rows]], 0)
    table["their_word"] = np.where(agrees, np.uint64(0), names[partner])
    certainty = per_row(logit(ctm.confidence[rows].clip(0, 1), 1e-4), 0)
    if other.is_rated:
        table["confidence_for"] = agrees * certainty[partner]
        table["confidence_against"] = ~agrees * certainty[partner]

    if networks.times_are_exact:
        origin = np.array([origin for _, origin in found])[owners(offsets)]
        begin = per_row(ctm.start[rows] - origin, 0)
        finish = begin + per_row(ctm.duration[rows], 0)
        start, end = networks.start[networks.word_entries], networks.end[networks.word_entries]
        # The other system's last word to begin before the middle of ours.
        scale = 1 + max(begin.max(), networks.duration.max())
        middle = networks.word_utterances * scale + (start + end) / 2
        meeting = np.searchsorted(owners(offsets) * scale + begin[:-1], middle) - 1
        meeting[meeting < offsets[networks.word_utterances]] = -1

        def overlap(index: Column) -> Column:
            shared = np.minimum(end, finish[index]) - np.maximum(start, begin[index])
            whole = np.maximum(end, finish[index]) - np.minimum(start, begin[index])
            return np.maximum(shared, 0) / np.maximum(whole, 0.01)

        table["overlap_for"], table["overlap_against"] = (
            agrees * overlap(partner),
            ~agrees * overlap(partner),
        )
        table["same_at_time"] = (theirs[meeting] == word) * overlap(meeting)
        if other.is_rated:
            table["confidence_at_time"] = certainty[meeting] * np.where(
                theirs[meeting] == word, 1, -1
            )
    return table
