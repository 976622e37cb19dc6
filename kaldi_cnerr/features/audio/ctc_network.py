"""A Hugging Face CTC network: from audio to each frame's log-probabilities, paid for once."""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.extras import import_extra
from kaldi_cnerr.core.progress import Advance
from kaldi_cnerr.core.records import record
from kaldi_cnerr.features.audio.cache import Cache
from kaldi_cnerr.features.audio.listener import Pretrained, load_network
from kaldi_cnerr.kaldi.waveforms import Excerpt

_CORE, _CONTEXT = 24.0, 2.4
"""Seconds of a long utterance that one pass keeps, and that it also hears on each side.

Both are whole numbers of frames at any usual frame rate.
"""
_SHORTEST = 0.1
"""Less audio than this is padded, or the convolutions would give no frame."""
_KEPT_TOKENS = 64
"""Of each frame, so that memory and the cache do not grow with the model's vocabulary."""
_WINDOWS_ON_GPU = 8
_CACHE_VERSION = 1


@record
class Emissions:
    """A row for each frame: its likeliest tokens, in rising order, and their log-probabilities."""

    tokens: Column
    log_probs: Column


@dataclass(frozen=True)
class _Window:
    """The audio of one pass. Times are seconds into the utterance."""

    excerpt: Excerpt
    start: float
    stop: float
    is_last: bool

    def kept(self, frames: int) -> slice:
        """Its frames, less those that were heard only as context."""
        if self.start == 0 and self.is_last:
            return slice(frames)
        shift = max(round((self.stop - self.start) / frames, 2), 0.01)
        first = round(_CONTEXT / shift) if self.start else 0
        return slice(first, frames if self.is_last else first + round(_CORE / shift))


def _windows(excerpt: Excerpt) -> list[_Window]:
    count = max(math.ceil((excerpt.seconds - 2 * _CONTEXT) / _CORE), 1)
    windows = []
    for i in range(count):
        is_last = i == count - 1
        stop = excerpt.seconds if is_last else (i + 1) * _CORE + _CONTEXT
        windows.append(_Window(excerpt, max(i * _CORE - _CONTEXT, 0.0), stop, is_last))
    return windows


class CtcNetwork:
    """It is loaded only when there is audio that the cache lacks."""

    def __init__(self, model: Pretrained, cache: Cache) -> None:
        self._model, self._cache = model, cache
        self._lock = threading.Lock()

    def emissions(self, excerpts: Sequence[Excerpt], advance: Advance) -> list[Emissions]:
        windows = [_windows(excerpt) for excerpt in excerpts]
        heard: dict[_Window, Emissions] = {}
        for window, emissions in self._hear([window for some in windows for window in some]):
            heard[window] = emissions
            advance(int(window.is_last))
        return [
            Emissions(
                np.concatenate([heard[window].tokens for window in some]),
                np.concatenate([heard[window].log_probs for window in some]),
            )
            for some in windows
        ]

    def _hear(self, windows: list[_Window]) -> Iterator[tuple[_Window, Emissions]]:
        missing = []
        for window in windows:
            if (arrays := self._cache.get(self._key(window))) is None:
                missing.append(window)
            else:
                yield window, Emissions(**arrays)
        if not missing:
            return
        with self._lock:  # PyTorch has threads of its own.
            for batch in self._batches(missing):
                for window, log_probs in zip(batch, self._forward(batch), strict=True):
                    emissions = _likeliest(log_probs[window.kept(len(log_probs))])
                    self._cache.put(self._key(window), vars(emissions))
                    yield window, emissions

    def _key(self, window: _Window) -> list[object]:
        span = f"{window.start:.4f} {window.stop:.4f}"
        return ["ctc", _CACHE_VERSION, self._model.digest, window.excerpt.digest, span]

    def _batches(self, windows: list[_Window]) -> Iterator[list[_Window]]:
        size = _WINDOWS_ON_GPU if self._takes_batches else 1
        if size > 1:  # Like goes with like, so that little is padding.
            windows = sorted(windows, key=lambda window: window.stop - window.start)
        for first in range(0, len(windows), size):
            yield windows[first : first + size]

    @cached_property
    def _takes_batches(self) -> bool:
        """Padding gains nothing on a CPU, and would change what a model with no mask hears."""
        extractor, network = self._loaded
        return bool(
            network.device.type != "cpu"
            and extractor.return_attention_mask
            and getattr(network.config, "feat_extract_norm", None) == "layer"
        )

    def _forward(self, batch: list[_Window]) -> list[Column]:
        torch = import_extra("torch", "audio")
        extractor, network = self._loaded
        rate = extractor.sampling_rate
        signals = [window.excerpt.samples(rate, window.start, window.stop) for window in batch]
        signals = [np.pad(s, (0, max(round(_SHORTEST * rate) - len(s), 0))) for s in signals]
        inputs = extractor(signals, sampling_rate=rate, padding="longest", return_tensors="pt")
        with torch.inference_mode():
            log_probs = network(**inputs.to(network.device)).logits.log_softmax(dim=2).cpu().numpy()
        if len(batch) == 1:
            return [log_probs[0]]
        lengths = network._get_feat_extract_output_lengths(inputs["attention_mask"].sum(dim=1))
        return [rows[:length] for rows, length in zip(log_probs, lengths.tolist(), strict=True)]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return load_network(self._model, "AutoModelForCTC")


def _likeliest(log_probs: Column) -> Emissions:
    """Rounded here, so that results are the same with the cache and without."""
    kept = min(_KEPT_TOKENS, log_probs.shape[1])
    tokens = np.sort(np.argpartition(log_probs, -kept, axis=1)[:, -kept:], axis=1)
    values = np.take_along_axis(log_probs, tokens, axis=1).clip(-1000).astype(np.float16)
    return Emissions(tokens.astype(np.uint8 if log_probs.shape[1] <= 256 else np.int32), values)
