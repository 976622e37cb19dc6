"""CTM files as sclite and rover want them: sorted, fixed-point, and never overlapping."""

from collections.abc import Callable
from typing import BinaryIO

import numpy as np

from kaldi_cnerr.columns import Column, ints
from kaldi_cnerr.network import Vocabulary
from kaldi_cnerr.readers.data_dir import Segment
from kaldi_cnerr.scored import Scored
from kaldi_cnerr.text import encode
from kaldi_cnerr.writers.ctm_lines import format_lines

_LINES_AT_ONCE = 1 << 16


class CtmWriter:
    """Gathers words, at 28 bytes each, since the last utterance read may sort first."""

    def __init__(self, locate: Callable[[str], Segment], drop_noise: bool = False) -> None:
        self._locate, self._drop_noise = locate, drop_noise
        self._tracks: dict[tuple[bytes, bytes], int] = {}
        self._spellings = Vocabulary(())
        self._columns: list[list[Column]] = [[], [], [], [], []]
        self.utterances = self.words = self.dropped = 0

    def add(self, scored: Scored) -> None:
        networks = scored.networks
        segments = [self._locate(key) for key in networks.keys]
        names = [(encode(segment.file), encode(segment.channel)) for segment in segments]
        track = ints([self._tracks.setdefault(name, len(self._tracks)) for name in names])
        origin = np.array([segment.start for segment in segments])[networks.word_utterances]
        start, end = (np.rint((time + origin) * 1000).astype(np.int64) for time in scored.times)
        word = ints(networks.vocabulary.map(networks.words, self._spellings.add))
        confidence = ints(np.rint(scored.confidence * 10_000))
        kept = ~networks.is_filler if self._drop_noise else np.ones(len(word), bool)
        # Words that round to one instant must still keep their order.
        start = _rising(start, networks.word_utterances)
        columns = track[networks.word_utterances], start, end, word, confidence
        for store, column in zip(self._columns, columns, strict=True):
            store.append(column[kept])
        self.utterances += len(segments)
        self.words += int(kept.sum())
        self.dropped += int((~kept).sum())

    def write(self, stream: BinaryIO) -> None:
        if not self.words:
            return
        track, start, end, word, confidence = map(np.concatenate, self._columns)
        names = sorted(self._tracks)
        track = ints(np.argsort([self._tracks[name] for name in names]))[track]
        order = np.lexsort((start, track))
        track, end = track[order], end[order]
        start = _rising(start[order], track)
        np.minimum(end[:-1], start[1:], out=end[:-1], where=track[:-1] == track[1:])
        duration = np.maximum(end - start, 1)
        prefixes = [b" ".join(name) for name in names]
        spellings = list(map(encode, self._spellings.spellings))
        for first in range(0, len(order), _LINES_AT_ONCE):
            rows = slice(first, first + _LINES_AT_ONCE)
            columns = track[rows], start[rows], duration[rows], word[order[rows]]
            stream.write(format_lines(prefixes, spellings, *columns, confidence[order[rows]]))


def _rising(times: Column, groups: Column) -> Column:
    """Delay each time as little as will make it later than the one before it in its group."""
    ramp = np.arange(len(times)) - groups.astype(np.int64) * (times.max(initial=0) + len(times))
    return np.maximum.accumulate(times - ramp) + ramp
