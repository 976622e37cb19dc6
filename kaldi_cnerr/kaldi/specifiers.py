"""Kaldi's names for tables: rspecifiers, wspecifiers and the lines of script files."""

import os
from contextlib import AbstractContextManager
from typing import BinaryIO, NamedTuple

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.text import decode, is_specifier
from kaldi_cnerr.kaldi.streams import note_kaldi_input, open_file, open_kaldi
from kaldi_cnerr.kaldi.tables import as_text

# But for `p` and a writer's `t`, these only tell Kaldi how to buffer and search.
_READ_OPTIONS = ("b", "t", "o", "no", "s", "ns", "cs", "ncs", "p", "np", "bg")
_WRITE_OPTIONS = ("b", "t", "f", "nf", "p")


class Rspecifier(NamedTuple):
    source: str
    is_script: bool
    is_permissive: bool


class Wspecifier(NamedTuple):
    archive: str
    script: str | None
    is_text: bool


class ScriptLine(NamedTuple):
    line: int
    key: str
    source: str
    range: str | None
    """What stands in the brackets of `feats.ark:12[0:99]`."""


def parse_rspecifier(name: str) -> Rspecifier | None:
    """None for a plain name."""
    if not is_specifier(name):
        return None
    kinds, options, source = _split(name, _READ_OPTIONS)
    if len(kinds) > 1:
        raise InputError(name, "is not an rspecifier", "Write either ark:ARCHIVE or scp:SCRIPT")
    return Rspecifier(source or "-", kinds == ["scp"], _is_on(options, "p", "np"))


def parse_wspecifier(name: str) -> Wspecifier | None:
    """None for a plain name."""
    if not is_specifier(name):
        return None
    kinds, options, target = _split(name, _WRITE_OPTIONS)
    is_text = _is_on(options, "t", "b")
    if kinds == ["ark"]:
        return Wspecifier(target or "-", None, is_text)
    if kinds == ["ark", "scp"] and "," in target:
        archive, script = target.split(",", 1)
        return Wspecifier(archive.strip() or "-", script.strip() or "-", is_text)
    remedy = "Write ark:ARCHIVE or, in this order, ark,scp:ARCHIVE,SCRIPT"
    raise InputError(name, "is not a wspecifier that can be written", remedy)


def open_specified(name: str) -> AbstractContextManager[BinaryIO]:
    """A file, or what an rspecifier names."""
    rspecifier = parse_rspecifier(name)
    return open_kaldi(rspecifier.source) if rspecifier else open_file(name)


def parse_script(data: bytes, file: str) -> list[ScriptLine]:
    """The files that it names become inputs of the command."""
    lines: dict[str, ScriptLine] = {}
    for number, line in enumerate(as_text(data, file).splitlines(), 1):
        if not (fields := line.strip().split(None, 1)):
            continue
        key, place = decode(fields[0]), f"line {number}"
        if len(fields) < 2:
            raise InputError(file, "no file follows the key", "Correct the line", place)
        if key in lines:
            cause = f"{key} is also on line {lines[key].line}"
            raise InputError(file, cause, "Keep one of the two", place)
        source, part = os.fsdecode(fields[1]), None
        if source.endswith("]") and "[" in source:
            source, part = source[:-1].rsplit("[", 1)
        lines[key] = ScriptLine(number, key, source.rstrip(), part)
        note_kaldi_input(lines[key].source)
    return list(lines.values())


def _split(name: str, known: tuple[str, ...]) -> tuple[list[str], list[str], str]:
    """Its `ark` and `scp`, its options, and what follows the colon."""
    prefix, rest = name.split(":", 1)
    words = prefix.replace(" ", "").split(",")
    kinds = [word for word in words if word in ("ark", "scp")]
    options = [word for word in words if word not in kinds]
    for option in options:
        if option not in known:
            remedy = f"Kaldi's options here are {', '.join(known)}"
            raise InputError(name, f"has the unknown option {option}", remedy)
    return kinds, options, rest.strip()


def _is_on(options: list[str], on: str, off: str) -> bool:
    """The last one counts."""
    return next((option == on for option in reversed(options) if option in (on, off)), False)
