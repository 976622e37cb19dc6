"""A Kaldi data directory of some utterances of another, or of runs of words within them."""

import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from kaldi_cnerr.core.errors import InputError, abbreviate
from kaldi_cnerr.core.output import open_directory
from kaldi_cnerr.core.text import decode, encode
from kaldi_cnerr.kaldi.data_dir import DataDir, segment_of
from kaldi_cnerr.kaldi.tables import keyed, parse_rows, read_text
from kaldi_cnerr.writers.checksums import CHECKSUMS, changed_files, record_checksums
from kaldi_cnerr.writers.utterance_ids import made_unique, sortable_by_speaker

logger = logging.getLogger(__name__)

KeyedLines = dict[str, str]
"""The rest of each line, by its first field."""

_BY_UTTERANCE = ("utt2lang", "utt2uniq", "utt2warp")
_BY_SPEAKER = ("spk2gender", "spk2warp")
_BY_RECORDING = ("wav.scp", "reco2file_and_channel", "reco2dur")
_COPIED = ("glm",)
# These describe an utterance's extent or its features, so they do not hold for a run.
_WHOLE_BY_UTTERANCE = ("segments", "utt2dur", "feats.scp", "vad.scp", "utt2num_frames")
_WHOLE_BY_SPEAKER = ("cmvn.scp",)
_WHOLE_COPIED = ("frame_shift",)


@dataclass(frozen=True, slots=True)
class Piece:
    """An utterance, or a run of its words."""

    key: str
    """The utterance's id in the source."""
    words: list[str]
    seconds: float
    errors: float
    """Expected, as are the reference words."""
    reference_words: float
    start: float | None = None
    """Of a run, in seconds from the start of the utterance."""

    @property
    def wer(self) -> float:
        return 100 * self.errors / self.reference_words

    @property
    def id(self) -> str:
        return self.key if self.start is None else f"{self.key}-{round(1000 * self.start):08}"


def check_replaceable(output: str, source: DataDir) -> None:
    """Refuse all but a new or empty directory, or an earlier selection exactly as it was left."""
    path, remedy = Path(output), "Give a new directory, or move this one away"
    if not path.exists():
        return
    if not path.is_dir():
        raise InputError(output, "is not a directory", "Give a new directory")
    inputs = [Path(os.path.realpath(each)) for each in (source.path, *source.path.iterdir())]
    if path.samefile(source.path) or any(f.is_file() and path.samefile(f.parent) for f in inputs):
        raise InputError(output, "holds the files of `data`", "Give a new directory")
    if not any(path.iterdir()):
        return
    if not (path / CHECKSUMS).is_file():
        cause = f"has no {CHECKSUMS}, so it may hold work that select did not write"
        raise InputError(output, cause, remedy)
    if changed := changed_files(path):
        raise InputError(
            output, f"has changes that select did not write: {abbreviate(changed)}", remedy
        )


def write_data_dir(output: str, pieces: list[Piece], source: DataDir, with_wer: bool) -> None:
    """The pieces are all whole utterances, or all runs."""
    named = _named(pieces, source)
    are_runs = pieces[0].start is not None
    recordings = _recordings(named, source, are_runs)
    tables = _utterance_tables(named, source, are_runs) | _cut(source, _BY_RECORDING, recordings)
    if with_wer:
        tables["utt2wer"] = {name: f"{piece.wer:.2f}" for name, piece in named.items()}
    files = {name: _formatted(table) for name, table in tables.items()}
    for path in _existing(source, _COPIED if are_runs else _COPIED + _WHOLE_COPIED):
        files[path.name] = path.read_bytes()
    if (source.path / "stm").exists():
        files["stm"] = _cut_stm(source, recordings)

    with open_directory(output) as directory:
        for name, content in files.items():
            (directory / name).write_bytes(content)
        record_checksums(directory)
        check_replaceable(output, source)  # Someone may have edited it while we scored.
    if "wav.scp" not in files:
        logger.warning(f"{source.path} has no wav.scp, so neither has {output}")
    present = {path.name for path in source.path.glob("[!.]*") if path.is_file()}
    if left_out := sorted(present - files.keys()):
        logger.info(f"{output} leaves out these files of {source.path}: {abbreviate(left_out, 10)}")


def _named(pieces: list[Piece], source: DataDir) -> dict[str, Piece]:
    """The pieces by their new ids, in Kaldi's order."""
    ids = made_unique([piece.id for piece in pieces])  # Runs of a CTM can start together.
    if source.speakers:
        if stray := next((piece for piece in pieces if piece.key not in source.speakers), None):
            remedy = "Give `data` the directory that was decoded"
            raise InputError(source.path / "utt2spk", f"has no utterance {stray.key}", remedy)
        sortable = sortable_by_speaker(ids, [source.speakers[piece.key] for piece in pieces])
        if sortable != ids:
            logger.warning(
                "the ids do not sort by speaker, as Kaldi needs, so each has a prefix: "
                f"{ids[0]} is now {sortable[0]}"
            )
        ids = sortable
    named = dict(zip(ids, pieces, strict=True))
    return {name: named[name] for name in sorted(named, key=encode)}


