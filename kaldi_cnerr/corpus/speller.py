"""Spell someone else's words as the decode would."""

from collections.abc import Callable
from functools import lru_cache

from kaldi_cnerr.core.networks import Vocabulary
from kaldi_cnerr.scoring.case import comparable

_CASE_SAMPLE = 2000


@lru_cache(maxsize=4)
def speller(known: Vocabulary, keeps_case: bool) -> Callable[[str], str]:
    """Brings another system's word to the decode's case."""
    if keeps_case:
        return str
    listed = {comparable(word, False): word for word in known.spellings}
    sample = known.spellings[1 :: 1 + len(known.spellings) // _CASE_SAMPLE]
    is_upper = sum(map(str.isupper, sample)) > sum(map(str.islower, sample))

    def spell(word: str) -> str:
        if word in known.ids:
            return word
        return listed.get(comparable(word, False), word.upper() if is_upper else word.lower())

    return spell
