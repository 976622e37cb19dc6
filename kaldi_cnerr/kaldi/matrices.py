"""Tables of matrices and vectors. This is the one module that imports kaldiio.

We walk archives ourselves and hand kaldiio only matrices, because its own readers unpickle an entry
that begins with PKL, and lose the exit status of a pipe.
"""

import io
import logging
import re
import struct
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, BinaryIO

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import InputError, counted
from kaldi_cnerr.core.text import decode
from kaldi_cnerr.kaldi.specifiers import (
    ScriptLine,
    open_specified,
    parse_rspecifier,
    parse_script,
)
from kaldi_cnerr.kaldi.streams import Unreadable, open_kaldi

logger = logging.getLogger(__name__)

_KEY = re.compile(rb"\s*(\S+) ")
_SCRIPT = re.compile(
    rb"\s*\S+[ \t]+(?:[^\s\0[][^\n\0]*(?::\d+|\|)|\S+\.\w+)(?: *\[[\d:,]+\])?\s*(?:\n|\Z)"
)
_RANGE = re.compile(r"(?::|(\d{1,9}):(\d{1,9}))(?:,(?::|(\d{1,9}):(\d{1,9})))?")
_ROWS_PAST_END = 3
"""Kaldi lets a range overrun by this much, since segments' times are rounded."""


def read_matrices(name: str) -> dict[str, Callable[[], Column]]:
    """A way to get each key's matrix. An archive is held in memory; a script's files are not."""
    with open_specified(name) as stream:
        data = stream.read()
    rspecifier = parse_rspecifier(name)
    is_script = rspecifier.is_script if rspecifier else _SCRIPT.match(data)
    if is_script:
        return _index_script(data, name, may_run=bool(rspecifier))
    archive = io.BytesIO(data)
    matrices: dict[str, Callable[[], Column]] = {}
    try:
        while key := _KEY.match(data, archive.tell()):
            archive.seek(key.end())
            matrix = _read_matrix(archive, name, f"utterance {decode(key[1])}")
            matrices[decode(key[1])] = matrix.view
    except Unreadable as fault:
        if not (rspecifier and rspecifier.is_permissive):
            raise
        count = counted(len(matrices), "utterance")
        logger.warning(f"{name}: skipped all after {count}, as 'p' allows. {fault}")
    return matrices


def format_matrix(matrix: Column, is_text: bool) -> bytes:
    """A matrix or vector, as it follows its key in an archive."""
    matrix = matrix.astype(np.float32)
    if not is_text:
        stream = io.BytesIO()
        _kaldiio().write_array(stream, matrix)
        return stream.getvalue()
    rows = [" ".join(map("{:.7g}".format, row)) for row in np.atleast_2d(matrix).tolist()]
    before_row = " " if matrix.ndim == 1 else "\n  "
    return f" [{''.join(before_row + row for row in rows)} ]\n".encode()


def _index_script(data: bytes, name: str, may_run: bool) -> dict[str, Callable[[], Column]]:
    lines = parse_script(data, name)
    for line in lines:
        if line.source.endswith("|") and not may_run:
            remedy = f"To have it run, write scp:{name}"
            raise InputError(name, "names a command", remedy, f"line {line.line}")
    load = lru_cache(maxsize=4)(_load)  # The ranges of one recording come in a row.

    def fetch(line: ScriptLine) -> Column:
        return _cut(load(line.source), line, name)

    return {line.key: partial(fetch, line) for line in lines}


def _load(source: str) -> Column:
    with open_kaldi(source) as stream:
        return _read_matrix(stream if stream.seekable() else io.BytesIO(stream.read()), source)


def _cut(matrix: Column, line: ScriptLine, file: str) -> Column:
    """A range is `rows` or `rows,columns`; each is `first:last`, or `:` for all."""
    if line.range is None:
        return matrix
    rows, columns = matrix.shape
    if bounds := _RANGE.fullmatch(line.range):
        whole = 0, rows - 1, 0, columns - 1
        top, bottom, left, right = (
            int(bound or default) for bound, default in zip(bounds.groups(), whole, strict=True)
        )
        if top <= bottom < rows + _ROWS_PAST_END and top < rows and left <= right < columns:
            return matrix[top : bottom + 1, left : right + 1]
    cause = f"[{line.range}] is not a range of a matrix of {rows} rows and {columns} columns"
    raise InputError(file, cause, "Correct the line", f"line {line.line}")


def _read_matrix(stream: BinaryIO, name: str, place: str = "") -> Column:
    """A vector becomes a matrix of one column."""
    start = stream.tell()
    opening = stream.read(8)
    stream.seek(start)
    try:
        if opening.startswith(b"\0B"):
            matrix = _kaldiio().read_matrix_or_vector(stream)
        elif opening.lstrip().startswith(b"["):
            lines = [stream.readline()]
            while lines[-1] and b"]" not in lines[-1]:
                lines.append(stream.readline())
            body, _ = b"".join(lines).split(b"[")[1].split(b"]")
            rows = [list(map(float, row.split())) for row in body.splitlines() if row.split()]
            matrix = np.ravel(rows) if len(lines) == 1 else np.array(rows)
        else:
            raise ValueError
        if np.isfinite(matrix).all():
            return matrix[:, None] if matrix.ndim == 1 else matrix
    except (AssertionError, IndexError, ValueError, OverflowError, MemoryError, struct.error):
        pass
    cause = "is not a whole Kaldi matrix or vector of finite numbers"
    raise Unreadable(name, cause, "Write the table with copy-feats", place)


def _kaldiio() -> Any:
    try:
        from kaldiio import matio
    except ImportError:
        raise InputError("kaldiio", "is not installed", "Run: pip install kaldiio") from None
    return matio
