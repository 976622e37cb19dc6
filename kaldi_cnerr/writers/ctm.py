"""CTM files as sclite and rover want them: sorted and fixed-point."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, pairwise
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from kaldi_cnerr.core.columns import (
    Column,
    Flags,
    Ints,
    coded,
    columns_of,
    distinct,
    ints,
    offsets_of,
    owners,
    shifted,
    spans,
)
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import Vocabulary
from kaldi_cnerr.core.records import record
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.core.text import encode
from kaldi_cnerr.kaldi.data_dir import DataDir, segment_of
from kaldi_cnerr.writers.ctm_lines import format_lines

if TYPE_CHECKING:
    from kaldi_cnerr.kaldi.filters import WordFilter

_LINES_AT_ONCE = 1 << 16


@record
class CtmWords:
    """A batch as a CTM needs it: milliseconds into the utterance, and ten-thousandths."""

    keys: list[str]
    tracks: Mapping[str, tuple[str, str]]
    vocabulary: Vocabulary
    utterance: Ints
    start: Column
    end: Column
    word: Ints
    confidence: Ints
    posterior: Ints
    is_filler: Flags

    @staticmethod
    def of(scored: Scored) -> "CtmWords":
        networks = scored.networks
        if not networks.is_timed:
            remedy = "Give the times of Kaldi sausages with `times`, or use JSON Lines"
            cause = "the input has no times, and a CTM needs them"
            raise InputError(f"utterance {networks.keys[0]}", cause, remedy)
        start, end = (np.rint(time * 1000).astype(np.int64) for time in scored.times)
        # Words that round to one instant must still keep their order.
        start = _rising(start, networks.word_utterances)
        if networks.has_rivals:  # Such words overlap only by rounding.
            end = np.minimum(end, shifted(start, networks.word_offsets, 1, end.max(initial=0)))
        return CtmWords(
            networks.keys,
            networks.tracks,
            networks.vocabulary,
            networks.word_utterances,
            start,
            end,
            networks.words,
            ints(np.rint(scored.confidence * 10_000)),
            ints(np.rint(np.nan_to_num(networks.posterior[networks.word_entries]) * 10_000)),
            networks.is_filler,
        )

    def compact(self) -> "CtmWords":
        """With only the spellings that it uses."""
        used = distinct(self.word)
        vocabulary = Vocabulary(self.vocabulary.spell(used))
        return replace(self, vocabulary=vocabulary, word=ints(used.searchsorted(self.word)))

    def rewritten(self, rewrite: "WordFilter") -> "CtmWords":
        """Words that are joined get their whole span and their lowest confidence.

        A word that becomes several shares its time among them. It may also become none.
        """
        if not len(self.word):
            return self
        words = self.vocabulary.spell(self.word)
        edges = np.searchsorted(self.utterance, np.arange(len(self.keys) + 1)).tolist()
        pieces = list(chain.from_iterable(rewrite([words[a:b] for a, b in pairwise(edges)])))
        first = offsets_of([piece.size for piece in pieces])[:-1]
        joined = replace(
            self.take(first),
            end=np.maximum.reduceat(self.end, first),
            confidence=np.minimum.reduceat(self.confidence, first),
            posterior=np.minimum.reduceat(self.posterior, first),
        )
        counts = ints([len(piece.words) for piece in pieces])
        rows = owners(offsets_of(counts))
        batch, nth = joined.take(rows), spans(np.zeros_like(counts), counts)
        share = (batch.end - batch.start) / counts[rows]
        start, end = (batch.start + np.rint(share * n).astype(np.int64) for n in (nth, nth + 1))
        spellings, word = coded(part for piece in pieces for part in piece.words)
        return replace(batch, vocabulary=Vocabulary(spellings), word=word, start=start, end=end)

    def take(self, words: Column) -> "CtmWords":
        columns = {name: column[words] for name, column in columns_of(self).items()}
        return replace(self, **columns)  # type: ignore[arg-type]


class CtmWriter:
    """Gathers words, at 28 bytes each, since the last utterance read may sort first."""

    def __init__(self, data: DataDir | None) -> None:
        self._data = data
        self._tracks: dict[tuple[str, str], int] = {}
        self._columns: list[list[Column]] = [[], [], [], [], []]
        self._spellings: list[bytes] = []
        self._vocabulary: Vocabulary | None = None
        self._places = np.zeros(0, np.int32)
        """Per word of the latest vocabulary: its index in `_spellings`, or -1."""
        self.utterances = self.words = 0

    def add(self, batch: CtmWords) -> None:
        segments = [segment_of(key, self._data, batch.tracks.get(key)) for key in batch.keys]
        track = [self._tracks.setdefault((s.file, s.channel), len(self._tracks)) for s in segments]
        origin = np.array([round(s.start * 1000) for s in segments], np.int64)[batch.utterance]
        word = self._spelled(batch.vocabulary, batch.word)
        start, end = batch.start + origin, batch.end + origin
        columns: list[Column] = [ints(track)[batch.utterance], start, end, word, batch.confidence]
        for store, column in zip(self._columns, columns, strict=True):
            store.append(column)
        self.utterances += len(segments)
        self.words += len(word)

    def write(self, stream: BinaryIO) -> None:
        if not self.words:
            return
        track, start, end, word, confidence = map(_joined, self._columns)
        # A space sorts before any letter, so the files are in order and then their channels.
        names = [encode(f"{file} {channel}") for file, channel in self._tracks]
        ranked = sorted(range(len(names)), key=names.__getitem__)
        order = np.lexsort((start, np.argsort(ranked).astype(np.int32).take(track)))
        for first in range(0, len(order), _LINES_AT_ONCE):
            rows = order[first : first + _LINES_AT_ONCE]
            duration = np.maximum(end[rows] - start[rows], 1)
            columns = track[rows], start[rows], duration, word[rows], confidence[rows]
            stream.write(format_lines(names, self._spellings, *columns))

    def _spelled(self, vocabulary: Vocabulary, words: Ints) -> Ints:
        """Each word's index in `_spellings`. Most batches share a vocabulary, which may grow."""
        if vocabulary is not self._vocabulary:
            self._vocabulary, self._places = vocabulary, self._places[:0]
        if (lacking := len(vocabulary) - len(self._places)) > 0:
            self._places = np.append(self._places, np.full(lacking, -1, np.int32))
        new = distinct(words[self._places.take(words) < 0])
        self._places[new] = len(self._spellings) + np.arange(len(new))
        self._spellings += map(encode, vocabulary.spell(new))
        return self._places.take(words)


def _joined(pieces: list[Column]) -> Column:
    """The pieces give way to the whole, so that the words are not held twice."""
    pieces[:] = [np.concatenate(pieces)]
    return pieces[0]


def _rising(times: Column, groups: Column) -> Column:
    """Delay each time as little as will make it later than the one before it in its group."""
    stride = 2 * abs(times).max(initial=0) + len(times)  # Keeps the groups apart.
    ramp = np.arange(len(times)) - groups.astype(np.int64) * stride
    return np.maximum.accumulate(times - ramp) + ramp
