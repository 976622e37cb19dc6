"""Tell a wrong `words.txt` with no lexicon at hand: long words should have many phones."""

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.networks import Vocabulary

_ENOUGH_WORDS, _MOST_WORDS = 100, 1000
_LEAST_CORRELATION = 0.65
"""Of letters with phones. The sound decodes that we have, in three languages, start at 0.88."""
_LAST_ALPHABET = "\u2000"
"""Later in Unicode come scripts whose signs are whole syllables or words."""


def are_unrelated(words: Column, phone_counts: Column, vocabulary: Vocabulary) -> bool:
    """Whether these distinct words' spellings have nothing to do with how they were spoken."""
    sample = slice(None, None, len(words) // _MOST_WORDS + 1)
    texts = [spelling.replace("'", "") for spelling in vocabulary.spell(words[sample])]
    is_plain = np.array([_is_alphabetic(text) for text in texts], bool)
    letters, phones = np.array(list(map(len, texts)))[is_plain], phone_counts[sample][is_plain]
    if len(letters) < max(_ENOUGH_WORDS, len(texts) / 2) or min(letters.std(), phones.std()) < 1:
        return False
    return bool(np.corrcoef(letters, phones)[0, 1] < _LEAST_CORRELATION)


def _is_alphabetic(text: str) -> bool:
    return text.isalpha() and (text.isascii() or max(text) < _LAST_ALPHABET)
