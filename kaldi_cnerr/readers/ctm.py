"""CTM files: file, channel, start, duration, word, and perhaps a confidence."""

import math
from contextlib import suppress
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, coded, ints
from kaldi_cnerr.core.ctm import ALTERNATIVE_MARKS, Ctm
from kaldi_cnerr.core.text import decode
from kaldi_cnerr.kaldi.tables import Row, read_text


def read_ctm(path: str | Path) -> Ctm:
    return parse_ctm(read_text(path), path)


def parse_ctm(data: bytes, path: str | Path) -> Ctm:
    """Columns after the sixth, such as NIST's type and speaker, are passed over."""
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    fields = np.array(data.split(), object)
    first, count, line = _rows(data)
    if (count < 5).any():
        row = np.argmax(count < 5)
        short = Row(path, line[row], list(fields[first[row] : first[row] + count[row]]))
        short.expect("file channel start duration word [confidence]", 5, 6)
    spellings, word = coded(fields[first + 4].tolist())
    vocabulary = list(map(decode, spellings))
    is_word = np.array([text.lower() not in ALTERNATIVE_MARKS for text in vocabulary], bool)[word]

    def numbers(column: int, meaning: str, is_given: Column) -> Floats:
        values, rows = np.full(len(first), math.nan), np.flatnonzero(is_given)
        texts = fields[first[rows] + column]
        is_confidence = column == 5
        with suppress(ValueError):
            values[rows] = texts.astype(float)
            if is_confidence or np.isfinite(values[rows]).all():
                return values
        # One at a time, to pass over NA and to name the line of a fault.
        for row, text in zip(rows, texts, strict=True):
            if not (is_confidence and text.upper() == b"NA"):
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
    letters = np.frombuffer(b" " + data.removesuffix(b"\n") + b"\n", np.uint8)
    is_space = (letters == ord(" ")) | ((letters >= ord("\t")) & (letters <= ord("\r")))
    starts = np.flatnonzero(is_space[:-1] & ~is_space[1:]) + 1
    ends = np.searchsorted(starts, np.flatnonzero(letters == ord("\n")))
    count = np.diff(ends, prepend=0)
    first, rows = ends - count, np.flatnonzero(count)
    rows = rows[letters[starts[first[rows]]] != ord(";")]
    return first[rows], count[rows], rows + 1
