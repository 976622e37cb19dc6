# cython: boundscheck=False
"""Products with the categorical part of a design matrix, which is held as rows of codes."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Floats

Codes: Any = cython.typedef(cython.Py_ssize_t[:, ::1])
FloatView: Any = cython.typedef(cython.double[::1])


def sum_by_word(codes: Codes, weights: FloatView) -> Floats:
    """Per word: the sum of its codes' weights."""
    sums: FloatView = np.zeros(codes.shape[1])
    for row in range(codes.shape[0]):
        for word in range(codes.shape[1]):
            sums[word] += weights[codes[row, word]]
    return np.asarray(sums)


def sum_by_code(codes: Codes, amounts: FloatView, count: int) -> Floats:
    """Per code: the sum of its words' amounts."""
    sums: FloatView = np.zeros(count)
    for word in range(codes.shape[1]):
        for row in range(codes.shape[0]):
            sums[codes[row, word]] += amounts[word]
    return np.asarray(sums)
