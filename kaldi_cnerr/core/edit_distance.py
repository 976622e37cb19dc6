# cython: boundscheck=False
"""Levenshtein distance between short sequences, such as phones or letters."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Column, Floats, Ints, ints

IntView: Any = cython.typedef(cython.int[::1])
FloatView: Any = cython.typedef(cython.double[::1])


def similarities(symbols: Ints, offsets: Ints, these: Column, those: Column) -> Floats:
    """For each pair of groups, 1 less their distance over the longer one's length."""
    symbol: IntView = symbols
    offset: IntView = offsets
    left: IntView = ints(these)
    right: IntView = ints(those)
    similarity: FloatView = np.empty(len(these))
    row = cython.declare(vector[cython.int])
    with cython.nogil:
        for pair in range(left.shape[0]):
            top, height = offset[left[pair]], offset[left[pair] + 1] - offset[left[pair]]
            first, width = offset[right[pair]], offset[right[pair] + 1] - offset[right[pair]]
            row.resize(width + 1)
            for j in range(width + 1):
                row[j] = j
            for i in range(height):
                diagonal: cython.int = row[0]
                row[0] = i + 1
                for j in range(width):
                    differs: cython.int = symbol[top + i] != symbol[first + j]
                    substituted = diagonal + differs
                    diagonal = row[j + 1]
                    row[j + 1] = min(substituted, min(diagonal, row[j]) + 1)
            similarity[pair] = 1 - row[width] / cython.cast(cython.double, max(height, width, 1))
    return np.asarray(similarity)
