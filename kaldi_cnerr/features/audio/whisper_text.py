"""Between a recogniser's bare words and Whisper's prose, which has capitals and punctuation."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_UNSPACED = frozenset({"bo", "ja", "km", "lo", "my", "th", "yue", "zh"})
_JOINERS = "\u200c\u200d"
"""Persian and Indic words hold them."""
_WORD = re.compile(r"a+(?:'a+)*")
_COMPOUND = re.compile(r"a+(?:['-]a+)*")
_SPELLABLE = re.compile(r"['.-]?a[a' .-]*")
_SENTENCE_END = re.compile(r"[.?!]")
_KEEPS_CAPITAL = re.compile(r"I\b")


class Span(NamedTuple):
    """Of characters."""

    start: int
    stop: int


class Written(NamedTuple):
    """A word in prose."""

    before: str
    """The punctuation and space since the previous word."""
    text: str


def fold(word: str) -> str:
    return unicodedata.normalize("NFC", word).lower().replace("\u2019", "'")


def spelling(word: str) -> str:
    """In lower case, or empty if it is nothing that Whisper would write.

    >>> [spelling(word) for word in ("DON'T", "new_york", "<unk>", "[noise]", "!SIL", "mp3")]
    ["don't", 'new york', '', '', '', '']
    """
    text = fold(word).replace("_", " ").strip()
    return text if _SPELLABLE.fullmatch(_shape(text)) else ""


def space_in(language: str) -> str:
    """What stands between its words."""
    return "" if language in _UNSPACED else " "


def find_words(prose: str, ours: Collection[str], language: str) -> list[Span]:
    """Where its words are. Where that is a matter of convention, they are cut as ours are."""
    shape, spans = _shape(prose), []
    for compound in _COMPOUND.finditer(shape):
        if fold(prose[slice(*compound.span())]) in ours:
            spans.append(Span(*compound.span()))
        else:
            spans += [Span(*word.span()) for word in _WORD.finditer(shape, *compound.span())]
    if space_in(language):
        return spans
    return [word for span in spans for word in _longest_matches(prose, span, ours)]


def _longest_matches(prose: str, span: Span, ours: Collection[str]) -> list[Span]:
    words, start = [], span.start
    while start < span.stop:
        stops = range(span.stop, start, -1)
        stop = next((stop for stop in stops if fold(prose[start:stop]) in ours), start + 1)
        words.append(Span(start, stop))
        start = stop
    return words


def _shape(text: str) -> str:
    """With `a` for each letter or accent, which `\\w` would not match in many scripts."""
    text = text.replace("\u2019", "'")
    return "".join("a" if _is_letter(char) else char for char in text)


def _is_letter(char: str) -> bool:
    return unicodedata.category(char)[0] in "LM" or char in _JOINERS


def as_prose(ours: Sequence[str], prose: str, language: str) -> list[Written]:
    """Our words, with the capitals and punctuation of Whisper's own transcript.

    Otherwise Whisper would be surprised by the style, and not only by the errors. The last
    item has no text: it holds the closing punctuation.

    >>> "".join(map("".join, as_prose(["uh", "is", "it", "paul"], " Is it, Saul?", "en")))
    ' Uh is it, Paul?'
    """
    space, spans = space_in(language), find_words(prose, set(ours), language)
    stops = [0, *(span.stop for span in spans)]
    theirs = [
        Written(prose[stop : span.start], prose[span.start : span.stop])
        for stop, span in zip(stops, spans, strict=False)
    ]
    written: list[Written] = []
    used = -1  # The last of their words whose punctuation has been taken.
    for text, (partner, kind) in zip(ours, _partners(ours, theirs), strict=True):
        before, is_cased = space, True
        if partner < len(theirs):
            model = theirs[partner]
            if written and partner > used and (kind == "equal" or model.before.endswith(space)):
                before = model.before
            used, is_cased = partner, model.text[0].isupper()
            opens_sentence = not partner or bool(_SENTENCE_END.search(model.before))
            text = _in_mid_sentence(text, model.text, kind, opens_sentence)
        if is_cased and (not written or _SENTENCE_END.search(before)):
            text = _capitalised(text)
        if language == "en" and _KEEPS_CAPITAL.match(text.upper()):
            text = _capitalised(text)
        written.append(Written(before, text))
    return [*written, Written(prose[stops[-1] :].strip() if written else "", "")]


def _partners(ours: Sequence[str], theirs: Sequence[Written]) -> Iterator[tuple[int, str]]:
    """For each of our words: theirs that is in its place or comes next, and difflib's tag."""
    matcher = SequenceMatcher(None, ours, [fold(word.text) for word in theirs], autojunk=False)
    for kind, first, stop, their_first, their_stop in matcher.get_opcodes():
        for step in range(stop - first):
            yield min(their_first + step, max(their_stop - 1, their_first)), kind


def _in_mid_sentence(ours: str, theirs: str, kind: str, opens_sentence: bool) -> str:
    """Our word with the capitals of theirs, but for one that only opened a sentence."""
    if kind == "equal":
        is_plain = theirs[1:] == ours[1:] and not _KEEPS_CAPITAL.match(theirs)
        return ours if opens_sentence and is_plain else theirs
    is_name = not opens_sentence and theirs[0].isupper() and not _KEEPS_CAPITAL.match(theirs)
    return _capitalised(ours) if kind == "replace" and is_name else ours


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:]
