# cython: boundscheck=True
"""Print CTM lines from columns."""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Column, Ints

IntView: Any = cython.typedef(cython.int[::1])
LongView: Any = cython.typedef(cython.longlong[::1])

ROOM_FOR_NUMBERS = cython.declare(cython.const[cython.int], 72)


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
    text = cython.declare(vector[cython.char])
    size: cython.size_t = 0
    for line in range(track_of.shape[0]):
        name: bytes = tracks[track_of[line]]
        spelling: bytes = spellings[word_of[line]]
        needed: cython.size_t = size + len(name) + len(spelling) + ROOM_FOR_NUMBERS
        if needed > text.size():
            text.resize(2 * needed)
        at = _put(text.data() + size, name, len(name))
        at = _put_fixed(at, start_of[line], 3)
        at = _put_fixed(at, duration_of[line], 3)
        at = _put(_put(at, b" ", 1), spelling, len(spelling))
        at = _put(_put_fixed(at, confidence_of[line], 4), b"\n", 1)
        size = at - text.data()
    return text.data()[:size] if size else b""


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put(at: cython.p_char, text: cython.p_const_char, size: cython.size_t) -> cython.p_char:
    memcpy(at, text, size)
    return at + size


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put_fixed(at: cython.p_char, number: cython.ulonglong, decimals: cython.int) -> cython.p_char:
    """A space, then the number with a point before its last digits. Return where it ends."""
    digits: cython.int = 0
    rest = number
    while rest or digits <= decimals:
        rest //= 10
        digits += 1
    at[0], at[1 + digits - decimals] = ord(" "), ord(".")
    for place in range(digits):
        at[1 + digits - place - (place >= decimals)] = ord("0") + number % 10
        number //= 10
    return at + digits + 2
