"""Agreement with another recogniser's words and confidences."""

import logging

import numpy as np

from kaldi_cnerr.columns import Column, offsets_of, owners
from kaldi_cnerr.errors import InputError, counted, some
from kaldi_cnerr.features.table import Aids, Table, logit, slot_sums, weighed
from kaldi_cnerr.network import Networks
from kaldi_cnerr.readers.ctm import Ctm
from kaldi_cnerr.readers.data_dir import DataDir
from kaldi_cnerr.scoring.labels import label
from kaldi_cnerr.symbols import folded_symbol, symbols

logger = logging.getLogger(__name__)


class SecondOpinion:
    """A CTM by utterance or, given the data's segments, by recording."""

    def __init__(self, ctm: Ctm, data: DataDir | None) -> None:
        self.ctm, self._segments = ctm, data.segments if data else {}
        self._middle = ctm.start + ctm.duration / 2
        self._tracks, rows = ctm.by_track(), ~np.isnan(ctm.start)
        self._files = {file: group for (file, _), group in self._tracks.items()}
        self.symbols = symbols([word.lower() for word in ctm.vocabulary])
        self.is_rated = not np.isnan(ctm.confidence[rows]).any()
        if self.is_rated and not (abs(ctm.confidence[rows] - 0.5) < 0.51).all():
            raise InputError(ctm.path, "has confidences outside 0 to 1", "Give probabilities")
        self._has_words: dict[str, bool] = {}

    def find(self, key: str) -> tuple[Column, float]:
        """An utterance's rows, and the time at which it starts."""
        rows, origin = self._files.get(key, np.zeros(0, int)), 0.0
        if not len(rows) and (segment := self._segments.get(key)):
            rows, origin = self._tracks.get((segment.file, segment.channel), rows), segment.start
            rows = rows[
                slice(*np.searchsorted(self._middle[rows], [origin, segment.end or np.inf]))
            ]
        self._has_words[key] = len(rows) > 0
        return rows, origin

    def report(self) -> None:
        """Some utterances may have no words, but if most have none it is the wrong CTM."""
        silent = sorted(key for key, has_words in self._has_words.items() if not has_words)
        cause = f"has no words for {counted(len(silent), 'utterance')}: {some(silent)}"
        if 2 * len(silent) > len(self._has_words):
            remedy = "Give a CTM of the same speech, and --data if it is by recording"
            raise InputError(self.ctm.path, cause, remedy)
        if silent:
            logger.warning(f"{self.ctm.path}: {cause}")


def extract(networks: Networks, aids: Aids) -> Table:
    if (other := aids.opinion) is None:
        return {}
    ctm, found = other.ctm, [other.find(key) for key in networks.keys]
    offsets = offsets_of([len(rows) for rows, _ in found])
    rows = np.concatenate([rows for rows, _ in found])
    ours = networks.vocabulary.hashed(networks.word, folded_symbol)
    word = ours[networks.word_entries]

    def per_row(column: Column, absent: float) -> Column:
        """With a last value that the index -1, for no partner, will find."""
        return np.append(column, np.array(absent, column.dtype))

    theirs = per_row(other.symbols[ctm.word[rows]], 0)
    # Aligned as a reference would be, so that ties fall as they will in the labels.
    aligned = label(
        [[ctm.vocabulary[w].lower() for w in ctm.word[rows].tolist()] for rows, _ in found],
        [[text.lower() for text in sentence] for sentence in networks.sentences()],
    )
    agrees, partner = ~aligned.is_wrong, aligned.partner
    wanted = np.zeros(len(networks.chosen), np.uint64)
    wanted[networks.word_slots] = theirs[partner]
    table: Table = {"agrees": 1.0 * agrees, "is_unpaired": 1.0 * (partner < 0)}
    if networks.has_rivals:
        support = slot_sums(
            networks, weighed(networks, "fifth") * (ours == wanted[networks.entry_slots])
        )
        table["our_support"] = ~agrees * np.log1p(1000 * support)
    table["their_word"] = np.where(agrees, np.uint64(0), theirs[partner])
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
