"""Whose word it is, where segments overlap and a CTM by recording does not say.

A beam search deals the words out in order of time. One utterance's words do not overlap, mostly
follow without a pause, lie inside its segment, and often match its reference.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats
from kaldi_cnerr.core.ctm import Ctm
from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.scoring.case import comparable

MAX_AT_ONCE = 20
"""Segments that hold one word."""
_BEAM = 16
_OVERLAPS, _STICKS_OUT, _FOLLOWS, _MATCHES = 12, 6, -3, -4
"""Costs. Times outweigh the references, which would otherwise flatter the recogniser."""
_ROUNDING, _SLACK = 0.0025, 0.025
"""Seconds: within which words abut, and by which they may overlap or stick out."""

_Progress: TypeAlias = tuple[float, int]
"""Of a segment: its last word's end, and a bit for each reference word that is not yet matched."""
_Beam: TypeAlias = dict[tuple[_Progress, ...], tuple[int, Any]]
"""By the open segments' progress: the cost, and the choices as a linked list."""


def holders_of(midpoints: Floats, first: Column, starts: Floats, ends: Floats) -> list[list[int]]:
    """Each word's `first` segment, and the later ones that hold its midpoint too."""
    order = np.argsort(midpoints)
    lows, highs = np.searchsorted(midpoints[order], (starts, ends))
    holders = [[segment] for segment in first.tolist()]
    for segment, (low, high) in enumerate(zip(lows, highs, strict=True)):
        for word in order[low:high].tolist():
            if segment > holders[word][0]:
                holders[word].append(segment)
            if len(holders[word]) > MAX_AT_ONCE:
                raise FormatError(f"over {MAX_AT_ONCE} segments overlap at {midpoints[word]:g} s")
    return holders


class _Candidate:
    """A segment that competes for words."""

    def __init__(self, start: float, end: float, reference: Sequence[str]) -> None:
        self._start, self._end = start - _SLACK, end + _SLACK
        self.all_words = (1 << len(reference)) - 1
        self._positions: dict[str, int] = {}
        for position, text in enumerate(reference):
            word = comparable(text, False)
            self._positions[word] = self._positions.get(word, 0) | 1 << position

    def take(self, so_far: _Progress, word: str, start: float, end: float) -> tuple[int, _Progress]:
        last_end, unmatched = so_far
        # One step of the bit-parallel longest common subsequence, which grows on a carry.
        hits = unmatched & self._positions.get(word, 0)
        carried = unmatched + hits
        cost = (
            _OVERLAPS * (start < last_end - _SLACK)
            + _STICKS_OUT * (start < self._start or end > self._end)
            + _FOLLOWS * (abs(start - last_end) < _ROUNDING)
            + _MATCHES * (carried > self.all_words)
        )
        return cost, (end, (carried | (unmatched - hits)) & self.all_words)


def choose_segments(
    ctm: Ctm,
    rows: Column,
    holders: list[list[int]],
    starts: Floats,
    ends: Floats,
    reference_of: Callable[[int], Sequence[str]],
) -> Column:
    """One of its holders for each row."""
    contested = {segment for each in holders if len(each) > 1 for segment in each}
    words = [word for word, each in enumerate(holders) if each[0] in contested]
    last_word = {segment: word for word in words for segment in holders[word]}
    candidates: dict[int, _Candidate] = {}
    beam: _Beam = {(): (0, None)}
    for word in words:
        for segment in holders[word]:
            if segment not in candidates:
                new = _Candidate(
                    float(starts[segment]), float(ends[segment]), reference_of(segment)
                )
                candidates[segment] = new
                beam = {(*state, (-np.inf, new.all_words)): way for state, way in beam.items()}
        row, opened = rows[word], list(candidates)
        text, start = comparable(ctm.vocabulary[ctm.word[row]], False), float(ctm.start[row])
        end = start + float(ctm.duration[row])
        ways = []
        for segment in holders[word]:
            at = opened.index(segment)
            for state, (cost, choices) in beam.items():
                step, progress = candidates[segment].take(state[at], text, start, end)
                after = (*state[:at], progress, *state[at + 1 :])
                ways.append((cost + step, after, (segment, choices)))
        kept = [at for at, segment in enumerate(opened) if last_word[segment] > word]
        candidates = {opened[at]: candidates[opened[at]] for at in kept}
        beam = _best(ways, kept)
    chosen = np.array([each[0] for each in holders], int)
    _, choices = beam[()]
    for word in reversed(words):
        chosen[word], choices = choices
    return chosen


def _best(ways: list[tuple[int, tuple[_Progress, ...], Any]], kept: list[int]) -> _Beam:
    """The cheapest ways that differ in the segments still open."""
    beam: _Beam = {}
    ways.sort(key=lambda way: way[0])
    for cost, state, choices in ways:
        if len(beam) == _BEAM or cost > ways[0][0] + 2 * _OVERLAPS:
            break
        if len(kept) < len(state):
            state = tuple(state[at] for at in kept)
        beam.setdefault(state, (cost, choices))
    return beam
