# cython: boundscheck=False
"""Categorical values as 64-bit hashes of their spellings, the same in every run and vocabulary.

Saved models hold these hashes, so the functions here are part of the model format.
"""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Column, Ints, ints

Hash: Any = cython.typedef(cython.ulonglong)
HashView: Any = cython.typedef(cython.const[cython.ulonglong][::1])
IntView: Any = cython.typedef(cython.int[::1])
IndexView: Any = cython.typedef(cython.Py_ssize_t[::1])

MIXER = cython.declare(Hash, 0x9E3779B97F4A7C15)
MOST_BUCKET_BITS = 16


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


def index_symbols(keys: Column) -> Ints:
    """Where each bucket of a sorted column starts. A hash's top bits are its bucket."""
    bits = min(len(keys).bit_length() + 1, MOST_BUCKET_BITS)
    edges = np.arange(1 << bits, dtype=np.uint64) << np.uint64(64 - bits)
    return ints(np.append(keys.searchsorted(edges), len(keys)))


def find_symbols(keys: Column, buckets: Ints, queries: Column) -> Column:
    """Each query's index in a sorted column, or -1."""
    key: HashView = keys
    bucket: IntView = buckets
    wanted: HashView = np.ascontiguousarray(queries)
    found: IndexView = np.empty(len(queries), np.intp)
    shift: cython.int = 65 - (len(buckets) - 1).bit_length()
    with cython.nogil:
        for query in range(wanted.shape[0]):
            low, high = bucket[wanted[query] >> shift], bucket[(wanted[query] >> shift) + 1]
            while high - low > 1:
                middle: cython.int = (low + high) // 2
                if key[middle] <= wanted[query]:
                    low = middle
                else:
                    high = middle
            found[query] = low if low < high and key[low] == wanted[query] else -1
    return np.asarray(found)
