"""The one rule for case: it is folded, unless both sides use it to tell words apart."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from kaldi_cnerr.core.text import decode, encode, is_utf8

_MARKER = re.compile(r"<.*>|\[.*\]|\+.*\+|\*.*\*|[!%#].*|sil|unk|spn|nsn", re.IGNORECASE)
"""Recipes spell these in either case, and often in both."""
_LEAST_TWINS = 0.01
"""Of a vocabulary. A cased one has several times this; fewer are stray entries."""
_LEAST_INNER_CAPITALS = 0.2
"""Of a vocabulary. Buckwalter Arabic has about twice this; names like McCoy are far rarer."""


def comparable(word: str, keeps_case: bool, as_sclite: bool = False) -> str:
    """Two words are the same if this is. sclite folds the case of ASCII letters alone."""
    if word.isascii():
        return word if keeps_case else word.lower()
    if not keeps_case:
        word = decode(encode(word).lower()) if as_sclite or not is_utf8(word) else word.lower()
    return normalize("NFC", word)


def case_counts(hyp_words: Iterable[str], ref_words: Iterable[str]) -> bool:
    """Whether a recogniser's words are compared with the references' case and all."""
    text = "".join(_real_words(ref_words))
    return text not in (text.lower(), text.upper()) and tells_case_apart(hyp_words)


def tells_case_apart(vocabulary: Iterable[str]) -> bool:
    """Even where it does not, a marker or a stray entry may fold to the same as another."""
    words = _real_words(vocabulary)
    twins = len(words) - len({comparable(word, False) for word in words})
    return twins > _LEAST_TWINS * len(words) or is_transliterated(words)


def is_transliterated(vocabulary: Iterable[str]) -> bool:
    """Whether capitals are letters in their own right, as in Buckwalter's `kitaAb`."""
    words = _real_words(vocabulary)
    inner = sum(word[1:] != word[1:].lower() and word != word.upper() for word in words)
    return inner > max(2, _LEAST_INNER_CAPITALS * len(words))


def _real_words(words: Iterable[str]) -> set[str]:
    return {comparable(word, True) for word in set(words) if not _MARKER.fullmatch(word)}
