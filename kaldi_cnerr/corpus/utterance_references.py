"""The reference of each utterance, for training: from the data, a `text`, an STM or a dict."""

import logging
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from kaldi_cnerr.core.errors import InputError, abbreviate, counted
from kaldi_cnerr.core.text import encode
from kaldi_cnerr.kaldi.data_dir import DataDir, Segment, channel_number, read_references
from kaldi_cnerr.kaldi.tables import Row, read_rows
from kaldi_cnerr.readers.references import Ref, split_references
from kaldi_cnerr.readers.stm import StmSegment, is_stm, parse_stm
from kaldi_cnerr.scoring.sentences import sclite_rules

logger = logging.getLogger(__name__)

_SLACK = 0.1
"""Seconds by which an STM's times and the data's may differ."""


@dataclass(frozen=True)
class UtteranceReferences:
    source: str | Path
    """Their name in a message."""
    words: dict[str, list[str]]
    speakers: dict[str, str]


@dataclass(frozen=True)
class _Line:
    row: Row
    start: float
    segment: StmSegment

    @property
    def middle(self) -> float:
        return (self.start + self.segment.end) / 2


def utterance_references(ref: Ref | None, data: DataDir | None) -> UtteranceReferences:
    speakers = data.speakers if data else {}
    if ref is None:
        if data is None:
            remedy = "Give a data directory, or `ref`"
            raise InputError("`data`", "is needed for the references", remedy)
        return UtteranceReferences(data.text_path, data.references, speakers)
    if isinstance(ref, Mapping):
        return UtteranceReferences("`ref`", split_references(ref), speakers)
    rows = list(read_rows(ref))
    if not is_stm(rows):
        return UtteranceReferences(ref, read_references(ref, rows), speakers)
    lines = [_Line(row, row.number(3, "start"), each) for row in rows for each in parse_stm([row])]
    lines.sort(key=lambda line: line.middle)
    groups = _by_time(lines, data.segments) if data and data.segments else _by_file(lines)
    return _from_stm(ref, groups, speakers)


def _from_stm(
    path: str | Path, groups: dict[str, list[_Line]], speakers: dict[str, str]
) -> UtteranceReferences:
    words, own_speakers, marked = {}, {}, []
    for key, lines in groups.items():
        sentence = [word for line in lines for word in line.segment.words]
        if any(map(_needs_sclite, lines)):
            marked.append(key)
        else:
            words[key], own_speakers[key] = sentence, lines[0].segment.speaker
    what = "ignored time, alternatives, optional words or fragments"
    if not words:
        cause = f"every utterance has {what}" if marked else "covers none of the data's segments"
        raise InputError(path, cause, "Give `ref` a Kaldi text of the data that was decoded")
    if marked:
        count = counted(len(marked), "utterance")
        logger.warning(f"{path}: no reference taken for {count} with {what}: {abbreviate(marked)}")
    return UtteranceReferences(path, words, own_speakers | speakers)


def _needs_sclite(line: _Line) -> bool:
    """Whether comparing its words plainly would label a hypothesis otherwise than sclite does."""
    words = line.segment.words
    if line.segment.is_ignored or any("{" in field for field in line.row.fields[5:]):
        return True
    rules = sclite_rules(words)
    has_tags = len(rules.letters) != len(encode("".join(words)))
    return has_tags or bool(rules.kind.any())


def _by_file(lines: list[_Line]) -> dict[str, list[_Line]]:
    """With no `segments`, an utterance is a whole recording."""
    groups: dict[str, list[_Line]] = defaultdict(list)
    for line in lines:
        group = groups[line.segment.file]
        group.append(line)
        if channel_number(line.segment.channel) != channel_number(group[0].segment.channel):
            cause = f"{line.segment.file} has several channels, so it is not one utterance"
            raise line.row.error(cause, "Give `data` with a segments file")
    return groups


def _by_time(lines: list[_Line], segments: dict[str, Segment]) -> dict[str, list[_Line]]:
    """An STM's words have no times, so each of its lines must lie within one utterance."""
    tracks: dict[tuple[str, str], list[_Line]] = defaultdict(list)
    for line in lines:
        tracks[line.segment.file.lower(), channel_number(line.segment.channel)].append(line)
    longest = {name: max(x.segment.end - x.start for x in own) for name, own in tracks.items()}
    groups = {}
    for key, segment in segments.items():
        name = segment.file.lower(), channel_number(segment.channel)
        if name in tracks and (own := _within(key, segment, tracks[name], longest[name])):
            groups[key] = own
    used = {line.row.line for own in groups.values() for line in own}
    unused = [x.row.line for x in lines if x.row.line not in used and _has_speech(x)]
    if groups and unused:
        count = counted(len(unused), "line")
        logger.warning(
            f"{lines[0].row.file}: left out {count} in none of the data's segments: "
            f"{abbreviate(sorted(unused))}"
        )
    return groups


def _has_speech(line: _Line) -> bool:
    return bool(line.segment.words) and not line.segment.is_ignored


def _within(key: str, segment: Segment, track: list[_Line], longest: float) -> list[_Line]:
    start, end = segment.start, float("inf") if segment.end is None else segment.end
    first = bisect_left(track, start - longest / 2, key=lambda line: line.middle)
    stop = bisect_right(track, end + longest / 2, key=lambda line: line.middle)
    near = track[first:stop]
    # Where speakers overlap on one channel, the line with the utterance's own times is its own.
    same = [x for x in near if max(abs(x.start - start), abs(x.segment.end - end)) <= _SLACK]
    if len(same) == 1:
        return same
    own = []
    for line in near:
        overlap = min(end, line.segment.end) - max(start, line.start)
        if overlap <= _SLACK and not start <= line.middle < end:
            continue
        sticks_out = line.start < start - _SLACK or line.segment.end > end + _SLACK
        if _has_speech(line) and (sticks_out or same):
            cause = f"only some of its words may belong to utterance {key}, which it overlaps"
            raise line.row.error(cause, "Give `ref` a Kaldi text, or decode the STM's segments")
        own.append(line)
    return own
