"""Vosk's alternatives as a lattice: each result's paths side by side, and the results in a row."""

import math
from typing import NamedTuple

import numpy as np

from kaldi_cnerr.core.columns import Column, coded, floats, ints
from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.lattice.arrays import FINAL
from kaldi_cnerr.readers.htk_lattice import MAX_COST, MAX_SECONDS, WordGraph
from kaldi_cnerr.readers.slots import Entry

_PAUSE = "<eps>"
_SCALED = (1.0, 0.0)
"""The LM weight and the insertion penalty: Vosk has weighed its scores already."""


class Hypothesis(NamedTuple):
    score: float
    """A log likelihood, which Vosk calls its confidence."""
    words: list[Entry]


def alternatives_graph(key: str, results: list[list[Hypothesis]]) -> WordGraph:
    is_timed = _check([hypothesis for rivals in results for hypothesis in rivals])
    arcs: list[tuple[int, int, str, float, int]] = []
    first, states, now = 0, 1, 0
    for rivals in results:
        last, states = states, states + 1
        best = max(hypothesis.score for hypothesis in rivals)
        paths = [_steps(hypothesis.words, now, is_timed) for hypothesis in rivals]
        lengths = [sum(ticks for _, ticks in path) for path in paths]
        longest = max(lengths)
        for hypothesis, path, length in zip(rivals, paths, lengths, strict=True):
            state = first
            for word, ticks in path:
                arcs.append((state, states, word, 0, ticks))
                state, states = states, states + 1
            arcs.append((state, last, _PAUSE, best - hypothesis.score, longest - length))
        first, now = last, now + longest
    arcs.append((first, FINAL, _PAUSE, 0, 0))
    source, target, words, costs, frames = zip(*arcs, strict=True)
    spellings, word_ids = coded(words)
    columns: dict[str, Column] = {
        "source": ints(source),
        "target": ints(target),
        "word": word_ids,
        "graph": np.zeros(len(arcs)),
        "acoustic": floats(costs),
        "frames": ints(frames),
    }
    return WordGraph(key, _SCALED, spellings, columns)


def _check(hypotheses: list[Hypothesis]) -> bool:
    """Return whether the words have times."""
    if not all(abs(hypothesis.score) < MAX_COST for hypothesis in hypotheses):
        raise FormatError("an alternative's confidence is NaN or beyond reason")
    times = [word[2:] for hypothesis in hypotheses for word in hypothesis.words]
    if all(math.isnan(start) for start, _ in times):
        return False
    if not all(0 <= start <= end < MAX_SECONDS for start, end in times):
        raise FormatError(f"some word has no times, or none that rise from 0 to {MAX_SECONDS:,} s")
    return True


def _steps(words: list[Entry], now: int, is_timed: bool) -> list[tuple[str, int]]:
    """The words and the pauses before them, each with its milliseconds."""
    if not is_timed:
        return [(word[0], 0) for word in words]
    steps = []
    for text, _, start, end in words:
        if (pause := round(1000 * start) - now) > 0:
            steps.append((_PAUSE, pause))
            now += pause
        ticks = max(round(1000 * end) - now, 0)
        steps.append((text, ticks))
        now += ticks
    return steps
