"""What models have heard, kept on disk so that the same audio is paid for once."""

import hashlib
import json
import logging
import os
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.container import read_container, write_container
from kaldi_cnerr.core.errors import FormatError

logger = logging.getLogger(__name__)

LIMIT_BYTES = 5 * 10**9
_KEPT_SHARE = 0.8
"""Of the limit, after a clearing, so that the next one is not due at once."""
_KIND, _VERSION, _SUFFIX = "kaldi-cnerr-heard", 1, ".heard"


def default_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kaldi-cnerr", "heard")


class Cache:
    """Arrays by key, a file for each, which only their owner can read. Jobs may share it.

    A key is a list of everything that shaped the arrays. With no directory, nothing is kept.
    """

    def __init__(self, directory: Path | None, limit: int = LIMIT_BYTES) -> None:
        self._directory, self._limit = directory, limit
        self._lock = threading.Lock()
        self._unchecked_bytes = limit

    def get(self, key: Sequence[object]) -> dict[str, Column] | None:
        """None if it is absent or damaged."""
        if self._directory is None:
            return None
        path = _path(self._directory, key)
        try:
            arrays = read_container(bytearray(path.read_bytes()), _KIND, _VERSION)[1]
        except (OSError, FormatError):
            return None
        with suppress(OSError):
            path.touch()  # What was used longest ago goes first.
        return arrays

    def put(self, key: Sequence[object], arrays: Mapping[str, Column]) -> None:
        if (directory := self._directory) is None:
            return
        try:
            self._make_room(directory, _write(directory, _path(directory, key), arrays))
        except OSError as fault:
            # The results are still right, and hours of listening should not be lost to this.
            logger.warning(
                f"{directory}: {fault.strerror}, so no more is cached. See `audio_cache`"
            )
            self._directory = None

    def _make_room(self, directory: Path, added: int) -> None:
        """Adding up the files is slow, so it is done first and then now and again."""
        with self._lock:
            self._unchecked_bytes += added
            if self._unchecked_bytes < self._limit // 100:
                return
            self._unchecked_bytes = 0
        files = []
        for path in directory.glob(f"??/*{_SUFFIX}"):
            with suppress(FileNotFoundError):  # Another job may be making room too.
                status = path.stat()
                files.append((status.st_mtime, status.st_size, path))
        total = sum(size for _, size, _ in files)
        if total <= 0.99 * self._limit:
            return
        for _, size, path in sorted(files):
            if total <= _KEPT_SHARE * self._limit:
                break
            path.unlink(missing_ok=True)
            total -= size


def _path(directory: Path, key: Sequence[object]) -> Path:
    name = hashlib.sha256(json.dumps(key).encode()).hexdigest()
    return directory / name[:2] / (name[2:] + _SUFFIX)


def _write(directory: Path, path: Path, arrays: Mapping[str, Column]) -> int:
    """Whole or not at all. Return its size."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as stream:
            write_container(stream, _KIND, _VERSION, None, arrays)
            size = stream.tell()
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return size
