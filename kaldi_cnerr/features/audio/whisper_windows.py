"""Whisper hears 30 seconds at a time, so longer utterances are cut at our words' pauses."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kaldi_cnerr.core.columns import Floats
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.audio.whisper_text import spelling
from kaldi_cnerr.kaldi.waveforms import Excerpt

WINDOW_SECONDS = 30.0


class Window(NamedTuple):
    start: float
    stop: float
    words: range
    """Of the utterance's."""


class Passage(NamedTuple):
    """A window of an utterance, with those of our words in it that Whisper can spell."""

    utterance: int
    excerpt: Excerpt
    start: float
    stop: float
    words: list[int]
    """Counted through the batch."""
    spellings: list[str]


def passages_of(networks: ConfusionNetworks, excerpts: Sequence[Excerpt]) -> list[Passage]:
    """In order, and at least one for each utterance."""
    spelled = list(map(spelling, networks.vocabulary.spell(networks.words)))
    is_spellable = np.array(list(map(bool, spelled)), bool) & ~networks.is_filler
    starts, ends = networks.start[networks.word_entries], networks.end[networks.word_entries]
    passages = []
    for utterance, (first, last) in enumerate(pairwise(networks.word_offsets.tolist())):
        excerpt = excerpts[utterance]
        for start, stop, held in cut_windows(excerpt.seconds, starts[first:last], ends[first:last]):
            words = [first + word for word in held if is_spellable[first + word]]
            spellings = [spelled[word] for word in words]
            passages.append(Passage(utterance, excerpt, start, stop, words, spellings))
    return passages


def cut_windows(seconds: float, starts: Floats, ends: Floats) -> list[Window]:
    """They cover the utterance. Words with no times can be placed only if there is one window."""
    if seconds <= WINDOW_SECONDS:
        return [Window(0.0, seconds, range(len(starts)))]
    if np.isnan(starts).any() or np.isnan(ends).any():
        starts = ends = np.zeros(0)
    pause_starts, pause_ends = np.append(0, ends), np.append(starts, seconds)
    cuts = [0.0]
    while seconds - cuts[-1] > WINDOW_SECONDS:
        # Neither side may be a scrap, in which Whisper would have no context.
        earliest = cuts[-1] + WINDOW_SECONDS / 3
        latest = min(cuts[-1] + WINDOW_SECONDS, seconds - WINDOW_SECONDS / 6)
        lows, highs = np.maximum(pause_starts, earliest), np.minimum(pause_ends, latest)
        # The longest pause, and of equal ones the last.
        best = len(lows) - 1 - np.argmax((highs - lows).round(2)[::-1])
        is_in_range = earliest <= highs[best] < latest and lows[best] < latest
        cuts.append(float(lows[best] + highs[best]) / 2 if is_in_range else latest)
    middles = np.maximum.accumulate((starts + ends) / 2)
    firsts = [0, *np.searchsorted(middles, cuts[1:]).tolist(), len(starts)]
    return [
        Window(start, stop, range(*words))
        for (start, stop), words in zip(pairwise([*cuts, seconds]), pairwise(firsts), strict=True)
    ]
