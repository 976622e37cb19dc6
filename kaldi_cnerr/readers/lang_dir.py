"""A lang or graph directory: the words, the phones, and how phones make up words."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from kaldi_cnerr.columns import Column, Flags, Ints, ints, offsets_of, reduce_groups, spans
from kaldi_cnerr.errors import FormatError, InputError, blaming
from kaldi_cnerr.lattice.lexicon import Lexicon, Place
from kaldi_cnerr.network import NULL, Vocabulary
from kaldi_cnerr.readers.integers import parse_integer_rows, parse_numbered_lines
from kaldi_cnerr.readers.tables import parse_rows, read_rows, read_text

MAX_SYMBOL = 10_000_000
MISSING = ""
"""The spelling of an id that a symbol table skips."""

_UNPRONOUNCED_SYMBOLS = 100
_MATCH = "Use a words.txt and a phones/ from one lang directory"
_REMAKE = "Make the directory again with utils/prepare_lang.sh"


@dataclass(frozen=True)
class Lang:
    path: Path
    vocabulary: Vocabulary
    lexicon: Lexicon | None
    """None if the directory does not say how phones make up words."""
    phone_names: list[str]
    """Without word-position suffixes."""
    base_phone: Ints
    """Per phone id: an index into `phone_names`."""

    def has(self, words: Column) -> Flags:
        """Whether each number is a word's id."""
        ids = words if words.dtype.kind == "i" else np.nan_to_num(words).clip(-1, 2**30).astype(int)
        is_inside = (ids == words) & (ids >= 0) & (ids < len(self._is_listed))
        return is_inside & self._is_listed.take(ids, mode="clip")

    def respell(self, word: str) -> str:
        return word if word in self.vocabulary.ids else self._by_lower_case.get(word.lower(), word)

    @cached_property
    def _is_listed(self) -> Flags:
        spellings = self.vocabulary.spellings
        if MISSING not in spellings:
            return np.ones(len(spellings), bool)
        return np.array([True] + [word != MISSING for word in spellings[1:]])

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        """Empty if the vocabulary tells words apart by case."""
        folded = {word.lower(): word for word in self.vocabulary.ids}
        return folded if len(folded) == len(self.vocabulary.ids) else {}


def read_lang(path: Path) -> Lang:
    """`path` may also be a bare `words.txt`."""
    if not path.exists():
        raise InputError(path, "does not exist", "Give --lang the decode's lang or graph directory")
    directory, words = (path, path / "words.txt") if path.is_dir() else (path.parent, path)
    vocabulary = Vocabulary(read_symbols(words))
    phones = read_symbols(directory / "phones.txt") if (directory / "phones.txt").exists() else []
    lexicon = _read_lexicon(directory / "phones", len(vocabulary.spellings), len(phones))
    if lexicon is not None:
        _check_coverage(words, vocabulary, lexicon)
        vocabulary.fillers = frozenset(vocabulary.spell(np.flatnonzero(lexicon.is_filler)))
        phones += map(str, range(len(phones), len(lexicon.is_silence)))
    names, base_phone = np.unique([re.sub("_[BEIS]$", "", p) for p in phones], return_inverse=True)
    return Lang(path, vocabulary, lexicon, names.tolist(), ints(base_phone))


