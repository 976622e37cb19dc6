"""Whisper's tokens, and what is kept of its decoder's steps. None of this needs the network."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, Ints
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.extras import import_extra
from kaldi_cnerr.features.audio.listener import GIVE_A_MODEL, Pretrained
from kaldi_cnerr.features.audio.whisper_text import Written, fold

_LOOP_REPEATS, _LOOP_TOKENS = 3, 16
"""A loop repeats itself so many times, over so many tokens: more than a speaker does."""
_LEAST_MULTILINGUAL = 51_865
"""Tokens. Models with fewer know only English, and are not told the language."""
_PART_OF_LETTER = "\ufffd"
_NOT_SPEECH = frozenset('"#%&()*/@[\\]_{}')
"""Punctuation that stands for a word, or that opens a remark such as (laughs)."""


class Steps(NamedTuple):
    """A row for each token of a text. Scores are log-probabilities, given the tokens before."""

    token: Ints
    score: Floats
    end_score: Floats
    """That the text ends instead."""
    punctuation_score: Floats
    likeliest: Ints
    """A column for each of the best tokens, in order."""
    likeliest_scores: Floats

    @property
    def text(self) -> list[int]:
        """Its tokens, without the repetitions of a loop."""
        tokens = self.token.tolist()
        return tokens[: loop_start(tokens)]

    def to_arrays(self, name: str) -> dict[str, Column]:
        return {f"{name}.{field}": column.ravel() for field, column in self._asdict().items()}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Column], name: str) -> "Steps":
        flat = Steps(*(arrays[f"{name}.{field}"] for field in Steps._fields))
        return flat._replace(
            likeliest=flat.likeliest.reshape(len(flat.token), -1),
            likeliest_scores=flat.likeliest_scores.reshape(len(flat.token), -1),
        )


class Heard(NamedTuple):
    """All that is kept of a window."""

    own: Steps
    ours: Steps
    spans: Ints
    """For each of our words that there was room for: its first step, and its last + 1."""

    def to_arrays(self) -> dict[str, Column]:
        steps = self.own.to_arrays("own") | self.ours.to_arrays("ours")
        return steps | {"spans": self.spans.ravel()}

    @staticmethod
    def from_arrays(arrays: Mapping[str, Column]) -> "Heard":
        own, ours = Steps.from_arrays(arrays, "own"), Steps.from_arrays(arrays, "ours")
        return Heard(own, ours, arrays["spans"].reshape(-1, 2))


def loop_start(text: Sequence[int]) -> int | None:
    """If the text ends in a loop, where its first repetition starts.

    >>> loop_start([7, 8] + [1, 2] * 8), loop_start([7, 8] + [1, 2] * 3)
    (4, None)
    """
    for period in range(1, len(text) // _LOOP_REPEATS + 1):
        length = max(_LOOP_REPEATS * period, _LOOP_TOKENS)
        if length <= len(text) and text[period - length :] == text[-length:-period]:
            return len(text) - length + period
    return None


class Tokens:
    def __init__(self, model: Pretrained) -> None:
        transformers = import_extra("transformers", "audio")
        transformers.logging.set_verbosity_error()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                model.folder, trust_remote_code=False
            ).backend_tokenizer
        except Exception:  # The library of tokenizers raises plain ones.
            raise InputError(model.name, "has no tokenizer that loads", GIVE_A_MODEL) from None
        self._name = model.name
        self.start, self.end = self._special("startoftranscript"), self._special("endoftext")
        """Every token from here on is special."""
        self._encoded: dict[str, list[int]] = {}
        self.languages = {
            self._tokenizer.id_to_token(token).strip("<|>"): token
            for token in range(self.start + 1, self._special("translate"))
        }
        """Tokens by code."""
        if model.config.get("vocab_size", _LEAST_MULTILINGUAL) < _LEAST_MULTILINGUAL:
            self.languages = {"en": self._special("en")}

    def _special(self, name: str) -> int:
        if (token := self._tokenizer.token_to_id(f"<|{name}|>")) is None:
            raise InputError(self._name, f"has no token <|{name}|>", GIVE_A_MODEL)
        return token

    def prompt(self, language: str) -> list[int]:
        task = [self.languages[language], self._special("transcribe")]
        return [
            self.start,
            *(task if len(self.languages) > 1 else []),
            self._special("notimestamps"),
        ]

    def encode(self, text: str) -> list[int]:
        if text not in self._encoded:
            self._encoded[text] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return self._encoded[text]

    def decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens)

    @cached_property
    def texts(self) -> list[str]:
        """Of each token that is not special."""
        return self._tokenizer.decode_batch([[token] for token in range(self.end)])

    def text_ends(self, tokens: list[int]) -> list[int]:
        """For each token: how many whole characters there are, up to and with it."""
        texts = self._tokenizer.decode_batch([tokens[: last + 1] for last in range(len(tokens))])
        return [len(text.rstrip(_PART_OF_LETTER)) for text in texts]

    @cached_property
    def caseless(self) -> Ints:
        """For each token up to the end: the first that differs only in case and space."""
        firsts: dict[str, int] = {}
        # Parts of letters all decode alike.
        same = [
            token if _PART_OF_LETTER in text else firsts.setdefault(fold(text).strip(), token)
            for token, text in enumerate(self.texts)
        ]
        return np.array([*same, self.end], np.int32)

    def banned(self, count: int) -> list[int]:
        """Of `count` tokens. Without digits and signs, Whisper spells numbers out."""
        signs = [token for token, text in enumerate(self.texts) if any(map(_is_sign, text))]
        return [*signs, *range(self.end + 1, count)]

    @cached_property
    def punctuation(self) -> list[int]:
        return [token for token, text in enumerate(self.texts) if _is_punctuation(text)]

    def script(self, prose: Sequence[Written], room: int) -> tuple[list[int], Ints]:
        """The tokens of as many words as there is room for, and each one's first and last + 1."""
        tokens: list[int] = []
        spans = []
        for before, text in prose:
            marks = self.encode(before.rstrip())
            word = self.encode(" " * before.endswith(" ") + text) if text else []
            if len(tokens) + len(marks) + len(word) >= room:
                break
            tokens += marks
            if word:
                spans.append((len(tokens), len(tokens) + len(word)))
            tokens += word
        return [*tokens, self.end], np.array(spans, np.int32).reshape(-1, 2)


def _is_sign(char: str) -> bool:
    category = unicodedata.category(char)
    is_symbol = category[0] == "S" and char != _PART_OF_LETTER
    return is_symbol or category in ("Nd", "No") or char in _NOT_SPEECH


def _is_punctuation(text: str) -> bool:
    """An apostrophe is part of a word."""
    marks = text.strip()
    return bool(marks) and all(unicodedata.category(c)[0] == "P" and c != "'" for c in marks)
