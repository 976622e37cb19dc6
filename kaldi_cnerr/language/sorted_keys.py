# cython: boundscheck=False
"""Search a sorted column of hashes."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.columns import Column

KeyView: Any = cython.typedef(cython.const[cython.ulonglong][::1])
IndexView: Any = cython.typedef(cython.Py_ssize_t[::1])

GUESSES = cython.declare(cython.int, 8)


def find_keys(keys: Column, queries: Column) -> Column:
    """Each query's index, or -1. Hashes are evenly spread, so a value predicts its place."""
    key: KeyView = keys
    wanted: KeyView = np.ascontiguousarray(queries)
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
