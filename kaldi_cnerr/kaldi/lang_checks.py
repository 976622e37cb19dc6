"""Hold a `words.txt` against the other files that name words: it may be stale."""

import re
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import Column, Ints, spans
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import Vocabulary
from kaldi_cnerr.core.text import encode, split
from kaldi_cnerr.kaldi.symbol_table import REMAKE, read_symbols
from kaldi_cnerr.kaldi.tables import read_rows, read_text

ONE_LANG = "Use a words.txt and a phones/ from one lang directory"

_SPELLED_AND_NUMBERED = (
    ("oov.txt", "oov.int"),
    ("phones/wdisambig.txt", "phones/wdisambig_words.int"),
)


def check_special_words(directory: Path, vocabulary: Vocabulary) -> None:
    """A few words are listed twice, spelled and numbered."""
    for spelled, numbered in _SPELLED_AND_NUMBERED:
        if not (directory / spelled).exists() or not (directory / numbered).exists():
            continue
        for word, number in zip(
            read_rows(directory / spelled), read_rows(directory / numbered), strict=False
        ):
            index = int(number.number(0, "word id"))
            if not 0 <= index < len(vocabulary) or vocabulary.spelling(index) != word.fields[0]:
                cause = f"{numbered} and {spelled} make {word.fields[0]} word {index}"
                raise InputError(directory / "words.txt", f"{cause}, and it does not", REMAKE)


class SpelledLexicon:
    """`align_lexicon.txt`, which spells out `align_lexicon.int` line for line."""

    def __init__(self, path: Path, words: Ints, sizes: Ints, vocabulary_size: int) -> None:
        """Each numbered line has a word, and a number of fields."""
        self._path, self._words, self._sizes = path, words, sizes
        self._text = read_text(path).rstrip() + b"\n"
        self._ends = np.flatnonzero(np.frombuffer(self._text, np.uint8) == ord("\n"))
        self._starts = np.r_[0, self._ends + 1]
        self._line_of = np.full(vocabulary_size, -1)
        self._line_of[words] = np.arange(len(words))

    def confirms(self, words: Column, vocabulary: Vocabulary) -> bool:
        """False if the files no longer match line for line. A contradiction raises."""
        if len(self._ends) != len(self._words):
            return False
        line_of = self._line_of
        words = words[(words > 0) & (line_of[words] >= 0)]
        lines, spellings = line_of[words], vocabulary.spell(words)
        if self._lines_open_with(lines, spellings):
            return True
        starts, ends = self._starts[lines].tolist(), self._ends[lines].tolist()
        rows = [split(self._text[start:end]) for start, end in zip(starts, ends, strict=True)]
        if list(map(len, rows)) != self._sizes[lines].tolist():
            return False
        for word, spelling, row in zip(words.tolist(), spellings, rows, strict=True):
            if row[0] != spelling:
                cause = f"word {word} is {row[0]} here, but {spelling} in words.txt"
                raise InputError(self._path, cause, ONE_LANG, f"line {line_of[word] + 1}")
        return True

    def _lines_open_with(self, lines: Column, words: list[str]) -> bool:
        """All at once, since every job asks this of thousands of words."""
        expected = np.frombuffer(encode(" ".join([*words, ""])), np.uint8)
        sizes = np.diff(np.flatnonzero(expected == ord(" ")), prepend=-1)
        text = np.frombuffer(self._text, np.uint8)
        return np.array_equal(text.take(spans(self._starts[lines], sizes), mode="clip"), expected)


def check_phones(lang_phones: list[str], model: Path, lang: Path, remedy: str) -> None:
    """Kaldi's training scripts leave a copy of `phones.txt` beside the model."""
    if not lang_phones or not (path := model.parent / "phones.txt").exists():
        return
    model_phones = read_symbols(path).spellings
    for number, (ours, theirs) in enumerate(zip(lang_phones, model_phones, strict=False)):
        if ours != theirs and not re.fullmatch("#.*|", ours) and not re.fullmatch("#.*|", theirs):
            raise InputError(
                path, f"phone {number} is {theirs}, but in {lang} it is {ours}", remedy
            )
