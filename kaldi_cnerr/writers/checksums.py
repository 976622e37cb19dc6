"""Proof that a directory holds exactly what was written into it. Dates are no such proof."""

import hashlib
from pathlib import Path

from kaldi_cnerr.core.text import encode

CHECKSUMS = ".checksums"
"""A line of 'file SHA-256' for each other file. Kaldi's scripts neither read nor copy it."""


def record_checksums(directory: Path) -> None:
    (directory / CHECKSUMS).write_bytes(b"".join(_lines(directory)))


def changed_files(directory: Path) -> list[str]:
    """The names of whatever was added, edited or removed since the checksums were recorded."""
    recorded = (directory / CHECKSUMS).read_bytes().splitlines(keepends=True)
    differing = set(recorded) ^ set(_lines(directory))
    return sorted({line.rpartition(b" ")[0].decode(errors="replace") for line in differing})


def _lines(directory: Path) -> list[bytes]:
    paths = sorted(path for path in directory.iterdir() if path.name != CHECKSUMS)
    return [encode(f"{path.name} {_checksum(path)}\n") for path in paths]


def _checksum(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return "none"
    return hashlib.sha256(path.read_bytes()).hexdigest()
