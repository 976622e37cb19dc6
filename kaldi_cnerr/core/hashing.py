# cython: boundscheck=False
"""Categorical values as 64-bit hashes of their spellings, the same in every run and vocabulary.

Saved models hold these hashes, so the functions here are part of the model format.
"""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Column

Hash: Any = cython.typedef(cython.ulonglong)
HashView: Any = cython.typedef(cython.const[cython.ulonglong][::1])
IndexView: Any = cython.typedef(cython.Py_ssize_t[::1])

MIXER = cython.declare(Hash, 0x9E3779B97F4A7C15)
GUESSES = cython.declare(cython.int, 8)


def symbol(text: str) -> int:
    code: Hash = MIXER
    letter: cython.Py_UCS4
    for letter in text:
        code = (code ^ code >> 32 ^ ord(letter)) * MIXER
    code = (code ^ code >> 32) * MIXER
    return code ^ code >> 29


def folded_symbol(text: str) -> int:
    return symbol(text.lower())


def symbols(texts: list[str]) -> Column:
    return np.array(list(map(symbol, texts)), np.uint64)


def joined(first: Column, *rest: Column) -> Column:
    """The symbol of a tuple, whose later parts may be any whole numbers."""
    for column in rest:
        mixed = first * np.uint64(MIXER)
        first = (mixed ^ mixed >> np.uint64(32)) + column.astype(np.uint64, copy=False)
    return first


def find_symbols(keys: Column, queries: Column) -> Column:
    """Each query's index in a sorted column, or -1. Hashes predict their own places."""
    key: HashView = keys
    wanted: HashView = np.ascontiguousarray(queries)
    found: IndexView = np.full(len(queries), -1, np.intp)
    density: cython.double = len(keys) / 2.0**64
    with cython.nogil:
        for query in range(wanted.shape[0]):
            low: cython.Py_ssize_t = 0
            high: cython.Py_ssize_t = key.shape[0] - 1
            guess: cython.double = wanted[query] * density
            tries: cython.int = 0
            while low <= high:
                at: cython.Py_ssize_t = (low + high) // 2
                if tries < GUESSES:
                    at = min(max(cython.cast(cython.Py_ssize_t, guess), low), high)
                if key[at] == wanted[query]:
                    found[query] = at
                    break
                if key[at] < wanted[query]:
                    low, guess = at + 1, at + (wanted[query] - key[at]) * density
                else:
                    high, guess = at - 1, at - (key[at] - wanted[query]) * density
                tries += 1
    return np.asarray(found)
