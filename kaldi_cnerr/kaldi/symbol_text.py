# cython: boundscheck=True
"""Find the symbols in the bytes of a symbol table. Few of them are ever needed as strings."""

import struct
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.string import memcpy

from kaldi_cnerr.core.columns import Column, Ints

IntRows: Any = cython.typedef(cython.int[:, ::1])
IndexView: Any = cython.typedef(cython.Py_ssize_t[::1])

MAX_ID = cython.declare(cython.const[cython.int], 50_000_000)


def parse_symbol_lines(text: bytes) -> Ints | None:
    """A row for each line: the id, and where the symbol starts and stops.

    None unless every line is `symbol id`, with one space.
    """
    data: cython.p_const_uchar = text
    size: cython.Py_ssize_t = len(text)
    at: cython.Py_ssize_t = 0
    line: cython.Py_ssize_t = 0
    rows: IntRows = np.empty((size // 4 + 1, 3), np.int32)
    while at < size:
        start = at
        # Bytes end with a NUL, which stops both scans.
        while data[at] > ord(" "):
            at += 1
        stop, at = at, at + (data[at] == ord(" "))
        number: cython.int = 0
        while ord("0") <= data[at] <= ord("9") and number <= MAX_ID:
            number = 10 * number + data[at] - ord("0")
            at += 1
        if stop == start or at <= stop + 1 or data[at] != ord("\n"):
            return None
        rows[line, 0], rows[line, 1], rows[line, 2] = number, start, stop
        at, line = at + 1, line + 1
    return np.asarray(rows)[:line]


def parse_binary_symbols(
    block: bytes, at: cython.Py_ssize_t, count: cython.Py_ssize_t
) -> tuple[Ints, int]:
    """The same rows, from entries that are a size, a symbol and an id; and where they end."""
    data: cython.p_const_char = block
    rows: IntRows = np.empty((count, 3), np.int32)
    size: cython.uint = 0
    number: cython.ulonglong = 0
    for index in range(count):
        if at + 12 <= len(block):
            memcpy(cython.address(size), data + at, 4)
        if at + 12 + size > len(block):
            raise struct.error("the symbol table is cut short")
        memcpy(cython.address(number), data + at + 4 + size, 8)
        rows[index, 0] = min(number, cython.cast(cython.ulonglong, MAX_ID))
        rows[index, 1], rows[index, 2] = at + 4, at + 4 + size
        at += 12 + size
    return np.asarray(rows), at


def rows_by_id(rows: IntRows, count: int) -> tuple[Ints, list[int]]:
    """Each id's start and stop, both 0 if it is skipped; and the rows whose id comes again.

    Of two symbols with one id the later stands, as in OpenFst.
    """
    places: IntRows = np.zeros((count, 2), np.int32)
    repeats: list[int] = []
    for row in range(rows.shape[0] - 1, -1, -1):
        number = rows[row, 0]
        if places[number, 1]:
            repeats.append(row)
        else:
            places[number, 0], places[number, 1] = rows[row, 1], rows[row, 2]
    return np.asarray(places), repeats


def symbols_at(text: bytes, places: IntRows, ids: Column) -> list[str]:
    data: cython.p_const_char = text
    wanted: IndexView = np.array(ids, np.intp)
    return [
        data[places[wanted[at], 0] : places[wanted[at], 1]].decode("utf-8", "surrogateescape")
        for at in range(wanted.shape[0])
    ]