def _check_coverage(path: Path, vocabulary: Vocabulary, lexicon: Lexicon) -> None:
    """A larger words.txt of some other system has every id, and would give the wrong words."""
    listed = len(vocabulary.spellings) - vocabulary.spellings.count(MISSING)
    pronounced = int(np.count_nonzero(np.diff(lexicon.word_offsets)))
    if pronounced and listed - pronounced > max(pronounced // 2, _UNPRONOUNCED_SYMBOLS):
        cause = f"has {listed:,} words, but phones/align_lexicon.int has {pronounced:,}"
        raise InputError(path, cause, _MATCH)


def read_symbols(path: Path) -> list[str]:
    """A symbol table's spellings, by id."""
    data = read_text(path)
    if in_order := parse_numbered_lines(data):
        return in_order
    spellings: dict[int, str] = {}
    for row in parse_rows(data, path):
        row.expect("symbol id", 2)
        spelling, number = row.fields
        if not re.fullmatch("[0-9]{1,8}", number) or int(number) > MAX_SYMBOL:
            raise row.error(f"the id is {number!r}, not a whole number up to {MAX_SYMBOL:,}")
        if spellings.setdefault(int(number), spelling) != spelling:
            raise row.error(f"id {number} is already that of {spellings[int(number)]}")
    if not spellings:
        raise InputError(path, "is empty", _REMAKE)
    return [spellings.get(symbol, MISSING) for symbol in range(max(spellings) + 1)]


def _read_lexicon(directory: Path, word_count: int, phone_count: int) -> Lexicon | None:
    boundaries, listing = directory / "word_boundary.int", directory / "align_lexicon.int"
    if not boundaries.exists() and not listing.exists():
        return None
    place_of = _read_places(boundaries) if boundaries.exists() else {}
    with blaming(listing, _REMAKE):
        values, rows = parse_integer_rows(read_text(listing) if listing.exists() else b"")
        if np.diff(rows).min(initial=3) < 3:
            raise FormatError("a line is not 'word word phone...'")
    order = np.argsort(values[rows[:-1]], kind="stable")
    word, first_phone, length = values[rows[order]], rows[order] + 2, np.diff(rows)[order] - 2
    if word.max(initial=0) >= word_count:
        cause = f"has word {word.max()}, but words.txt ends at {word_count - 1}"
        raise InputError(listing, cause, _MATCH)
    is_phone = np.ones(len(values), bool)
    is_phone[rows[:-1]] = is_phone[rows[:-1] + 1] = False
    phone_count = 1 + max(phone_count - 1, values.max(initial=0, where=is_phone), *place_of)

    places = np.zeros(phone_count if place_of else 0, np.int32)
    places[list(place_of)] = list(place_of.values())
    if place_of:
        is_silence = places == Place.NONWORD
        begins_word = (places == Place.BEGIN) | (places == Place.SINGLETON)
    else:
        is_silence, begins_word = np.zeros((2, phone_count), bool)
        is_silence[values[first_phone[word == NULL]]] = True
        optional = _phone_list(directory / "optional_silence.int")
        is_silence[optional[optional < phone_count]] = True
        begins_word[values[first_phone[word != NULL]]] = True
    word_offsets = offsets_of(np.bincount(word, minlength=word_count))
    noises = np.r_[_phone_list(directory / "silence.csl"), np.flatnonzero(is_silence)]
    is_filler = np.zeros(word_count, bool)
    is_filler[word[_made_of(noises, values, first_phone, length)]] = True
    is_filler[NULL] = False
    return Lexicon(
        places, word_offsets, first_phone, length, values, is_silence, begins_word, is_filler
    )


def _read_places(path: Path) -> dict[int, Place]:
    places = {}
    for row in read_rows(path):
        row.expect("phone place", 2)
        phone, place = row.fields
        if not re.fullmatch("[0-9]{1,7}", phone) or place.upper() not in Place.__members__:
            raise row.error("expected a phone's id and its place in a word", _REMAKE)
        places[int(phone)] = Place[place.upper()]
    return places


def _phone_list(path: Path) -> Ints:
    with blaming(path, _REMAKE):
        return parse_integer_rows(read_text(path).replace(b":", b" ") if path.exists() else b"")[0]


def _made_of(wanted: Column, phones: Ints, first_phone: Ints, length: Ints) -> Column:
    """The pronunciations that have no phones but these."""
    candidates = np.flatnonzero(np.isin(phones[first_phone], wanted))
    is_wanted = np.isin(phones[spans(first_phone[candidates], length[candidates])], wanted)
    return candidates[reduce_groups(np.logical_and, is_wanted, offsets_of(length[candidates]))]
