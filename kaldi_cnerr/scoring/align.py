# cython: boundscheck=False
"""Align hypotheses with references as sclite does, ties included."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.columns import Ints

IntView: Any = cython.typedef(cython.int[::1])

DIAGONAL = cython.declare(cython.uchar, 0)
INSERTION = cython.declare(cython.uchar, 1)
DELETION = cython.declare(cython.uchar, 2)


def align(
    references: Ints, reference_offsets: Ints, hypotheses: Ints, hypothesis_offsets: Ints
) -> Ints:
    """For each hypothesis word, the index of its reference word, or -1 if it is inserted."""
    reference: IntView = references
    hypothesis: IntView = hypotheses
    rows: IntView = reference_offsets
    columns: IntView = hypothesis_offsets
    partner: IntView = np.full(len(hypotheses), -1, np.int32)
    costs = cython.declare(vector[cython.int])
    moves = cython.declare(vector[cython.uchar])
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    with cython.nogil:
        for utterance in range(rows.shape[0] - 1):
            top, left = rows[utterance], columns[utterance]
            height: cython.Py_ssize_t = rows[utterance + 1] - top
            width: cython.Py_ssize_t = columns[utterance + 1] - left
            costs.resize(width + 1)
            moves.resize(height * width)
            for j in range(width + 1):
                costs[j] = 3 * j
            for i in range(height):
                diagonal: cython.int = costs[0]
                costs[0] += 3
                for j in range(width):
                    best: cython.int = diagonal + 4 * (reference[top + i] != hypothesis[left + j])
                    move = DIAGONAL
                    diagonal = costs[j + 1]
                    if costs[j] + 3 < best:
                        best, move = costs[j] + 3, INSERTION
                    if diagonal + 3 < best:
                        best, move = diagonal + 3, DELETION
                    costs[j + 1], moves[i * width + j] = best, move
            i, j = height - 1, width - 1
            while i >= 0 and j >= 0:
                move = moves[i * width + j]
                if move == DIAGONAL:
                    partner[left + j] = top + i
                i -= move != INSERTION
                j -= move != DELETION
    return np.asarray(partner)
