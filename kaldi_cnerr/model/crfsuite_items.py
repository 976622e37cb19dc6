# cython: boundscheck=True
"""Words as python-crfsuite takes them, which is a dictionary for each."""

from typing import Any

import cython

from kaldi_cnerr.model.taught_words import TaughtWords

Values: Any = cython.typedef(cython.float[:, ::1])
Codes: Any = cython.typedef(cython.Py_ssize_t[:, ::1])
FloatView: Any = cython.typedef(cython.double[::1])


def items_of(
    words: TaughtWords, names: list[bytes], start: cython.int, stop: cython.int
) -> list[dict[bytes, float]]:
    """Each word's inputs by name, less those that are 0."""
    values: Values = words.values
    codes: Codes = words.codes
    code_value: FloatView = words.code_values
    items = []
    for word in range(start, stop):
        item: dict[bytes, float] = {}
        for real in range(values.shape[0]):
            if values[real, word]:
                item[names[real]] = values[real, word]
        for row in range(codes.shape[0]):
            if code_value[codes[row, word]]:
                item[names[codes[row, word]]] = code_value[codes[row, word]]
        items.append(item)
    return items
