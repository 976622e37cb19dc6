"""Word ids for formats that spell their words out."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from kaldi_cnerr.core.columns import Flags, Ints, ints
from kaldi_cnerr.core.ctm import Ctm
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import NULL, Vocabulary
from kaldi_cnerr.kaldi.lang_dir import WRONG_LANG, Lang
from kaldi_cnerr.scoring.case import tells_case_apart

_NULL_ARCS = ("!NULL", "<eps>", "*DELETE*")
_SENTENCE_MARKS = ("<s>", "</s>", "!ENTER", "!EXIT", "!SENT_START", "!SENT_END")
NOT_WORDS = frozenset((*_NULL_ARCS, *_SENTENCE_MARKS, "<sil>", "-pau-"))
"""The null arcs, sentence marks and pauses of HTK, Sphinx and SRILM."""
_NOISE = re.compile(r"\[.+\]|\+\+.+\+\+|<unk>|\*noevent\*", re.IGNORECASE)


def number_words(words: Iterable[str], lang: Lang | None) -> tuple[Ints, Vocabulary]:
    """A word takes the lang directory's spelling if it differs from that only by case."""
    vocabulary = Vocabulary()
    ids = dict.fromkeys(NOT_WORDS, NULL)

    def add(word: str) -> int:
        ids[word] = vocabulary.add(_respell(word, lang.vocabulary) if lang else word)
        return ids[word]

    numbered = ints([ids[word] if word in ids else add(word) for word in words])
    noises = lang.vocabulary.fillers if lang else filter(_NOISE.fullmatch, vocabulary.spellings)
    vocabulary.fillers = frozenset(noises)
    return numbered, vocabulary


def _respell(word: str, known: Vocabulary) -> str:
    return word if word in known.ids else _by_lower_case(known).get(word.lower(), word)


@lru_cache(maxsize=4)
def _by_lower_case(known: Vocabulary) -> dict[str, str]:
    """Without the spellings that differ only by case, which no other can be taken for."""
    if tells_case_apart(known.ids):
        return {}
    counts = Counter(word.lower() for word in known.ids)
    return {word.lower(): word for word in known.ids if counts[word.lower()] == 1}


def spelled_out(ctm: Ctm, lang: Lang | None) -> Ctm:
    """`lattice-to-ctm-conf` writes ids, which a lang directory spells out."""
    words = ctm.vocabulary
    is_numeric = all(word.isascii() and word.isdigit() and len(word) < 10 for word in words)
    if lang is None or not is_numeric or all(word in lang.vocabulary.ids for word in words):
        return ctm
    if not lang.has(ids := ints(list(map(int, words)))).all():
        raise InputError(ctm.path, f"has word ids that are not in {lang.path}", WRONG_LANG)
    return replace(ctm, vocabulary=lang.vocabulary.spell(ids))


def holds_word(ctm: Ctm) -> Flags:
    """Per row: false for a sentence mark or a pause."""
    return np.array([word not in NOT_WORDS for word in ctm.vocabulary], bool)[ctm.word]
