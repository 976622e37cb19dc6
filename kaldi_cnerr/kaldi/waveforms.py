"""The audio of utterances, from a data directory's `wav.scp` and `segments`."""

import hashlib
import re
import shutil
import struct
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.extras import import_extra
from kaldi_cnerr.core.protection import note_input
from kaldi_cnerr.core.text import decode
from kaldi_cnerr.kaldi.data_dir import DataDir, Segment, channel_number, segment_of
from kaldi_cnerr.kaldi.streams import open_file, open_pipe
from kaldi_cnerr.kaldi.tables import read_text

_MOST_OVERSHOOT = 0.5
"""Seconds by which a segment may outlast its recording, as in Kaldi's `extract-segments`."""
_KEPT_COPIES = 4
_REPEATABLE = 'export SOX_OPTS="-R $SOX_OPTS"; '
"""Otherwise sox dithers anew each time, and the cache never knows the audio again."""
_IN_ARCHIVE = re.compile(r"(.+):(\d{1,18})")
SAME_DATA = "Give `data` the directory that was decoded"


class AudioError(InputError):
    """Its summary names no path or command, so that a page that is passed around can give it."""

    def __init__(
        self, file: object, cause: str, remedy: str, place: str = "", summary: str = ""
    ) -> None:
        super().__init__(file, cause, remedy, place)
        self.summary = summary


@dataclass(frozen=True)
class Recording:
    """One line of `wav.scp`."""

    source: str
    owner: "Waveforms"

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """As a `soundfile.SoundFile`."""
        soundfile = import_extra("soundfile", "audio")
        with self.owner.file_of(self.source) as file:
            try:
                with soundfile.SoundFile(file) as sound:
                    yield sound
            except soundfile.LibsndfileError as fault:
                cause = f"cannot be read as audio: {fault.error_string.rstrip('.')}"
                remedy = "Convert it, or pipe it through sox"
                raise AudioError(
                    self.source, cause, remedy, summary="not audio that soundfile reads"
                ) from None

    @cached_property
    def shape(self) -> tuple[float, int]:
        """Its seconds, and its number of channels."""
        with self.opened() as sound:
            return sound.frames / sound.samplerate, sound.channels

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        with self.owner.file_of(self.source) as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
        return digest.hexdigest()


@dataclass(frozen=True)
class Excerpt:
    """An utterance's stretch of one channel of a recording."""

    recording: Recording
    channel: int
    start: float
    seconds: float

    @property
    def digest(self) -> str:
        """The same for the same audio, whatever its file or utterance is called."""
        return f"{self.recording.digest} {self.channel} {self.start:.4f} {self.seconds:.4f}"

    def samples(self, rate: int, start: float = 0, stop: float | None = None) -> Column:
        """Floats at this rate, between two times in the utterance. Only they are read."""
        stop = self.seconds if stop is None else min(stop, self.seconds)
        with self.recording.opened() as sound:
            own_rate = sound.samplerate
            first = min(round((self.start + start) * own_rate), sound.frames)
            sound.seek(first)
            count = max(round((self.start + stop) * own_rate) - first, 0)
            samples = sound.read(count, "float32", always_2d=True)[:, self.channel]
        if own_rate != rate:
            samples = import_extra("soxr", "audio").resample(samples, own_rate, rate)
        return np.ascontiguousarray(samples)


def _is_copied(source: str) -> bool:
    return source.endswith("|") or bool(_IN_ARCHIVE.fullmatch(source))


class Waveforms:
    """Any thread may use it. Paths start from the working directory, as in Kaldi."""

    def __init__(self, data: DataDir, run_commands: bool) -> None:
        self._data, self._run_commands, self._path = data, run_commands, data.path / "wav.scp"
        self._recordings: dict[str, Recording] = {}
        # A command keeps its exact spacing.
        for line in read_text(self._path).splitlines():
            if len(fields := line.strip().split(None, 1)) == 2:
                self._recordings[decode(fields[0])] = Recording(decode(fields[1]), self)
        rows = data.table("segments")
        self._sides = {key: row.fields[4] for key, row in rows.items() if len(row.fields) > 4}
        self._copies: dict[str, IO[bytes]] = {}
        """The latest audio that came from a command or an archive."""
        self._lock = threading.Lock()

    @property
    def keys(self) -> list[str]:
        """Of all the data's utterances."""
        return sorted(self._data.segments or self._recordings)

    def excerpt(self, key: str, track: tuple[str, str] | None = None) -> Excerpt:
        """`track` is the file and channel that a CTM gave the utterance."""
        segment = segment_of(key, self._data, track)
        recording = self._recordings.get(segment.recording) or self._recordings.get(segment.file)
        if recording is None:
            cause = f"has no recording {segment.recording}"
            raise AudioError(self._path, cause, SAME_DATA, summary="not in wav.scp")
        length, channels = recording.shape
        end = length if segment.end is None else segment.end
        if (segment.start and segment.start >= length) or end > length + _MOST_OVERSHOOT:
            cause = f"lasts {length:.2f} s, but utterance {key} ends at {max(end, segment.start)} s"
            raise AudioError(recording.source, cause, SAME_DATA, summary="past the end of its file")
        channel = self._channel(key, segment, channels)
        if channel >= channels:
            cause = f"has no channel {channel}, counting from 0, for utterance {key}"
            raise AudioError(recording.source, cause, SAME_DATA, summary="no such channel")
        seconds = min(end, length) - segment.start
        if _is_copied(recording.source):
            _ = recording.digest  # Cached now, while the copy is still at hand.
        return Excerpt(recording, channel, segment.start, seconds)

    @contextmanager
    def file_of(self, source: str) -> Iterator[IO[bytes]]:
        if not _is_copied(source):
            note_input(source)
            try:
                file = open(source, "rb")  # noqa: SIM115
            except OSError as fault:
                remedy = f"Paths in {self._path} start from the working directory: check both"
                cause, summary = f"cannot be read: {fault.strerror}", str(fault.strerror).lower()
                raise AudioError(source, cause, remedy, summary=summary) from None
            with file:
                yield file
            return
        with self._lock:
            if source not in self._copies:
                self._copies[source] = self._copy(source)
                if len(self._copies) > _KEPT_COPIES:
                    self._copies.pop(next(iter(self._copies))).close()
            self._copies[source].seek(0)
            yield self._copies[source]

    def _copy(self, source: str) -> IO[bytes]:
        """On disk, since soundfile must seek and a recording may last hours."""
        if source.endswith("|") and not self._run_commands:
            cause = f"names the command '{source}'"
            remedy = "To have such commands run, give `run_wav_commands`"
            summary = "a command, which only --run-wav-commands runs"
            raise AudioError(self._path, cause, remedy, summary=summary)
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        if located := _IN_ARCHIVE.fullmatch(source):
            with open_file(located[1]) as archive:
                archive.seek(int(located[2]))
                header = archive.read(8).ljust(8, b"\0")
                copy.write(header + archive.read(struct.unpack("<4xI", header)[0]))
        else:
            try:
                with open_pipe(_REPEATABLE + source[:-1].strip()) as stream:
                    shutil.copyfileobj(stream, copy)
            except InputError as fault:
                raise AudioError(
                    f"'{source}'", fault.cause, fault.remedy, summary="its command failed"
                ) from None
        return copy

    def _channel(self, key: str, segment: Segment, channels: int) -> int:
        """A side that has a name, such as B, may have been split into a file of its own."""
        if key in self._sides:
            return int(self._sides[key])
        number = channel_number(segment.channel)
        return max(int(number) - 1, 0) if channels > 1 and number.isdecimal() else 0
