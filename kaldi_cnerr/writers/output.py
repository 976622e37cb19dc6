"""Outputs that appear whole or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kaldi_cnerr.errors import InputError


@contextmanager
def open_output(name: str | Path) -> Iterator[BinaryIO]:
    """Write a file, or standard output for `-`. If anything fails, an earlier file is untouched."""
    try:
        if is_stream(name):
            with _spooled(name) as stream:
                yield stream
        else:
            with _staged(Path(os.path.realpath(name))) as stream:
                yield stream
    except BrokenPipeError:
        raise
    except OSError as fault:
        remedy = "Check the path, its permissions and the free space"
        raise InputError(name, f"cannot be written: {fault.strerror}", remedy) from None


def is_stream(name: str | Path) -> bool:
    """Such as `-`, /dev/stdout or a named pipe, which must not be replaced by a file."""
    path = Path(name)
    is_descriptor = path.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
    return name == "-" or is_descriptor or (path.exists() and not path.is_file())


@contextmanager
def _spooled(name: str | Path) -> Iterator[BinaryIO]:
    with (
        open(sys.stdout.fileno() if name == "-" else name, "ab", closefd=name != "-") as final,
        tempfile.TemporaryFile() as spool,
    ):
        yield spool
        spool.seek(0)
        shutil.copyfileobj(spool, final)


@contextmanager
def _staged(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:200]}.{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, draft)
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
