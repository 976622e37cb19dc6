# cython: boundscheck=True
"""Parse rows of ids, such as the lexicon that every job reads."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Ints
from kaldi_cnerr.core.errors import FormatError

IntView: Any = cython.typedef(cython.int[::1])

MAX_ID = cython.declare(cython.const[cython.int], 50_000_000)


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
