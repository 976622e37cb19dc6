# cython: boundscheck=False
"""Forward-backward over a linear chain with any number of labels."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Floats, Ints, floats

IntView: Any = cython.typedef(cython.int[::1])
Matrix: Any = cython.typedef(cython.double[:, ::1])


def forward_backward(scores: Floats, transitions: Floats, offsets: Ints) -> tuple[Floats, Floats]:
    """Each word's marginals, and its backward message times its potentials, summing to 1.

    `scores` is words by labels and `transitions` previous label by label, both as logarithms.
    Given the label before, a word's label is distributed as that transition times the message.
    """
    potential: Matrix = floats(np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -300)))
    step: Matrix = floats(np.exp(transitions))
    bounds: IntView = offsets
    marginal: Matrix = np.empty_like(potential)
    message: Matrix = np.empty_like(potential)
    labels = step.shape[0]
    with cython.nogil:
        for sequence in range(bounds.shape[0] - 1):
            first, last = bounds[sequence], bounds[sequence + 1] - 1
            for word in range(last, first - 1, -1):
                for label in range(labels):
                    onward: cython.double = word == last
                    for after in range(labels if word < last else 0):
                        onward += step[label, after] * message[word + 1, after]
                    message[word, label] = potential[word, label] * onward
                _normalise(message, word)
            for word in range(first, last + 1):
                for label in range(labels):
                    marginal[word, label] = message[word, label] if word == first else 0
                for before in range(labels if word > first else 0):
                    total: cython.double = 0
                    for label in range(labels):
                        total += step[before, label] * message[word, label]
                    weight = marginal[word - 1, before] / total
                    for label in range(labels):
                        marginal[word, label] += weight * step[before, label] * message[word, label]
    return np.asarray(marginal), np.asarray(message)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _normalise(rows: Matrix, row: cython.Py_ssize_t) -> cython.void:
    total: cython.double = 0
    for column in range(rows.shape[1]):
        total += rows[row, column]
    for column in range(rows.shape[1]):
        rows[row, column] /= total
