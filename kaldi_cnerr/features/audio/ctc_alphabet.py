"""How a CTC model spells words: in letters, or in a tokenizer's pieces."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.extras import import_extra
from kaldi_cnerr.core.text import legible
from kaldi_cnerr.features.audio.listener import GIVE_A_MODEL, Pretrained

_MARKED = re.compile(r"<.*>|\[.*\]|\{.*\}|!.+")
"""Such as <unk>, [noise] and !SIL."""
_JOINERS = re.compile(r"[-_\s]+")
_WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"


class Alphabet:
    """It is read from the model's files, since importing transformers takes seconds."""

    def __init__(self, model: Pretrained) -> None:
        settings = model.read_json("tokenizer_config.json")
        if "Phoneme" in settings.get("tokenizer_class", ""):
            raise InputError(model.name, "writes phones, not words", GIVE_A_MODEL)
        self._pieces: Any = None
        if ids := model.read_json("vocab.json"):
            # A model of many languages has a table for each, and is loaded with this one.
            if isinstance(own := ids.get(settings.get("target_lang", "")), dict):
                ids = own
        elif (path := model.folder / "tokenizer.json").is_file():
            self._pieces = import_extra("tokenizers", "audio").Tokenizer.from_file(str(path))
            ids = self._pieces.get_vocab()
        blank = ids.get(_text_of(settings.get("pad_token")), model.config.get("pad_token_id"))
        if blank is None or not ids or not all(isinstance(i, int) for i in ids.values()):
            raise InputError(model.name, "has no vocabulary with a blank", GIVE_A_MODEL)
        self.blank: int = blank
        self.space: int | None = ids.get(_text_of(settings.get("word_delimiter_token")) or "|")
        """The token that ends each word, if there is one."""
        self._ids: dict[str, int] = {
            text: i for text, i in ids.items() if i != blank and not _MARKED.fullmatch(text)
        }
        self._texts = {i: text.replace(_WORD_START, " ") for text, i in self._ids.items()}
        if self.space is not None:
            self._texts[self.space] = " "
        letters = "".join(self._ids)
        self._is_upper = letters.isupper()

    def spell(self, word: str) -> list[int] | None:
        """None if it is no spoken word, or has a character that the model lacks."""
        if _MARKED.fullmatch(word) or "|" in word:
            return None
        text = unicodedata.normalize("NFC", legible(word)).replace("\u2019", "'")
        text = text.upper() if self._is_upper else text.lower()
        tokens: list[int] = []
        # As in "mm-hmm" and "t._v.".
        for part in _JOINERS.split(text):
            part = "".join(c for c in part if c in self._ids or c not in ".'")
            if (spelled := self._spell_part(part)) is None:
                return None
            tokens += spelled
        return tokens or None

    def _spell_part(self, text: str) -> list[int] | None:
        if not text:
            return []
        if self._pieces:
            tokens = self._pieces.encode(text, add_special_tokens=False).ids
        else:
            tokens = [self._ids.get(letter) for letter in text]
        if not all(token in self._texts for token in tokens):
            return None
        return tokens if self.space is None else [*tokens, self.space]

    def read(self, tokens: Sequence[int]) -> list[tuple[str, int, int]]:
        """The words that tokens spell, each with the places of its first and last token."""
        texts = [self._texts.get(token, "") for token in tokens]
        places = [place for place, text in enumerate(texts) for _ in text]
        return [
            (word[0], places[word.start()], places[word.end() - 1])
            for word in re.finditer(r"\S+", "".join(texts))
        ]


def _text_of(token: Any) -> str:
    return token["content"] if isinstance(token, dict) else token or ""
