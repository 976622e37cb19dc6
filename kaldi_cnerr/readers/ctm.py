"""CTM files: file, channel, start, duration, word, and perhaps a confidence."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from kaldi_cnerr.columns import Column, Floats, Ints, ints
from kaldi_cnerr.errors import InputError
from kaldi_cnerr.readers.tables import Row, read_text
from kaldi_cnerr.text import decode

ALTERNATIVE_MARKS = ("<alt_begin>", "<alt>", "<alt_end>")
"""In any case. Their rows are kept, with NaN for their numbers."""

_Value = TypeVar("_Value", bound=Hashable)


@dataclass(frozen=True)
class Ctm:
    """The columns are in the order of the file."""

    path: str | Path
    tracks: list[tuple[str, str]]
    """Each file and channel."""
    vocabulary: list[str]
    track: Ints
    start: Floats
    duration: Floats
    word: Ints
    confidence: Floats
    """NaN if the line has none, or has NA or -1."""
    line: Ints

    @cached_property
    def middle(self) -> Floats:
        return self.start + self.duration / 2

    def by_track(self) -> dict[tuple[str, str], Column]:
        """The rows of each file and channel that are words, in order of time."""
        rows = np.flatnonzero(~np.isnan(self.start))
        rows = rows[np.lexsort((self.start[rows], self.track[rows]))]
        groups = np.split(rows, np.searchsorted(self.track[rows], range(1, len(self.tracks))))
        return dict(zip(self.tracks, groups, strict=False))

    def error(self, row: int, cause: str, remedy: str) -> InputError:
        return InputError(self.path, cause, remedy, f"line {self.line[row]}")


def coded(values: Iterable[_Value]) -> tuple[list[_Value], Ints]:
    """The distinct values, as they first appear, and each value's index among them."""
    ids: dict[_Value, int] = {}
    codes = ints([ids.setdefault(value, len(ids)) for value in values])
    return list(ids), codes


def read_ctm(path: str | Path) -> Ctm:
    return parse_ctm(read_text(path), path)


def parse_ctm(data: bytes, path: str | Path) -> Ctm:
    """Columns after the sixth, such as NIST's type and speaker, are passed over."""
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    fields = np.array(data.split(), object)
    first, count, line = _rows(data)
    for row in np.flatnonzero(count < 5):
        short = Row(path, line[row], list(fields[first[row] :][: count[row]]))
        short.expect("file channel start duration word [confidence]", 5, 6)
    spellings, word = coded(fields[first + 4].tolist())
    vocabulary = list(map(decode, spellings))
    is_word = np.array([text.lower() not in ALTERNATIVE_MARKS for text in vocabulary], bool)[word]

    def numbers(column: int, meaning: str, is_given: Column) -> Floats:
        values, rows = np.full(len(first), math.nan), np.flatnonzero(is_given)
        texts = fields[first[rows] + column]
        try:
            values[rows] = texts.astype(float)
            is_sound = column == 5 or np.isfinite(values[rows]).all()
        except ValueError:
            is_sound = False
        for row, text in () if is_sound else zip(rows, texts, strict=True):
            if column < 5 or text.upper() != b"NA":
                values[row] = Row(path, line[row], [decode(text)]).number(0, meaning)
        return values

    tracks, track = coded(zip(fields[first].tolist(), fields[first + 1].tolist(), strict=True))
    start, duration = numbers(2, "start", is_word), numbers(3, "duration", is_word)
    confidence = numbers(5, "confidence", is_word & (count > 5))
    return Ctm(
        path,
        [(decode(file), decode(channel)) for file, channel in tracks],
        vocabulary,
        track,
        start,
        duration,
        word,
        np.where(confidence == -1, math.nan, confidence),
        ints(line),
    )


def _rows(data: bytes) -> tuple[Column, Column, Column]:
    """The first field, field count and line number of each row."""
    letters = np.frombuffer(b" " + data.removesuffix(b"\n") + b"\n" * bool(data), np.uint8)
    is_space = (letters == ord(" ")) | ((letters >= ord("\t")) & (letters <= ord("\r")))
    starts = np.flatnonzero(is_space[:-1] & ~is_space[1:]) + 1
    ends = np.searchsorted(starts, np.flatnonzero(letters == ord("\n")))
    count = np.diff(ends, prepend=0)
    first, rows = ends - count, np.flatnonzero(count)
    rows = rows[letters[starts[first[rows]]] != ord(";")]
    return first[rows], count[rows], rows + 1
