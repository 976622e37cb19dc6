"""The one rule for case and punctuation.

Case is folded, unless both sides use it to tell words apart. In prose, as Whisper writes it, case
and punctuation belong to the sentence and not to the word, so neither counts.
"""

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

PUNCTUATION = '.,?!;:"…¿¡«»“”„—\u2013。、「」『』،؛؟।\uff0c\uff1f\uff01\uff1a\uff1b'
"""Apostrophes and hyphens are parts of words, as in 'em and wor-."""
_ENDS_CLAUSE = re.compile(r"\w[,?!。、،؟।\uff0c\uff1f\uff01][\"”»」]?$")
_ENDS_SENTENCE = re.compile(r"^[^.]{2,}\.+[\"”»]?$")
_LEAST_PUNCTUATED = 0.03
"""Of a vocabulary. Prose has several times this; a lexicon's `Mr.` and `yahoo!` are far rarer."""


def comparable(word: str, keeps_case: bool, as_sclite: bool = False) -> str:
    """Two words are the same if this is. sclite folds the case of ASCII letters alone."""
    if word.isascii():
        return word if keeps_case else word.lower()
    if not keeps_case:
        word = decode(encode(word).lower()) if as_sclite or not is_utf8(word) else word.lower()
    return normalize("NFC", word)


def case_counts(hyp_words: Iterable[str], ref_words: Iterable[str]) -> bool:
    """Whether a recogniser's words are compared with the references' case and all."""
    if not _has_both_cases(_real_words(ref_words)):
        return False
    words = set(hyp_words)
    return tells_case_apart(words) and not is_prose(words)


def is_prose(vocabulary: Iterable[str]) -> bool:
    """Whether a recogniser punctuates. A full stop alone may be that of `mr.` or `a.`."""
    words = _real_words(vocabulary)
    count = sum(bool(_ENDS_CLAUSE.search(word)) for word in words)
    if _has_both_cases(words):
        count += sum(bool(_ENDS_SENTENCE.match(word)) for word in words)
    return count > _LEAST_PUNCTUATED * len(words) and not is_transliterated(words)


def unpunctuated(word: str) -> str:
    """A word of prose as it is compared. A mark that stands alone is a word, and stays."""
    return word.replace("\u2019", "'").strip(PUNCTUATION + "_") or word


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


def _has_both_cases(words: Iterable[str]) -> bool:
    text = "".join(words)
    return text not in (text.lower(), text.upper())


def _real_words(words: Iterable[str]) -> set[str]:
    return {comparable(word, True) for word in set(words) if not _MARKER.fullmatch(word)}
