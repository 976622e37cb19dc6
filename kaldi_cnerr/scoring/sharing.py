"""The one rule that gives a CTM's words to utterances."""

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats
from kaldi_cnerr.core.ctm import Ctm
from kaldi_cnerr.core.errors import error_context
from kaldi_cnerr.kaldi.data_dir import Segment, channel_number
from kaldi_cnerr.scoring.overlaps import choose_segments, holders_of

Track: TypeAlias = tuple[str, str]
ReferenceOf: TypeAlias = Callable[[str], Sequence[str]]


@dataclass(frozen=True, slots=True)
class UtteranceWords:
    rows: Column
    """Of the CTM, in order of time."""
    origin: float = 0.0
    """The utterance's start, by the CTM's clock."""
    track: Track | None = None
    """The file and channel, unless `segments` gives those."""


def share_out(
    ctm: Ctm, segments: Mapping[str, Segment], ids: Container[str], reference_of: ReferenceOf | None
) -> tuple[dict[str, UtteranceWords], dict[Track, Column]]:
    """Each utterance's words, and those of the files and channels that `segments` lacks.

    `ids` are known to be utterances. A word in several segments goes to the one that it fits, by
    the times and `reference_of` each; or, if that is None, to them all.
    """
    tracks = ctm.by_track()
    if not segments:
        return _without_segments(ctm, tracks, ids), {}
    timelines = _timelines(segments, ctm.tracks)
    if _is_by_utterance(ctm, tracks, segments, timelines):
        timelines = {track: keys for track, keys in timelines.items() if track[0] not in segments}
    groups: dict[str | tuple[str, ...], list[Column]] = {}
    unknown = {}
    for track, rows in tracks.items():
        if track in timelines or track[0] in segments:
            groups.setdefault(timelines.get(track, track[0]), []).append(rows)
        else:
            unknown[track] = rows
    utterances = {}
    for keys, group in groups.items():
        if isinstance(keys, str):
            utterances[keys] = UtteranceWords(_merged(ctm, group))
        else:
            cuts = _cut(ctm, _merged(ctm, group), keys, segments, reference_of)
            for key, rows in zip(keys, cuts, strict=True):
                if len(rows) or key not in utterances:
                    utterances[key] = UtteranceWords(rows, segments[key].start)
    return utterances, unknown


def segments_of(midpoints: Floats, ends: Floats) -> Column:
    """As in sclite: the first segment that ends after a word's midpoint, or else the last.

    sclite holds the ends in single precision, which settles a midpoint on a boundary.
    """
    limits = np.maximum.accumulate(ends[:-1].clip(-1e30, 1e30).astype(np.float32)).astype(float)
    return np.searchsorted(limits, midpoints, "right")


def _without_segments(
    ctm: Ctm, tracks: dict[Track, Column], ids: Container[str]
) -> dict[str, UtteranceWords]:
    """A file is an utterance. So is each of several channels, unless the file is a known one."""
    channels = Counter(file for file, _ in tracks)
    utterances: dict[str, UtteranceWords] = {}
    for (file, channel), rows in tracks.items():
        key = file if channels[file] == 1 or file in ids else f"{file}-{channel}"
        if key in utterances:
            rows = _merged(ctm, [utterances[key].rows, rows])
        utterances[key] = UtteranceWords(rows, 0.0, (file, channel))
    return utterances


def _timelines(
    segments: Mapping[str, Segment], tracks: list[Track]
) -> dict[Track, tuple[str, ...]]:
    """The utterances, in order of time, of each track that names a file or a recording."""
    by_file: dict[str, dict[str, list[str]]] = {}
    by_recording: dict[str, dict[str, list[str]]] = {}
    for key, segment in sorted(segments.items(), key=lambda item: (item[1].start, item[0])):
        channel = channel_number(segment.channel)
        by_file.setdefault(segment.file, {}).setdefault(channel, []).append(key)
        by_recording.setdefault(segment.recording, {}).setdefault(channel, []).append(key)
    counts_from_0 = any(name == "0" for _, name in tracks)
    timelines = {}
    for file, name in tracks:
        channel, named = channel_number(name), by_file.get(file) or by_recording.get(file, {})
        if counts_from_0 and "0" not in named and name.isdecimal() and len(name) < 3:
            channel = str(int(name) + 1)
        keys = named.get(channel)
        if keys is None and len(own := list(by_recording.get(file, {}).values())) == 1:
            # A recording of one channel, whatever the CTM calls it, unless the data says otherwise.
            segment = segments[own[0][0]]
            if channel == "1" or not segment.has_channel or segment.file != file:
                keys = own[0]
        if keys:
            timelines[file, name] = tuple(keys)
    return timelines


def _is_by_utterance(
    ctm: Ctm,
    tracks: dict[Track, Column],
    segments: Mapping[str, Segment],
    timelines: dict[Track, tuple[str, ...]],
) -> bool:
    """An id may be both an utterance's and a recording's. Then the other ids tell, or the times."""
    if any(file not in segments for file, _ in timelines):
        return False
    if any(track[0] in segments and track not in timelines for track in tracks):
        return True
    lead = 0  # Words that fit their utterance, less those that fit their recording.
    for track, keys in timelines.items():
        middle, own = ctm.middle[tracks[track]], segments[track[0]]
        last_end = max(segments[key].end or np.inf for key in keys)
        lead += int((middle < (own.end or np.inf) - own.start).sum())
        lead -= int(((middle >= segments[keys[0]].start) & (middle < last_end)).sum())
    return lead > 0


def _merged(ctm: Ctm, groups: list[Column]) -> Column:
    if len(groups) == 1:
        return groups[0]
    rows = np.concatenate(groups)
    return rows[np.lexsort((rows, ctm.start[rows]))]


def _cut(
    ctm: Ctm,
    rows: Column,
    keys: Sequence[str],
    segments: Mapping[str, Segment],
    reference_of: ReferenceOf | None,
) -> list[Column]:
    """The rows of each of one channel's utterances."""
    starts = np.array([segments[key].start for key in keys])
    ends = np.array([segments[key].end or np.inf for key in keys])
    middle, words = ctm.middle[rows], np.arange(len(rows))
    if (starts[1:] >= ends[:-1]).all():
        segment_of = segments_of(np.maximum.accumulate(middle), ends)  # sclite never goes back.
    else:
        with error_context(ctm.path, "Give a CTM by utterance"):
            holders = holders_of(middle, segments_of(middle, ends), starts, ends)
        if reference_of is None:
            words = np.repeat(words, list(map(len, holders)))
            segment_of = np.array([segment for each in holders for segment in each], int)
        else:
            segment_of = choose_segments(
                ctm, rows, holders, starts, ends, lambda at: reference_of(keys[at])
            )
    order = np.argsort(segment_of, kind="stable")
    return np.split(rows[words[order]], np.searchsorted(segment_of[order], range(1, len(keys))))
