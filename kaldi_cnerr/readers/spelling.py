"""Word ids for formats that spell their words out."""

import re
from collections.abc import Iterable

from kaldi_cnerr.columns import Ints, ints
from kaldi_cnerr.network import NULL, Vocabulary
from kaldi_cnerr.readers.lang_dir import Lang

NOT_WORDS = frozenset(
    [
        "!NULL",
        "<eps>",
        "*DELETE*",
        "<s>",
        "</s>",
        "!ENTER",
        "!EXIT",
        "!SENT_START",
        "!SENT_END",
        "<sil>",
        "-pau-",
    ]
)
"""The null arcs, sentence marks and pauses of HTK, Sphinx and SRILM."""
_NOISE = re.compile(r"\[.+\]|\+\+.+\+\+|<unk>|\*noevent\*", re.IGNORECASE)


def number_words(
    words: Iterable[str], lang: Lang | None, nulls: frozenset[str] = NOT_WORDS
) -> tuple[Ints, Vocabulary]:
    """A word takes the lang directory's spelling if it differs from that only by case."""
    vocabulary = Vocabulary()
    ids = dict.fromkeys(nulls, NULL)

    def add(word: str) -> int:
        return ids.setdefault(word, vocabulary.add(lang.respell(word) if lang else word))

    numbered = ints([ids[word] if word in ids else add(word) for word in words])
    noises = lang.vocabulary.fillers if lang else filter(_NOISE.fullmatch, vocabulary.spellings)
    vocabulary.fillers = frozenset(noises)
    return numbered, vocabulary
