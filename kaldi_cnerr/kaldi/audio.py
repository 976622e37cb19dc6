"""The audio of utterances, where `wav.scp` names plain files. Its commands are never run."""

import io
import re
import wave
from dataclasses import dataclass
from pathlib import Path

from kaldi_cnerr.core.protection import note_input
from kaldi_cnerr.kaldi.data_dir import DataDir, Segment

_MEDIA_TYPES = {
    rb"RIFF....WAVE": "audio/wav",
    rb"fLaC": "audio/flac",
    rb"OggS": "audio/ogg",
    rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]": "audio/mpeg",
    rb"....ftyp": "audio/mp4",
}


class NoAudio(Exception):
    """Why an utterance cannot be heard, in words that name no path."""


@dataclass(frozen=True)
class Clip:
    """A file, or a stretch of a PCM WAV file. Equal clips hold the same audio."""

    path: Path
    media_type: str
    size: int
    """In bytes."""
    frames: range | None = None

    def read(self) -> bytes:
        if self.frames is None:
            return self.path.read_bytes()
        cut = io.BytesIO()
        with wave.open(str(self.path)) as source, wave.open(cut, "wb") as target:
            target.setparams(source.getparams()._replace(nframes=0))
            source.setpos(self.frames.start)
            target.writeframes(source.readframes(len(self.frames)))
        return cut.getvalue()


class Recordings:
    def __init__(self, data: DataDir) -> None:
        self._rows = data.table("wav.scp")

    def __len__(self) -> int:
        return len(self._rows)

    def find(self, segment: Segment) -> tuple[Clip, float]:
        """A clip that holds the utterance, and how many seconds into it the utterance starts."""
        row = self._rows.get(segment.recording) or self._rows.get(segment.file)
        if row is None:
            raise NoAudio("not in wav.scp")
        name = " ".join(row.fields[1:])
        if name.endswith("|"):
            raise NoAudio("a command in wav.scp, which is never run")
        try:
            whole = _whole(Path(name))
            cut = _cut(whole, segment) if segment.start or segment.end else None
        except OSError:
            raise NoAudio("the file cannot be read") from None
        return (cut, 0.0) if cut else (whole, segment.start)


def _whole(path: Path) -> Clip:
    note_input(path)
    if not path.is_file():
        if re.search(r":\d+$", path.name):
            raise NoAudio("inside an archive")
        raise NoAudio("no such file, seen from the working directory")
    with path.open("rb") as stream:
        head = stream.read(12)
    for magic, media_type in _MEDIA_TYPES.items():
        if re.match(magic, head, re.DOTALL):
            return Clip(path.resolve(), media_type, path.stat().st_size)
    raise NoAudio("not WAV, FLAC, Ogg, MP3 or MP4")


def _cut(whole: Clip, segment: Segment) -> Clip | None:
    """None unless the file is PCM WAV."""
    try:
        with wave.open(str(whole.path)) as source:
            channels, width, rate, length = source.getparams()[:4]
    except (wave.Error, EOFError, RuntimeError):  # The last is a chunk that overruns the file.
        return None
    # The header of a file that was written to a pipe overstates its length.
    length = min(length, whole.size // (channels * width))
    stop = length if segment.end is None else min(round(segment.end * rate), length)
    if not (frames := range(round(segment.start * rate), stop)):
        raise NoAudio("the segment lies past the end of its file")
    return Clip(whole.path, whole.media_type, len(frames) * channels * width, frames)
