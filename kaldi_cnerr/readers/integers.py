# cython: boundscheck=True
"""Parse a lang directory's two large tables of ids, which every job reads."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.columns import Ints
from kaldi_cnerr.errors import FormatError

IntView: Any = cython.typedef(cython.int[::1])

MAX_ID = cython.declare(cython.int, 50_000_000)


def parse_integer_rows(text: bytes) -> tuple[Ints, Ints]:
    """The numbers, and the offsets of the rows that have any."""
    text += b"\n"
    values: IntView = np.empty(len(text) // 2, np.int32)
    offsets: IntView = np.empty(len(text) // 2 + 1, np.int32)
    count: cython.int = 0
    rows: cython.int = 0
    line: cython.int = 1
    number: cython.int = -1
    byte: cython.uchar
    offsets[0] = 0
    for byte in text:
        if ord("0") <= byte <= ord("9") and number <= MAX_ID:
            number = 10 * max(number, 0) + byte - ord("0")
            continue
        if byte > ord(" ") or number > MAX_ID:
            raise FormatError(f"expected whole numbers up to {MAX_ID:,}", f"line {line}")
        if number >= 0:
            values[count], number = number, -1
            count += 1
        if (byte == ord("\n") or byte == ord("\r")) and count > offsets[rows]:
            rows += 1
            offsets[rows] = count
        line += byte == ord("\n")
    return np.asarray(values)[:count], np.asarray(offsets)[: rows + 1]


def parse_numbered_lines(text: bytes) -> list[str] | None:
    """The words of a symbol table as Kaldi writes it: `word 0`, `word 1` and so on. Else None."""
    data: cython.p_const_char = text
    size: cython.Py_ssize_t = len(text)
    at: cython.Py_ssize_t = 0
    words: list[str] = []
    while at < size:
        start = at
        # Bytes end with a NUL, which stops both scans.
        while cython.cast(cython.uchar, data[at]) > ord(" "):
            at += 1
        stop, at = at, at + (data[at] == ord(" "))
        number: cython.Py_ssize_t = 0
        while ord("0") <= data[at] <= ord("9") and number <= MAX_ID:
            number = 10 * number + data[at] - ord("0")
            at += 1
        if stop == start or at <= stop + 1 or data[at] != ord("\n") or number != len(words):
            return None
        words.append(data[start:stop].decode("utf-8", "surrogateescape"))
        at += 1
    return words
