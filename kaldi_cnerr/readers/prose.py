"""Whole words, each with times and a score, from the pieces that the Whispers write."""

import math
import re
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from kaldi_cnerr.core.text import decode, encode, is_utf8
from kaldi_cnerr.readers.slots import Entry
from kaldi_cnerr.scoring.case import PUNCTUATION

_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff\uff00-\uffef]")
"""Thai, Lao, Burmese, Khmer, Chinese and Japanese, where no space shows a word's start."""
_OPENING = tuple("¿¡«“„「『")
_MARKS = PUNCTUATION + "-' "
_NO_OPINION = 0.5


def whole_words(pieces: Sequence[Entry], is_spaced: bool) -> list[Entry]:
    """If `is_spaced`, a word starts with a space. Punctuation joins the word beside it."""
    groups: list[list[Entry]] = []
    has_letters = False
    for piece in pieces:
        text = piece[0]
        is_mark = not text.strip(_MARKS)
        is_opening = text.strip().startswith(_OPENING) or (text[:1] == " " and text[1:] in "\"'")
        if is_mark:
            starts_word = is_opening and has_letters
        else:
            starts_word = has_letters and not _continues(groups[-1], text, is_spaced)
        if starts_word or not groups:
            groups.append([])
            has_letters = False
        groups[-1].append(piece)
        has_letters |= not is_mark
    if len(groups) > 1 and not has_letters:
        groups[-2:] = [groups[-2] + groups[-1]]
    return list(map(_joined, groups))


def _continues(word: list[Entry], text: str, is_spaced: bool) -> bool:
    if text.startswith(" "):
        return False
    # whisper.cpp's tokens may part the bytes of one character, of which there are at most four.
    last = _text_of(word[-4:])[-1:]
    if not is_utf8(last):
        return True
    return is_spaced and not _UNSPACED.match(last) and not _UNSPACED.match(text)


def _text_of(pieces: list[Entry]) -> str:
    return decode(b"".join(encode(piece[0]).strip() for piece in pieces))


def _joined(pieces: list[Entry]) -> Entry:
    """The score is the mean over the pieces that are spoken, as Whisper's own is over tokens."""
    spoken = [piece for piece in pieces if piece[0].strip(_MARKS)] or pieces
    return _text_of(pieces), fmean(piece[1] for piece in spoken), spoken[0][2], spoken[-1][3]


def with_times(words: list[Entry], start: float, end: float) -> list[Entry]:
    """Words with no times share the gap between their neighbours, or their segment's edges."""
    runs = [(is_untimed, list(run)) for is_untimed, run in groupby(words, _is_untimed)]
    timed: list[Entry] = []
    for at, (is_untimed, run) in enumerate(runs):
        if not is_untimed:
            timed += [(text, score, begin, max(begin, stop)) for text, score, begin, stop in run]
            continue
        left = timed[-1][3] if timed else start
        right = runs[at + 1][1][0][2] if at + 1 < len(runs) else end
        step = (right - left) / len(run) if right > left else 0
        for place, (text, score, _, _) in enumerate(run):
            timed.append((text, score, left + place * step, left + (place + 1) * step))
    return timed


def _is_untimed(word: Entry) -> bool:
    return math.isnan(word[2] + word[3])


def with_scores(words: list[Entry]) -> list[Entry]:
    """A word with no score takes the mean of the others."""
    mean = fmean([word[1] for word in words if not math.isnan(word[1])] or [_NO_OPINION])
    return [(text, mean if math.isnan(score) else score, a, b) for text, score, a, b in words]
