# cython: boundscheck=True
"""Print CTM lines from columns."""

from typing import Any

import cython
from cython.cimports.libcpp.string import string

from kaldi_cnerr.core.columns import Column, Ints

IntView: Any = cython.typedef(cython.int[::1])
LongView: Any = cython.typedef(cython.longlong[::1])


def format_lines(
    tracks: list[bytes],
    spellings: list[bytes],
    track: Ints,
    start: Column,
    duration: Column,
    word: Ints,
    confidence: Ints,
) -> bytes:
    """Times are in thousandths and confidences in ten-thousandths."""
    track_of: IntView = track
    start_of: LongView = start
    duration_of: LongView = duration
    word_of: IntView = word
    confidence_of: IntView = confidence
    text = cython.declare(string)
    text.reserve(64 * track_of.shape[0])
    name: bytes
    for line in range(track_of.shape[0]):
        name = tracks[track_of[line]]
        text.append(cython.cast(cython.p_char, name), len(name))
        _append_fixed(cython.address(text), start_of[line], 3)
        _append_fixed(cython.address(text), duration_of[line], 3)
        text.push_back(ord(" "))
        name = spellings[word_of[line]]
        text.append(cython.cast(cython.p_char, name), len(name))
        _append_fixed(cython.address(text), confidence_of[line], 4)
        text.push_back(ord("\n"))
    return text


@cython.cfunc
def _append_fixed(
    text: cython.pointer[string], number: cython.ulonglong, decimals: cython.int
) -> cython.void:
    """A space, then the number with a point before its last digits."""
    digits = cython.declare(cython.char[32])
    count: cython.int = 0
    while number or count <= decimals:
        digits[count] = ord("0") + number % 10
        number //= 10
        count += 1
    text.push_back(ord(" "))
    while count:
        if count == decimals:
            text.push_back(ord("."))
        count -= 1
        text.push_back(digits[count])
