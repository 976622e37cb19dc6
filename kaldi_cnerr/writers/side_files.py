"""Files written beside an output, which the user did not name.

One that exists is replaced only if its content shows that an earlier run wrote it.
"""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.output import open_output

_HEAD_BYTES = 1 << 16
_SCRIPT_LINE = re.compile(rb"(\S+) (/.*):(\d{1,18})")
_COLUMNS = re.compile(rb"(?:(?:slot|lattice|word|phones|frames)\.\S+\n)*")
_SAUSAGES = re.compile(rb"(\S+) (?:\[ \d|\n|\0B\x04)")
_TIMES = re.compile(rb"(\S+) (?:[-+.e\d ;]*(?:\n|\Z)|\0B\x04)")


def check_side_file(name: str, output: str, is_ours: bool) -> None:
    if os.path.lexists(name) and not is_ours:
        cause = f"would be replaced along with {output}, and is not from an earlier run"
        raise InputError(name, cause, "Move it away, or give the output another name")


@contextmanager
def open_side_file(name: str, output: str, is_ours: bool) -> Iterator[BinaryIO]:
    """If the earlier output is gone, and the evidence with it, the same bytes may be written."""
    if is_ours or os.path.exists(output) or not os.path.isfile(name):
        check_side_file(name, output, is_ours)
        with open_output(name) as stream:
            yield stream
        return
    with open_output(name) as stream:
        content = io.BytesIO()
        yield content
        check_side_file(name, output, content.getvalue() == Path(name).read_bytes())
        stream.write(content.getvalue())


def is_our_index(script: str, archive: str) -> bool:
    """Whether a script file lists only this archive, which holds weights or words' features."""
    if not os.path.isfile(script):
        return False
    lines = Path(script).read_bytes().splitlines()
    entries = [entry for entry in map(_SCRIPT_LINE.fullmatch, lines) if entry]
    listed = {os.fsdecode(entry[2]) for entry in entries}
    if len(entries) < len(lines) or len(listed) != 1:
        return False
    if not os.path.exists(archive):
        return os.path.realpath(listed.pop()) == os.path.realpath(archive)
    # The directory may have been moved or copied since, so the offsets are the evidence.
    if os.path.basename(listed.pop()) != os.path.basename(archive):
        return False
    key, offset = entries[-1][1] + b" ", int(entries[-1][3])
    last = _head(archive, max(offset - len(key), 0))
    is_vector = last.startswith((key + b"\0BFV ", key + b" [ "))
    return last.startswith(key) and (is_vector or os.path.exists(f"{archive}.columns"))


def are_our_columns(name: str) -> bool:
    return os.path.isfile(name) and bool(_COLUMNS.fullmatch(_head(name)))


def are_our_times(name: str, sausages: str) -> bool:
    times, slots = _TIMES.match(_head(name)), _SAUSAGES.match(_head(sausages))
    return bool(times and slots and times[1] == slots[1])


def are_our_words(name: str, sausages: str) -> bool:
    return _head(name).startswith(b"<eps> 0\n") and bool(_SAUSAGES.match(_head(sausages)))


def _head(name: str, offset: int = 0) -> bytes:
    if not os.path.isfile(name):
        return b""
    with open(name, "rb") as stream:
        stream.seek(offset)
        return stream.read(_HEAD_BYTES)
