"""Tables of matrices and vectors. This is the one module that imports kaldiio.

We walk archives ourselves and hand kaldiio only matrices, because its own readers unpickle an entry
that begins with PKL, and lose the exit status of a pipe.
"""

import io
import re
import struct
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from kaldi_cnerr.columns import Column
from kaldi_cnerr.errors import InputError
from kaldi_cnerr.readers.streams import RSPECIFIER, open_located, open_specified
from kaldi_cnerr.readers.tables import as_text, parse_rows
from kaldi_cnerr.text import decode, encode

_KEY = re.compile(rb"\s*(\S+) ")
_SCRIPT = re.compile(rb"\s*\S+[ \t]+(?:[^\s\0[][^\n\0]*(?::\d+|\|)|\S+\.\w+)\s*(?:\n|\Z)")


def read_matrices(name: str) -> dict[str, Callable[[], Column]]:
    """A way to get each key's matrix. An archive is held in memory; a script's files are not."""
    with open_specified(name) as stream:
        data = stream.read()
    specifier = RSPECIFIER.fullmatch(name)
    if specifier["type"] == "scp" if specifier else _SCRIPT.match(data):
        rows = list(parse_rows(as_text(data, name), name))
        for row in rows:
            if not specifier and row.fields[-1].endswith("|"):
                raise row.error("names a command", f"To have it run, write scp:{name}")
        return {
            row.fields[0]: partial(_fetch, " ".join(row.fields[1:]), row.fields[0]) for row in rows
        }
    archive, matrices = io.BytesIO(data), {}
    while key := _KEY.match(data, archive.tell()):
        archive.seek(key.end())
        matrices[decode(key[1])] = _read_matrix(archive, name, decode(key[1])).view
    return matrices  # type: ignore[return-value]


def write_matrix(stream: BinaryIO, key: str, matrix: Column) -> int:
    """Add a matrix or vector to an archive, and return the offset that a script file needs."""
    stream.write(encode(key) + b" ")
    offset = stream.tell()
    _kaldiio().write_array(stream, matrix.astype(np.float32))
    return offset


def _fetch(location: str, key: str) -> Column:
    with open_located(location) as stream:
        return _read_matrix(
            stream if stream.seekable() else io.BytesIO(stream.read()), location, key
        )


def _read_matrix(stream: BinaryIO, name: str, key: str) -> Column:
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
    raise InputError(name, cause, "Write the table with copy-feats", f"utterance {key}")


def _kaldiio() -> Any:
    try:
        from kaldiio import matio
    except ImportError:
        raise InputError("kaldiio", "is not installed", "Run: pip install kaldiio") from None
    return matio
