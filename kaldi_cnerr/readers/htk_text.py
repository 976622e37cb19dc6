# cython: boundscheck=False
"""Find lines, fields and numbers in HTK's text. The zero that ends Python's bytes ends a scan."""

import builtins
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.string import memchr
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Column, Floats

Size: Any = cython.typedef(cython.Py_ssize_t)
SizeView: Any = cython.typedef(cython.Py_ssize_t[::1])
FloatView: Any = cython.typedef(cython.double[::1])
Field: Any = cython.struct(line=cython.Py_ssize_t, start=cython.Py_ssize_t)

EXACT_POWERS = cython.declare(vector[cython.double], [float(f"1e{n}") for n in range(23)])
EXACT_DIGITS = cython.declare(cython.int, 15)


def end_of_lines(text: bytes, start: Size) -> int:
    """Where this line ends; for a node or a link, the last of those that follow it directly."""
    data: cython.p_const_char = text
    size, kind = len(text), data[start]
    is_run: cython.bint = kind in b"IJ" and data[start + 1] == ord("=")
    while True:
        newline = cython.cast(cython.p_const_char, memchr(data + start, ord("\n"), size - start))
        if not newline:
            return size
        start = newline - data + 1
        if not (is_run and data[start] == kind and data[start + 1] == ord("=")):
            return start - 1


@cython.final
@cython.cclass
class FieldIndex:
    """The fields of some lines. They follow a space, a tab or the start of a line."""

    text: bytes
    by_initial: vector[vector[Field]]
    line_count = cython.declare(Size, visibility="readonly")

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.by_initial.resize(256)
        data: cython.p_const_uchar = text
        size = len(text)
        line: Size = 0
        at: Size = 0
        while at < size:
            if not _is_space(data[at]):
                self.by_initial[data[at]].push_back(Field(line, at))
            while at < size and (data[at] > ord(" ") or data[at] not in b" \t\n"):
                at += 1
            line += data[at] == ord("\n")
            at += 1
        self.line_count = line + (size > 0)

    def has(self, prefix: bytes) -> bool:
        fields = cython.address(self.by_initial[cython.cast(cython.uchar, prefix[0])])
        for index in range(fields.size()):
            if self.starts_with(fields[0][index].start, prefix):
                return True
        return False

    def find(self, prefixes: list[bytes]) -> Column:
        """Per line: where its first value after one of these starts, or -1."""
        found = np.full(self.line_count, -1, np.intp)
        starts: SizeView = found
        data: cython.p_const_uchar = self.text
        size = len(self.text)
        prefix: bytes
        for prefix in prefixes:
            fields = cython.address(self.by_initial[cython.cast(cython.uchar, prefix[0])])
            for index in range(fields.size()):
                field = fields[0][index]
                start = field.start + len(prefix)
                if 0 <= starts[field.line] < start or not self.starts_with(field.start, prefix):
                    continue
                if start < size and not _is_space(data[start]):
                    starts[field.line] = start
        return found

    def values(self, starts: SizeView) -> list[bytes]:
        return [self.value(starts[line]) for line in range(starts.shape[0])]

    def numbers(self, starts: SizeView) -> Floats:
        """0 where there is no value."""
        found = np.zeros(starts.shape[0])
        numbers: FloatView = found
        data: cython.p_const_uchar = self.text
        for line in range(starts.shape[0]):
            start = starts[line]
            if start >= 0 and not _read_short_number(data + start, cython.address(numbers[line])):
                # Cython's own `float` words some of its errors differently.
                numbers[line] = builtins.float(self.value(start))
        return found

    @cython.cfunc
    def value(self, start: Size) -> bytes:
        data: cython.p_const_uchar = self.text
        end = start
        while 0 <= end < len(self.text) and not _is_space(data[end]):
            end += 1
        return self.text[start:end]

    @cython.cfunc
    @cython.inline
    def starts_with(self, start: Size, prefix: bytes) -> cython.bint:
        data: cython.p_const_char = self.text
        wanted: cython.p_const_char = prefix
        at: Size = 0
        while wanted[at] and wanted[at] == data[start + at]:
            at += 1
        return not wanted[at]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_space(byte: cython.uchar) -> cython.bint:
    return byte == ord(" ") or ord("\t") <= byte <= ord("\r")


@cython.cfunc
@cython.exceptval(check=False)
def _read_short_number(text: cython.p_const_uchar, number: cython.p_double) -> cython.bint:
    """Succeeds if its digits and its power of ten are exact, so that it rounds as `float` does."""
    is_negative: cython.bint = text[0] == ord("-")
    whole: cython.ulonglong = 0
    exponent: cython.ulonglong = 0
    decimals: Size = 0
    at: Size = is_negative
    digits = _read_digits(text + at, cython.address(whole))
    at += digits
    if text[at] == ord("."):
        decimals = _read_digits(text + at + 1, cython.address(whole))
        at += 1 + decimals
    if text[at] == ord("e") and text[at + 1] == ord("-"):
        exponent_digits = _read_digits(text + at + 2, cython.address(exponent))
        if not 0 < exponent_digits <= 2:
            return False
        at += 2 + exponent_digits
    exponent += decimals
    is_exact: cython.bint = 0 < digits + decimals <= EXACT_DIGITS and exponent < EXACT_POWERS.size()
    if not is_exact or not _is_space(text[at]):
        return False
    value: cython.double = whole / EXACT_POWERS[exponent]
    number[0] = -value if is_negative else value
    return True


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _read_digits(text: cython.p_const_uchar, whole: cython.p_ulonglong) -> Size:
    """Appends them to `whole`, and says how many there were."""
    count: Size = 0
    value = whole[0]
    while ord("0") <= text[count] <= ord("9"):
        value = 10 * value + (text[count] - ord("0"))
        count += 1
    whole[0] = value
    return count
