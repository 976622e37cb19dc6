"""CTM files: file, channel, start, duration, word, and perhaps a confidence."""

import math
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, Ints, floats, ints
from kaldi_cnerr.core.ctm import ALTERNATIVE_MARKS, Ctm
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.text import decode
from kaldi_cnerr.kaldi.tables import Row, read_text

_BYTES_AT_ONCE = 1 << 18
"""Split into fields, text takes ten times its size."""
_LINE_END = re.compile(rb"\r\n?|\n")
_NOT_FINITE = re.compile(rb"[-+]?(nan|inf|infinity)", re.IGNORECASE)
_MARKS = frozenset(mark.encode() for mark in ALTERNATIVE_MARKS)


def read_ctm(path: str | Path) -> Ctm:
    return parse_ctm(read_text(path), path)


def parse_ctm(data: bytes, path: str | Path) -> Ctm:
    """Columns after the sixth, such as NIST's type and speaker, are passed over."""
    tracks: dict[tuple[bytes, bytes], int] = {}
    spellings: dict[bytes, int] = {}
    marks: set[int] = set()
    track, word, line = array("i"), array("i"), array("i")  # These grow in place.
    start, duration = _Numbers(path, 2, "start"), _Numbers(path, 3, "duration")
    confidence = _Numbers(path, 5, "confidence")
    for piece in _pieces(data):
        piece.check_layout(path)
        names, words = zip(piece.column(0), piece.column(1), strict=True), piece.column(4)
        track.fromlist([tracks.setdefault(name, len(tracks)) for name in names])
        known = len(spellings)
        codes = ints([spellings.setdefault(text, len(spellings)) for text in words])
        word.frombytes(codes.tobytes())
        line.frombytes(piece.line.tobytes())
        new = np.flatnonzero(codes >= known).tolist()
        marks.update(codes[row] for row in new if words[row].lower() in _MARKS)
        is_word = ~np.isin(codes, list(marks))
        start.add(piece, is_word)
        duration.add(piece, is_word)
        confidence.add(piece, is_word & (piece.count > 5))
    return Ctm(
        path,
        [(decode(file), decode(channel)) for file, channel in tracks],
        list(map(decode, spellings)),
        ints(track),
        start.finish(),
        duration.finish(),
        ints(word),
        confidence.finish(),
        ints(line),
    )


class _Piece:
    """Some whole lines, split into fields."""

    def __init__(self, text: bytes, lines_before: int) -> None:
        self.fields = np.array(text.split(), object)
        self.first, self.count, line = _rows(text)
        self.line: Ints = ints(line + lines_before)

    def check_layout(self, path: str | Path) -> None:
        if (self.count < 5).any():
            row = np.argmax(self.count < 5)
            fields = self.fields[self.first[row] : self.first[row] + self.count[row]]
            short = Row(path, self.line[row], list(fields))
            short.expect("file channel start duration word [confidence]", 5, 6)

    def column(self, index: int) -> list[bytes]:
        return self.fields[self.first + index].tolist()


def _pieces(data: bytes) -> Iterator[_Piece]:
    start = lines = 0
    while start < len(data):
        line_end = _LINE_END.search(data, start + _BYTES_AT_ONCE)
        end = line_end.end() if line_end else len(data)
        text = data[start:end].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield _Piece(text, lines)
        start, lines = end, lines + text.count(b"\n")


class _Numbers:
    """A column of numbers. Its fault waits for the end, so as not to depend on the pieces."""

    def __init__(self, path: str | Path, column: int, meaning: str) -> None:
        self._path, self._column, self._meaning = path, column, meaning
        self._is_confidence = meaning == "confidence"
        self._values = array("d")
        self._fault: InputError | None = None

    def add(self, piece: _Piece, is_given: Flags) -> None:
        self._values.frombytes(self._read(piece, is_given).tobytes())

    def _read(self, piece: _Piece, is_given: Flags) -> Floats:
        values, rows = np.full(len(is_given), math.nan), np.flatnonzero(is_given)
        texts = piece.fields[piece.first[rows] + self._column]
        with suppress(ValueError):
            values[rows] = texts.astype(float)
            if self._is_confidence or np.isfinite(values[rows]).all():
                return values
        # One at a time, to pass over NA and to name the line of a fault.
        try:
            for row, text in zip(rows, texts, strict=True):
                if self._is_confidence and _NOT_FINITE.fullmatch(text):
                    values[row] = float(text)
                elif not (self._is_confidence and text.upper() == b"NA"):
                    field = Row(self._path, piece.line[row], [decode(text)])
                    values[row] = field.number(0, self._meaning)
        except InputError as fault:
            self._fault = self._fault or fault
        return values

    def finish(self) -> Floats:
        """A confidence of -1 is none, like NA and `nan`."""
        if self._fault:
            raise self._fault
        values = floats(self._values)
        if self._is_confidence:
            values[values == -1] = math.nan
        return values


def _rows(data: bytes) -> tuple[Column, Column, Column]:
    """The first field, field count and line number of each row."""
    letters = np.frombuffer(b" " + data.removesuffix(b"\n") + b"\n", np.uint8)
    is_space = (letters == ord(" ")) | ((letters >= ord("\t")) & (letters <= ord("\r")))
    starts = np.flatnonzero(is_space[:-1] & ~is_space[1:]) + 1
    ends = np.searchsorted(starts, np.flatnonzero(letters == ord("\n")))
    count = np.diff(ends, prepend=0)
    first, rows = ends - count, np.flatnonzero(count)
    rows = rows[letters[starts[first[rows]]] != ord(";")]
    return first[rows], count[rows], rows + 1
