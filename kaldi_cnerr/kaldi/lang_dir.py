"""A lang or graph directory: the words, the phones, and how phones make up words."""

import re
from functools import cached_property
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Ints, offsets_of, reduce_groups, spans
from kaldi_cnerr.core.errors import FormatError, InputError, error_context
from kaldi_cnerr.core.networks import NULL
from kaldi_cnerr.core.records import record
from kaldi_cnerr.kaldi.integers import parse_integer_rows
from kaldi_cnerr.kaldi.lang_checks import ONE_LANG, SpelledLexicon, check_special_words
from kaldi_cnerr.kaldi.symbol_table import REMAKE, SymbolTable, read_output_symbols, read_symbols
from kaldi_cnerr.kaldi.tables import read_rows, read_text
from kaldi_cnerr.kaldi.vosk_model import VoskModel, find_vosk_model
from kaldi_cnerr.lattice.lexicon import Lexicon, Place

WRONG_LANG = "Give `lang` the lang or graph directory that made the lattices"

_UNPRONOUNCED_SYMBOLS = 100
_SAMPLED_WORDS = 200


@record
class Lang:
    path: Path
    words_file: Path
    vocabulary: SymbolTable
    lexicon: Lexicon | None
    """None if the directory does not say how phones make up words."""
    phones: list[str]
    """As `phones.txt` has them, if it is there."""
    oov: str | None
    vosk: VoskModel | None
    spelled_lexicon: SpelledLexicon | None

    @cached_property
    def phone_names(self) -> list[str]:
        """By id, without word-position suffixes. A phone with no name has its number."""
        count = len(self.lexicon.is_silence) if self.lexicon else 0
        names = [re.sub("_[BEIS]$", "", phone) for phone in self.phones]
        return names + list(map(str, range(len(names), count)))

    def confirm_spellings(self, words: Column) -> bool:
        """Whether the lexicon vouches for these words' spellings. If it denies one, raise."""
        spelled = self.spelled_lexicon
        return spelled is not None and spelled.confirms(words, self.vocabulary)

    def has(self, words: Column) -> Flags:
        """Whether each number is a word's id."""
        ids = words if words.dtype.kind == "i" else np.nan_to_num(words).clip(-1, 2**30).astype(int)
        is_listed = self.vocabulary.is_listed
        is_inside = (ids == words) & (ids >= 0) & (ids < len(is_listed))
        return is_inside & (is_listed.take(ids, mode="clip") | (ids == NULL))


def read_lang(path: Path) -> Lang:
    """`path` may also be a bare `words.txt`, or a Vosk model's folder."""
    if not path.exists():
        raise InputError(path, "does not exist", "Give `lang` the decode's lang or graph directory")
    vosk = find_vosk_model(path)
    directory = path if path.is_dir() else path.parent
    if vosk:
        directory = vosk.graph
    words_file = _find_words(directory) if path.is_dir() else path
    is_graph = words_file.suffix == ".fst"
    vocabulary = read_output_symbols(words_file) if is_graph else read_symbols(words_file)
    check_special_words(directory, vocabulary)
    phones_file = directory / "phones.txt"
    phones = read_symbols(phones_file).spellings if phones_file.exists() else []
    lexicon, spelled = _read_lexicon(
        vosk.phones if vosk else directory / "phones", len(vocabulary), len(phones)
    )
    if lexicon is not None and len(lexicon.length):
        _check_coverage(words_file, vocabulary, lexicon)
        vocabulary.fillers = frozenset(vocabulary.spell(np.flatnonzero(lexicon.is_filler)))
    oov = None
    if (directory / "oov.txt").exists():
        oov = next((row.fields[0] for row in read_rows(directory / "oov.txt")), None)
    lang = Lang(path, words_file, vocabulary, lexicon, phones, oov, vosk, spelled)
    # Ids that have shifted show in any sample, whatever the input. Lattices check their own words.
    lang.confirm_spellings(np.linspace(0, len(vocabulary) - 1, _SAMPLED_WORDS, dtype=int))
    return lang


def _find_words(directory: Path) -> Path:
    """A Vosk model's small graph holds its own words."""
    listing, graph = directory / "words.txt", directory / "Gr.fst"
    return graph if graph.exists() and not listing.exists() else listing


def _check_coverage(path: Path, vocabulary: SymbolTable, lexicon: Lexicon) -> None:
    """A larger words.txt of some other system has every id, and would give the wrong words."""
    listed = int(np.count_nonzero(vocabulary.is_listed))
    pronounced = int(np.count_nonzero(np.diff(lexicon.word_offsets)))
    if listed - pronounced > max(pronounced // 2, _UNPRONOUNCED_SYMBOLS):
        cause = f"has {listed:,} words, but phones/align_lexicon.int has {pronounced:,}"
        raise InputError(path, cause, ONE_LANG)


def _read_lexicon(
    directory: Path, word_count: int, phone_count: int
) -> tuple[Lexicon | None, SpelledLexicon | None]:
    boundaries, listing = directory / "word_boundary.int", directory / "align_lexicon.int"
    if not boundaries.exists() and not listing.exists():
        return None, None
    place_of = _read_places(boundaries) if boundaries.exists() else {}
    with error_context(listing, REMAKE):
        values, rows = parse_integer_rows(read_text(listing) if listing.exists() else b"")
        if np.diff(rows).min(initial=3) < 3:
            raise FormatError("a line is not 'word word phone...'")
    order = np.argsort(values[rows[:-1]], kind="stable")
    word, first_phone, length = values[rows[order]], rows[order] + 2, np.diff(rows)[order] - 2
    if word.max(initial=0) >= word_count:
        cause = f"has word {word.max()}, but words.txt ends at {word_count - 1}"
        raise InputError(listing, cause, ONE_LANG)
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
    word_offsets = np.zeros(word_count + 1, np.int32)
    if len(word):
        word_offsets = offsets_of(np.bincount(word, minlength=word_count))
    noises = np.r_[_phone_list(directory / "silence.csl"), np.flatnonzero(is_silence)]
    is_filler = np.zeros(word_count, bool)
    is_filler[word[_made_of(noises, values, first_phone, length)]] = True
    is_filler[NULL] = False
    lexicon = Lexicon(
        places, word_offsets, first_phone, length, values, is_silence, begins_word, is_filler
    )
    if not len(word) or not (spelled := listing.with_suffix(".txt")).exists():
        return lexicon, None
    return lexicon, SpelledLexicon(spelled, values[rows[:-1]], np.diff(rows), word_count)


def _read_places(path: Path) -> dict[int, Place]:
    places = {}
    for row in read_rows(path):
        row.expect("phone place", 2)
        phone, place = row.fields
        if not re.fullmatch("[0-9]{1,7}", phone) or place.upper() not in Place.__members__:
            raise row.error("expected a phone's id and its place in a word", REMAKE)
        places[int(phone)] = Place[place.upper()]
    return places


def _phone_list(path: Path) -> Ints:
    if not path.exists():
        return np.zeros(0, np.int32)
    with error_context(path, REMAKE):
        return parse_integer_rows(read_text(path).replace(b":", b" "))[0]


def _made_of(wanted: Column, phones: Ints, first_phone: Ints, length: Ints) -> Column:
    """The pronunciations that have no phones but these."""
    candidates = np.flatnonzero(np.isin(phones[first_phone], wanted))
    is_wanted = np.isin(phones[spans(first_phone[candidates], length[candidates])], wanted)
    return candidates[reduce_groups(np.logical_and, is_wanted, offsets_of(length[candidates]))]
