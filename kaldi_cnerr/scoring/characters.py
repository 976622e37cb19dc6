"""Words cut into characters, as `sclite -c NOASCII -e utf-8` cuts them."""

import re
from collections.abc import Callable, Iterable
from itertools import chain, pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from kaldi_cnerr.core.columns import Flags, Ints, coded, ints, offsets_of, spans
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.text import is_utf8
from kaldi_cnerr.scoring.sentences import CLOSE, OPEN, OPTIONAL, unmarked

Unit = Literal["word", "char"]
UNITS = ("word", "char")

_CHARACTER = re.compile(r"[\x00-\x7f]+|.")


def characters(word: str) -> list[str]:
    """A run of ASCII counts as one, so that an English word amid Chinese stays whole."""
    return _CHARACTER.findall(word)


def marked_characters(word: str) -> list[str]:
    """For a word with sclite's marks. Each character of an optional word is optional."""
    spelling, kind = unmarked(word)
    parts = characters(spelling)
    if len(parts) < 2:
        return [word]
    return [f"({part})" for part in parts] if kind & OPTIONAL else parts


def cut_tokens(
    tokens: Ints, vocabulary: list[str], cut: Callable[[str], list[str]]
) -> tuple[list[str], Ints, Ints]:
    """The characters' vocabulary, their tokens, and the index of the token that each came from."""
    parts = list(map(cut, vocabulary))
    spellings, codes = coded(chain.from_iterable(parts))
    offsets, is_word = offsets_of(list(map(len, parts))), tokens >= 0
    sizes = np.ones(len(tokens), np.int32)
    sizes[is_word] = np.diff(offsets)[tokens[is_word]]
    order = _cut_alternatives_last(tokens, sizes > 1)
    source, ordered = order.repeat(sizes[order]), order[is_word[order]]
    result = tokens[source]
    result[result >= 0] = codes[spans(offsets[tokens[ordered]], sizes[ordered])]
    return spellings, result, source


def _cut_alternatives_last(tokens: Ints, is_cut: Flags) -> Ints:
    """An order of the tokens. In sclite, an alternative whose last word was cut loses ties."""
    order = ints(np.arange(len(tokens)))
    opened: list[list[int]] = []
    for at in np.flatnonzero(tokens < 0).tolist():
        if tokens[at] == OPEN:
            opened.append([])
        opened[-1].append(at)
        if tokens[at] == CLOSE:
            marks = opened.pop()
            alternatives = [order[start + 1 : stop].tolist() for start, stop in pairwise(marks)]
            alternatives.sort(key=lambda own: bool(is_cut[own[-1]]))
            closed = ([*own, mark] for own, mark in zip(alternatives, marks[1:], strict=True))
            order[marks[0] + 1 : at + 1] = list(chain.from_iterable(closed))
    return order


def check_utf8(words: Iterable[str], source: str | Path) -> None:
    """The bytes of another encoding do not say where its characters end."""
    if not is_utf8(" ".join(words)):
        cause = "has words that are not UTF-8, which `unit` char cannot cut into characters"
        raise InputError(source, cause, "Convert them, as with iconv -f GB18030 -t UTF-8")