def _recordings(named: dict[str, Piece], source: DataDir, are_runs: bool) -> KeyedLines:
    """The source's id for each recording of the selection."""
    if are_runs or source.segments:
        recordings = (segment_of(piece.key, source).recording for piece in named.values())
        return {recording: recording for recording in recordings}
    return {name: piece.key for name, piece in named.items()}


def _utterance_tables(
    named: dict[str, Piece], source: DataDir, are_runs: bool
) -> dict[str, KeyedLines]:
    """Those by utterance, and those by speaker."""
    utt2spk = {name: source.speakers.get(piece.key, name) for name, piece in named.items()}
    spk2utt: dict[str, list[str]] = {}
    for name, speaker in utt2spk.items():
        spk2utt.setdefault(speaker, []).append(name)
    tables = {
        "text": {name: " ".join(piece.words) for name, piece in named.items()},
        "utt2spk": utt2spk,
        "spk2utt": {speaker: " ".join(names) for speaker, names in spk2utt.items()},
    }
    origins = {name: piece.key for name, piece in named.items()}
    speakers = {speaker: speaker for speaker in spk2utt}
    tables |= _cut(source, _BY_UTTERANCE, origins) | _cut(source, _BY_SPEAKER, speakers)
    if are_runs:
        tables["segments"] = _segments_of_runs(named, source)
        if (source.path / "utt2dur").exists():
            tables["utt2dur"] = {name: f"{piece.seconds:.3f}" for name, piece in named.items()}
    else:
        tables |= _cut(source, _WHOLE_BY_UTTERANCE, origins)
        tables |= _cut(source, _WHOLE_BY_SPEAKER, speakers)
        if any(name != key for name, key in origins.items()):
            tables.setdefault("utt2uniq", origins)  # As copy_data_dir.sh does when it renames.
    return tables


def _segments_of_runs(named: dict[str, Piece], source: DataDir) -> KeyedLines:
    rows, segments = source.table("segments"), {}
    for name, run in named.items():
        utterance = segment_of(run.key, source)
        start = utterance.start + (run.start or 0)
        channel = rows[run.key].fields[4:] if rows else []
        times = f"{start:.3f}", f"{start + run.seconds:.3f}"
        segments[name] = " ".join([utterance.recording, *times, *channel])
    return segments


def _existing(source: DataDir, names: Iterable[str]) -> list[Path]:
    return [source.path / name for name in names if (source.path / name).exists()]


def _cut(source: DataDir, names: Iterable[str], origins: KeyedLines) -> dict[str, KeyedLines]:
    """Of each table that the source has, the rows of the old keys, under the new ones."""
    tables = {}
    for path in _existing(source, names):
        text = read_text(path)
        rows, lines = keyed(parse_rows(text, path)), text.splitlines()
        table = {}
        for new, old in origins.items():
            if old not in rows or len(rows[old].fields) < 2:
                raise InputError(path, f"has no line for {old}", "Run utils/fix_data_dir.sh on it")
            # From the line, not from its fields: a command keeps its exact spacing.
            _, rest = lines[rows[old].line - 1].strip().split(None, 1)
            table[new] = decode(rest)
        tables[path.name] = table
    return tables


def _cut_stm(source: DataDir, recordings: KeyedLines) -> bytes:
    """The comments, and then all the lines of each recording that is kept.

    An STM names a recording by its id, or by what reco2file_and_channel gives for it.
    """
    new_ids = {old: new for new, old in recordings.items()}
    tracks = source.table("reco2file_and_channel")
    for row in tracks.values():
        row.expect("recording file channel", 3)
    kept_files = {tracks[old].fields[1] for old in new_ids if old in tracks}
    is_kept: dict[tuple[str, str], bool] = {}
    for recording, file, channel in (row.fields for row in tracks.values()):
        track = file, channel.lower()
        is_kept[track] = is_kept.get(track, False) or recording in new_ids

    text = read_text(source.path / "stm")
    lines, comments, kept = text.splitlines(), [], []
    for row in parse_rows(text, source.path / "stm"):
        line, file = decode(lines[row.line - 1]), row.fields[0]
        if file.startswith(";;"):
            comments.append(line)
        elif len(row.fields) < 5:
            row.expect("file channel speaker start end words...", 5)
        elif file in kept_files:
            if is_kept.get((file, row.fields[1].lower()), True):
                kept.append(line)
        elif file in new_ids:
            kept.append(line.replace(file, new_ids[file], 1))
    if any(new != old for new, old in recordings.items()):
        kept.sort(key=lambda line: encode(line).split()[0])  # sclite needs the files in order.
    return encode("".join(f"{line}\n" for line in comments + kept))


def _formatted(table: KeyedLines) -> bytes:
    lines = (f"{key} {table[key]}".rstrip(" ") + "\n" for key in sorted(table, key=encode))
    return encode("".join(lines))
