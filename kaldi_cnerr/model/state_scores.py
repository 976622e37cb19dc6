# cython: boundscheck=False
"""Attributes times weights. Most weights are 0, and BLAS would start threads that only spin."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Column, Floats

Matrix: Any = cython.typedef(cython.const[cython.double][:, ::1])
CodeMatrix: Any = cython.typedef(cython.const[cython.Py_ssize_t][:, ::1])
Result: Any = cython.typedef(cython.double[:, ::1])


def state_scores(values: Floats, codes: Column, weights: Floats) -> Floats:
    """Columns of `weights` by words. Its rows are the real attributes, then those of the codes."""
    value: Matrix = values
    code: CodeMatrix = codes
    weight: Matrix = weights
    scores: Result = np.zeros((weights.shape[1], values.shape[1]))
    with cython.nogil:
        for column in range(scores.shape[0]):
            for attribute in range(value.shape[0]):
                factor = weight[attribute, column]
                for word in range(scores.shape[1] if factor else 0):
                    scores[column, word] += factor * value[attribute, word]
        for choice in range(code.shape[0]):
            for word in range(scores.shape[1]):
                for column in range(scores.shape[0]):
                    scores[column, word] += weight[value.shape[0] + code[choice, word], column]
    return np.asarray(scores)
