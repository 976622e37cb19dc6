"""A data directory. Each table is read when it is first asked for."""

import re
from collections import Counter
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.kaldi.tables import Row, keyed, read_keyed, read_rows


class Segment(NamedTuple):
    """Where an utterance lies, by the names that a CTM uses."""

    file: str
    channel: str
    start: float
    end: float | None
    recording: str
    has_channel: bool = False
    """Whether the data names the channel, which is otherwise 1."""


def channel_number(name: str) -> str:
    """`A`, `a` and `1` are one channel."""
    is_letter = len(name) == 1 and name.upper() in set(ascii_uppercase)
    return str(ascii_uppercase.index(name.upper()) + 1) if is_letter else name.lower()


def read_references(path: str | Path, rows: list[Row] | None = None) -> dict[str, list[str]]:
    """A Kaldi `text` file, whose rows the caller may have already."""
    references = {
        key: row.fields[1:] for key, row in keyed(read_rows(path) if rows is None else rows).items()
    }
    if not references:
        raise InputError(path, "is empty", "Give a file of 'utterance word...' lines")
    return references


class DataDir:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.text_path = self.path / "text"
        if not self.path.is_dir():
            raise InputError(path, "is not a directory", "Give `data` a Kaldi data directory")

    def table(self, name: str) -> dict[str, Row]:
        """An optional table."""
        return read_keyed(self.path / name) if (self.path / name).exists() else {}

    @cached_property
    def references(self) -> dict[str, list[str]]:
        return read_references(self.text_path)

    @cached_property
    def speakers(self) -> dict[str, str]:
        rows = self.table("utt2spk")
        for row in rows.values():
            row.expect("utterance speaker", 2)
        return {key: row.fields[1] for key, row in rows.items()}

    @cached_property
    def segments(self) -> dict[str, Segment]:
        rows = self.table("segments")
        if not rows and (self.path / "segments").exists():
            raise InputError(self.path / "segments", "is empty", "Write it again, or remove it")
        channels = self.table("reco2file_and_channel") if rows else {}
        for row in channels.values():
            row.expect("recording file channel", 3)
        sides = {(row.fields[1], _side(row)) for row in rows.values() if len(row.fields) > 4}
        side_counts = Counter(recording for recording, _ in sides)
        return {key: self._segment(row, channels, side_counts) for key, row in rows.items()}

    @cached_property
    def durations(self) -> dict[str, float]:
        rows = self.table("utt2dur")
        for row in rows.values():
            row.expect("utterance seconds", 2)
        timed = {key: s.end - s.start for key, s in self.segments.items() if s.end is not None}
        return timed | {key: row.number(1, "duration") for key, row in rows.items()}

    def _segment(self, row: Row, channels: dict[str, Row], side_counts: Counter[str]) -> Segment:
        row.expect("utterance recording start end", 4, 5)
        recording, start, end = row.fields[1], row.number(2, "start"), row.number(3, "end")
        if start < 0 or (end <= start and end != -1):  # -1 is Kaldi's "to the end"
            raise row.error(f"the segment runs from {start} to {end}")
        if channels and recording not in channels:
            remedy = "Add it there, or remove that file"
            raise row.error(f"reco2file_and_channel has no recording {recording}", remedy)
        file, channel = channels[recording].fields[1:] if channels else (recording, "1")
        has_side = len(row.fields) > 4
        # reco2file_and_channel has one name for a recording, which cannot do for two sides.
        if has_side and (not channels or side_counts[recording] > 1):
            side = _side(row)
            channel = ascii_uppercase[side] if channel.isalpha() and side < 26 else str(side + 1)
        has_channel = has_side or bool(channels)
        return Segment(file, channel, start, None if end == -1 else end, recording, has_channel)


def _side(row: Row) -> int:
    """The fifth column of `segments`: a channel of the audio file, counted from 0."""
    if not re.fullmatch("[0-9]{1,4}", row.fields[4]):
        raise row.error(f"the channel is {row.fields[4]!r}", "Give 0 for left and 1 for right")
    return int(row.fields[4])


def segment_of(key: str, data: DataDir | None, track: tuple[str, str] | None = None) -> Segment:
    """With no `segments` file, an utterance is a recording, on channel 1 or on its own track."""
    if data is None or not data.segments:
        return Segment(*(track or (key, "1")), 0.0, None, key)
    if key not in data.segments:
        remedy = "Give `data` the directory that was decoded"
        raise InputError(data.path / "segments", f"has no utterance {key}", remedy)
    return data.segments[key]
