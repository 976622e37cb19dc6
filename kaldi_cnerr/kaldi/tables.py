"""Kaldi's plain text tables: a row on each line, fields between white space."""

import math
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.text import split
from kaldi_cnerr.kaldi.streams import open_file


@dataclass(slots=True)
class Row:
    file: str | Path
    line: int
    fields: list[str]

    def error(self, cause: str, remedy: str = "Correct the line") -> InputError:
        return InputError(self.file, cause, remedy, f"line {self.line}")

    def expect(self, layout: str, *counts: int) -> None:
        if len(self.fields) not in counts:
            raise self.error(f"found {len(self.fields)} fields where '{layout}' belongs")

    def number(self, index: int, meaning: str) -> float:
        try:
            if math.isfinite(value := float(self.fields[index])):
                return value
        except ValueError:
            pass
        cause = f"the {meaning} is {self.fields[index]!r}, not a number"
        raise self.error(cause, "Write numbers with a decimal point, as in 1.25")


def read_text(path: str | Path) -> bytes:
    with open_file(path) as stream:
        return as_text(stream.read(), path)


def as_text(data: bytes, path: str | Path) -> bytes:
    """Less byte-order marks, which `cat` leaves in mid-file too."""
    if b"\0" in data:
        raise InputError(path, "holds NUL bytes, so it is UTF-16 or not text", "Save it as UTF-8")
    if (at := data.find(b"\x1b")) >= 0 and data.startswith(b"[", at + 1):
        line = data.count(b"\n", 0, at) + 1
        raise InputError(path, "holds a terminal's colour codes", "Remove them", f"line {line}")
    return data.replace(BOM_UTF8, b"") if BOM_UTF8[0] in data else data


def parse_rows(data: bytes, name: str | Path) -> Iterator[Row]:
    for number, line in enumerate(data.splitlines(), 1):
        if fields := split(line):
            yield Row(name, number, fields)


def read_rows(path: str | Path) -> Iterator[Row]:
    return parse_rows(read_text(path), path)


def read_keyed(path: str | Path, is_word: bool = False) -> dict[str, Row]:
    return keyed(read_rows(path), is_word)


def keyed(lines: Iterable[Row], is_word: bool = False) -> dict[str, Row]:
    """Rows by their first field, which must be unique: an id, unless it is a word."""
    rows: dict[str, Row] = {}
    for row in lines:
        if "\u00a0" in row.fields[0] and not is_word:
            raise row.error("a no-break space follows the id", "Use a plain space there")
        if (first := rows.setdefault(row.fields[0], row)) is not row:
            raise row.error(f"{row.fields[0]} is also on line {first.line}", "Keep one of the two")
    return rows


def read_number(path: Path) -> float | None:
    """The one number in a file such as `num_jobs`, if the file is there."""
    if not path.is_file():
        return None
    row = next(read_rows(path), Row(path, 1, []))
    row.expect("one number", 1)
    return row.number(0, "value")
