# cython: boundscheck=True
"""Parse a lang directory's two large tables of ids, which every job reads."""

import struct
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.string import memcpy

from kaldi_cnerr.core.columns import Ints
from kaldi_cnerr.core.errors import FormatError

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


def parse_symbol_lines(text: bytes) -> tuple[list[str], Ints] | None:
    """The symbols and ids of a table whose every line is `symbol id`, with one space. Else None."""
    data: cython.p_const_char = text
    size: cython.Py_ssize_t = len(text)
    at: cython.Py_ssize_t = 0
    symbols: list[str] = []
    ids: IntView = np.empty(size // 4 + 1, np.int32)
    while at < size:
        start = at
        # Bytes end with a NUL, which stops both scans.
        while cython.cast(cython.uchar, data[at]) > ord(" "):
            at += 1
        stop, at = at, at + (data[at] == ord(" "))
        number: cython.int = 0
        while ord("0") <= data[at] <= ord("9") and number <= MAX_ID:
            number = 10 * number + data[at] - ord("0")
            at += 1
        if stop == start or at <= stop + 1 or data[at] != ord("\n"):
            return None
        ids[len(symbols)] = number
        symbols.append(data[start:stop].decode("utf-8", "surrogateescape"))
        at += 1
    return symbols, np.asarray(ids)[: len(symbols)]


def parse_binary_symbols(
    block: bytes, at: cython.Py_ssize_t, count: cython.Py_ssize_t
) -> tuple[list[str], Ints, int]:
    """Each entry is a size, a symbol and an id. Return the symbols, the ids and where they end."""
    data: cython.p_const_char = block
    symbols: list[str] = []
    ids: IntView = np.empty(count, np.int32)
    size: cython.uint = 0
    number: cython.ulonglong = 0
    for index in range(count):
        if at + 12 <= len(block):
            memcpy(cython.address(size), data + at, 4)
        if at + 12 + size > len(block):
            raise struct.error("the symbol table is cut short")
        symbols.append(data[at + 4 : at + 4 + size].decode("utf-8", "surrogateescape"))
        memcpy(cython.address(number), data + at + 4 + size, 8)
        ids[index] = min(number, cython.cast(cython.ulonglong, MAX_ID))
        at += 12 + size
    return symbols, np.asarray(ids), at
