"""A Kaldi data directory of some utterances of another, or of parts of them."""

import logging
from dataclasses import dataclass
from pathlib import Path

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.readers.data_dir import DataDir, place
from kaldi_cnerr.readers.tables import read_text
from kaldi_cnerr.text import decode, encode
from kaldi_cnerr.writers.output import open_directory

logger = logging.getLogger(__name__)

_ESTIMATES = "utt2wer"
_BY_UTTERANCE = ("segments", "utt2dur", "feats.scp", "vad.scp", "utt2num_frames", "utt2lang")
_BY_SPEAKER = ("spk2gender", "cmvn.scp")
_BY_RECORDING = ("wav.scp", "reco2file_and_channel", "reco2dur")
_WRITTEN = {"text", "utt2spk", "spk2utt", "frame_shift", _ESTIMATES}.union(
    _BY_UTTERANCE, _BY_SPEAKER, _BY_RECORDING
)


@dataclass(frozen=True, slots=True)
class Piece:
    key: str
    words: list[str]
    seconds: float
    errors: float
    """Expected, as are the reference words."""
    reference_words: float
    start: float | None = None
    """Seconds into the utterance, if it is only a part of it."""

    @property
    def wer(self) -> float:
        return 100 * self.errors / self.reference_words

    @property
    def id(self) -> str:
        return self.key if self.start is None else f"{self.key}-{round(1000 * self.start):08}"


def check_replaceable(output: str, source: DataDir) -> None:
    """Only an earlier selection, untouched, may be replaced."""
    path = Path(output)
    if not path.exists():
        return
    names = {file.name for file in path.iterdir()} if path.is_dir() else {path.name}
    is_ours = _ESTIMATES in names and names <= _WRITTEN
    if is_ours:
        written = (path / _ESTIMATES).stat().st_mtime
        is_ours = all((path / name).stat().st_mtime <= written for name in names)
    if (names and not is_ours) or path.samefile(source.path):
        raise InputError(output, "holds files that select did not write", "Give a new directory")


def write_data_dir(output: str, pieces: list[Piece], source: DataDir) -> None:
    if source.speakers and (
        stray := next((p for p in pieces if p.key not in source.speakers), None)
    ):
        remedy = "Give --data the directory that was decoded"
        raise InputError(source.path / "utt2spk", f"has no utterance {stray.key}", remedy)
    named = _named(pieces, source)
    speakers = {name: source.speakers.get(piece.key, name) for name, piece in named.items()}
    utterances: dict[str, list[str]] = {}
    for name in named:
        utterances.setdefault(speakers[name], []).append(name)
    tables = {
        "text": {name: " ".join(piece.words) for name, piece in named.items()},
        "utt2spk": speakers,
        "spk2utt": {speaker: " ".join(names) for speaker, names in utterances.items()},
    }
    origins = {name: piece.key for name, piece in named.items()}
    places = {name: place(piece.key, source) for name, piece in named.items()}
    if is_cut := pieces[0].start is not None:
        starts = {name: places[name].start + (piece.start or 0) for name, piece in named.items()}
        tables["segments"] = {
            name: f"{places[name].recording} {start:.3f} {start + named[name].seconds:.3f}"
            for name, start in starts.items()
        }
    else:
        tables |= _subsets(source, _BY_UTTERANCE, origins)
        tables |= _subsets(source, _BY_SPEAKER[1:], {name: name for name in utterances})
    tables |= _subsets(source, _BY_SPEAKER[:1], {name: name for name in utterances})
    recordings = {each.recording: each.recording for each in places.values()}
    tables |= _subsets(source, _BY_RECORDING, recordings if "segments" in tables else origins)
    if "wav.scp" not in tables:
        logger.warning(f"{source.path} has no wav.scp, so neither has {output}")
    tables[_ESTIMATES] = {name: f"{piece.wer:.2f}" for name, piece in named.items()}

    with open_directory(output) as directory:
        if not is_cut and (source.path / "frame_shift").exists():
            (directory / "frame_shift").write_bytes(read_text(source.path / "frame_shift"))
        for name, table in tables.items():
            lines = (f"{key} {table[key]}".rstrip(" ") + "\n" for key in sorted(table, key=encode))
            (directory / name).write_bytes(encode("".join(lines)))


def _named(pieces: list[Piece], source: DataDir) -> dict[str, Piece]:
    """In order of id. Kaldi needs that to be the order of the speakers too."""
    ordered = sorted(pieces, key=lambda piece: encode(piece.id))
    speakers = [encode(source.speakers.get(piece.key, piece.id)) for piece in ordered]
    if speakers == sorted(speakers):
        return {piece.id: piece for piece in ordered}
    logger.warning("the ids do not sort by speaker, as Kaldi needs, so each now begins with it")
    named = {f"{source.speakers[piece.key]}-{piece.id}": piece for piece in pieces}
    return {name: named[name] for name in sorted(named, key=encode)}


def _subsets(
    source: DataDir, names: tuple[str, ...], keys: dict[str, str]
) -> dict[str, dict[str, str]]:
    """The source's rows for some keys, under new ones. A command keeps its exact spacing."""
    tables = {}
    for path in (source.path / name for name in names if (source.path / name).exists()):
        lines = (line.strip().split(None, 1) for line in read_text(path).splitlines())
        rows = {decode(fields[0]): decode(fields[1]) for fields in lines if len(fields) == 2}
        if missing := next((key for key in keys.values() if key not in rows), None):
            raise InputError(path, f"has no line for {missing}", "Run utils/fix_data_dir.sh on it")
        tables[path.name] = {new: rows[old] for new, old in keys.items()}
    return tables
