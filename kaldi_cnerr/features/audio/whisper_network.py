"""Whisper's passes: one of the encoder, which then serves a free decoding and a forced one."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats
from kaldi_cnerr.core.extras import import_extra
from kaldi_cnerr.features.audio.listener import Pretrained, load_network
from kaldi_cnerr.features.audio.whisper_tokens import Steps, Tokens, loop_start

_LIKELIEST = 48
"""So many tokens are kept of each step, so that any rival can be looked up later."""
_WINDOWS_ON_CPU, _WINDOWS_ON_GPU = 8, 16


@dataclass
class Encoded:
    """A batch of windows."""

    states: Any
    attended: Any = None
    """The decoder's keys and values for those states, once it has run."""


class WhisperNetwork:
    def __init__(self, model: Pretrained, tokens: Tokens) -> None:
        self._torch = import_extra("torch", "audio")
        self._transformers = import_extra("transformers", "audio")
        self._spectrogram, network = load_network(model, "AutoModelForSpeechSeq2Seq")
        self._network, self._is_on_gpu = network, network.device.type != "cpu"
        self._tokens = tokens
        self._banned = self._tensor(tokens.banned(network.config.vocab_size))
        self._punctuation = self._tensor(tokens.punctuation)
        # Releases of transformers differ.
        keywords = inspect.signature(network.model.decoder.forward).parameters
        self._memory_keyword = "cache" if "cache" in keywords else "past_key_values"
        self.rate: int = self._spectrogram.sampling_rate
        self.batch_size = _WINDOWS_ON_GPU if self._is_on_gpu else _WINDOWS_ON_CPU
        self.positions: int = network.config.max_target_positions

    def encode(self, windows: Sequence[Column]) -> Encoded:
        spectra = self._spectrogram(list(windows), sampling_rate=self.rate, return_tensors="pt")
        inputs = spectra.input_features.to(self._network.device)
        # A CPU gains from batches only in the decoder.
        parts = [inputs] if self._is_on_gpu else inputs.split(1)
        with self._torch.inference_mode():
            states = [self._network.model.encoder(part).last_hidden_state for part in parts]
            return Encoded(self._torch.cat(states))

    def languages(self, encoded: Encoded) -> Floats:
        """Per window: the probability of each."""
        languages = self._tensor(list(self._tokens.languages.values()))
        with self._torch.inference_mode():
            starts = [[self._tokens.start]] * len(encoded.states)
            states = self._decode(encoded, starts, self._new_memory(encoded))
            return self._network.proj_out(states[:, 0])[:, languages].softmax(dim=1).cpu().numpy()

    def transcribe(self, encoded: Encoded, prompt: list[int], limits: Sequence[int]) -> list[Steps]:
        """Greedily, until each text ends, starts to loop or has its limit of tokens."""
        texts: list[list[int]] = [[] for _ in limits]
        columns, running = [], set(range(len(limits)))
        inputs, memory = [prompt] * len(limits), self._new_memory(encoded)
        with self._torch.inference_mode():
            while running:
                scores = self._scores(self._decode(encoded, inputs, memory)[:, -1])
                best = scores.argmax(dim=1)
                columns.append(self._summarise(scores, best))
                inputs = best[:, None].tolist()
                for row in list(running):
                    text = texts[row]
                    text += inputs[row]
                    is_over = text[-1] == self._tokens.end or len(text) >= limits[row]
                    if is_over or loop_start(text) is not None:
                        running.remove(row)
        by_window = [np.stack(column, axis=1) for column in zip(*columns, strict=True)]
        return [
            Steps(*(column[row, : len(text)] for column in by_window))
            for row, text in enumerate(texts)
        ]

    def force(self, encoded: Encoded, prompt: list[int], texts: Sequence[list[int]]) -> list[Steps]:
        """What it expects at each token of texts that it is made to write."""
        longest = max(map(len, texts))
        inputs = [prompt + text[:-1] + [self._tokens.end] * (longest - len(text)) for text in texts]
        with self._torch.inference_mode():
            states = self._decode(encoded, inputs, self._new_memory(encoded))[:, len(prompt) - 1 :]
            return [
                Steps(*self._summarise(self._scores(rows[: len(text)]), self._tensor(text)))
                for rows, text in zip(states, texts, strict=True)
            ]

    def _new_memory(self, encoded: Encoded) -> Any:
        """For a new text. What the decoder has made of the audio is kept."""
        if encoded.attended is None:
            encoded.attended = self._transformers.DynamicCache()
        of_text = self._transformers.DynamicCache()
        return self._transformers.EncoderDecoderCache(of_text, encoded.attended)

    def _decode(self, encoded: Encoded, inputs: list[list[int]], memory: Any) -> Any:
        return self._network.model.decoder(
            input_ids=self._tensor(inputs),
            encoder_hidden_states=encoded.states,
            use_cache=True,
            **{self._memory_keyword: memory},
        ).last_hidden_state

    def _scores(self, states: Any) -> Any:
        """Log-probabilities, among the tokens that a reference could hold."""
        logits = self._network.proj_out(states)
        return logits.index_fill_(1, self._banned, -self._torch.inf).log_softmax(dim=1)

    def _summarise(self, scores: Any, tokens: Any) -> list[Column]:
        """The columns of `Steps`."""
        likeliest = scores.topk(_LIKELIEST, dim=1)
        columns = (
            tokens.int(),
            scores.gather(1, tokens[:, None])[:, 0],
            scores[:, self._tokens.end],
            scores[:, self._punctuation].logsumexp(dim=1),
            likeliest.indices.int(),
            likeliest.values,
        )
        return [column.cpu().numpy() for column in columns]

    def _tensor(self, values: list[int] | list[list[int]]) -> Any:
        return self._torch.as_tensor(values, dtype=self._torch.long, device=self._network.device)
