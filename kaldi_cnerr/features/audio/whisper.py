"""Whisper as a listener: its own transcript, and what it expects at each of our words."""

import logging
import threading
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import InputError, abbreviate
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.progress import Advance
from kaldi_cnerr.features.audio.cache import Cache
from kaldi_cnerr.features.audio.listener import Pretrained
from kaldi_cnerr.features.audio.whisper_hearing import WhisperHearing
from kaldi_cnerr.features.audio.whisper_network import WhisperNetwork
from kaldi_cnerr.features.audio.whisper_text import as_prose
from kaldi_cnerr.features.audio.whisper_tokens import Heard, Tokens
from kaldi_cnerr.features.audio.whisper_windows import WINDOW_SECONDS, Passage, passages_of
from kaldi_cnerr.kaldi.waveforms import Excerpt

logger = logging.getLogger(__name__)

_METHOD = "whisper 1"
"""In the cache's keys. Change it with anything that changes what is cached."""
_SPARE_TOKENS, _TOKENS_A_SECOND = 16, 6
"""Whisper may write so many more than twice our tokens."""
_UTTERANCES_FOR_LANGUAGE = 6


class WhisperListener:
    """Any thread may use it. With no language, it detects that of the first audio it is given."""

    def __init__(self, model: Pretrained, cache: Cache, language: str | None) -> None:
        self._model, self._cache, self._tokens = model, cache, Tokens(model)
        self._lock = threading.RLock()
        self.language = language and language.lower()
        if self.language and self.language not in self._tokens.languages:
            codes = abbreviate(list(self._tokens.languages), 8)
            cause = f"{model.name} has no language '{language}'"
            raise InputError("`audio_language`", cause, f"Give one of its codes: {codes}")

    def detect_language(self, excerpts: Sequence[Excerpt]) -> str:
        """By the votes of the longest utterances. It is then the listener's language."""
        longest = sorted(excerpts, key=lambda each: -each.seconds)[:_UTTERANCES_FOR_LANGUAGE]
        codes = list(self._tokens.languages)
        with self._lock:
            if len(codes) == 1:
                self.language = codes[0]
            else:
                shares = np.mean([self._language_shares(excerpt) for excerpt in longest], axis=0)
                self.language = codes[shares.argmax()]
                logger.info(f"{self._model.name}: language {self.language} (detected)")
            return self.language

    def _language_shares(self, excerpt: Excerpt) -> Column:
        key = [_METHOD, self._model.digest, "language", excerpt.digest]
        if (arrays := self._cache.get(key)) is None:
            samples = excerpt.samples(self._network.rate, 0, WINDOW_SECONDS)
            arrays = {"shares": self._network.languages(self._network.encode([samples]))[0]}
            self._cache.put(key, arrays)
        return arrays["shares"]

    def listen(
        self, networks: ConfusionNetworks, excerpts: Sequence[Excerpt], advance: Advance
    ) -> WhisperHearing:
        with self._lock:
            language = self.language or self.detect_language(excerpts)
        passages = passages_of(networks, excerpts)
        keys = [self._key(passage, language) for passage in passages]
        heard = {i: arrays for i, key in enumerate(keys) if (arrays := self._cache.get(key))}
        # A batch takes as long as its longest text, so like goes with like.
        waiting = sorted(set(range(len(keys))) - heard.keys(), key=lambda i: len(passages[i].words))
        unfinished = len(excerpts)
        while True:
            left = len({passages[index].utterance for index in waiting})
            advance(unfinished - left)
            if not (unfinished := left):
                break
            with self._lock:
                size = self._network.batch_size
                batch, waiting = waiting[:size], waiting[size:]
                results = self._hear([passages[index] for index in batch], language)
            for index, result in zip(batch, results, strict=True):
                heard[index] = result.to_arrays()
                self._cache.put(keys[index], heard[index])
        in_order = [Heard.from_arrays(heard[index]) for index in range(len(passages))]
        return WhisperHearing(networks, passages, in_order, self._tokens, language)

    def _key(self, passage: Passage, language: str) -> list[object]:
        prompt, times = self._tokens.prompt(language), f"{passage.start:.3f} {passage.stop:.3f}"
        audio = passage.excerpt.digest
        return [_METHOD, self._model.digest, prompt, audio, times, passage.spellings]

    def _hear(self, passages: Sequence[Passage], language: str) -> list[Heard]:
        network, tokens, prompt = self._network, self._tokens, self._tokens.prompt(language)
        room = network.positions - len(prompt)
        encoded = network.encode(
            [each.excerpt.samples(network.rate, each.start, each.stop) for each in passages]
        )
        limits = [min(room, self._most_tokens(passage)) for passage in passages]
        own = network.transcribe(encoded, prompt, limits)
        scripts = [
            tokens.script(as_prose(passage.spellings, tokens.decode(steps.text), language), room)
            for passage, steps in zip(passages, own, strict=True)
        ]
        ours = network.force(encoded, prompt, [text for text, _ in scripts])
        return list(map(Heard, own, ours, [spans for _, spans in scripts]))

    def _most_tokens(self, passage: Passage) -> int:
        ours = sum(len(self._tokens.encode(f" {word}")) for word in passage.spellings)
        return _SPARE_TOKENS + 2 * ours + int(_TOKENS_A_SECOND * (passage.stop - passage.start))

    @cached_property
    def _network(self) -> WhisperNetwork:
        """Loaded only when the cache lacks something."""
        return WhisperNetwork(self._model, self._tokens)
