"""ARPA language models of any order."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import FormatError, error_context
from kaldi_cnerr.core.hashing import folded_symbol, joined, symbol
from kaldi_cnerr.core.progress import progress
from kaldi_cnerr.core.text import decode
from kaldi_cnerr.features.ngram.lm import UNK, NgramModel
from kaldi_cnerr.kaldi.streams import open_file
from kaldi_cnerr.scoring.case import tells_case_apart

MAX_NGRAMS = 500_000_000
_LINES_AT_ONCE = 20_000


def read_arpa(path: str | Path) -> NgramModel:
    with open_file(path) as stream, error_context(path, "Give `lm` a whole ARPA file"):
        lines = filter(None, map(bytes.split, stream))
        counts = _read_counts(lines)
        unigrams = list(_section(lines, 1, counts))
        spellings = {word: decode(word) for word in (fields[:2][-1] for fields in unigrams)}
        spellings |= {word: UNK for word in spellings if word.lower() == b"<unk>"}
        folds_case = not tells_case_apart(spellings.values())
        hashed = folded_symbol if folds_case else symbol
        hashes = {word: hashed(spelling) for word, spelling in spellings.items()}
        parts = [_parse(unigrams, 1, hashes)]
        with progress("reading the LM", "n-grams", sum(counts[1:])) as advance:
            for order in range(2, len(counts) + 1):
                section = _section(lines, order, counts)
                while rows := list(islice(section, _LINES_AT_ONCE)):
                    parts.append(_parse(rows, order, hashes))
                    advance(len(rows))
    keys, log_probability, backoff = map(np.concatenate, zip(*parts, strict=True))
    if len(set(hashes.values())) < len(hashes):
        kept = _likeliest_of_each(keys, log_probability)
    else:
        kept = np.argsort(keys)
    columns = keys[kept], log_probability[kept], backoff[kept]
    return NgramModel(len(counts), folds_case, *columns, has_unk=UNK in spellings.values())


def _likeliest_of_each(keys: Column, log_probability: Column) -> Column:
    """In order of key. Spellings such as <unk> and <UNK> make one n-gram of two."""
    order = np.lexsort((-log_probability, keys))
    keys = keys[order]
    return order[np.r_[True, keys[1:] != keys[:-1]]]


def _read_counts(lines: Iterator[list[bytes]]) -> list[int]:
    if not any(fields[0].endswith(b"\\data\\") for fields in islice(lines, 1000)):
        raise FormatError("does not begin with \\data\\")
    counts = []
    line = b"".join(next(lines, []))
    while count := re.fullmatch(rb"ngram\d+=(\d+)", line):
        counts.append(int(count[1]))
        line = b"".join(next(lines, []))
    if line != b"\\1-grams:" or not counts or not counts[0]:
        raise FormatError("its counts are not followed by unigrams")
    if sum(counts) > MAX_NGRAMS:
        raise FormatError(f"has over {MAX_NGRAMS:,} n-grams, so must be pruned")
    return counts


def _section(lines: Iterator[list[bytes]], order: int, counts: list[int]) -> Iterator[list[bytes]]:
    """The n-grams of one order. Like arpa2fst, take fewer than the header says, but no more."""
    heading = (f"\\{order + 1}-grams:" if order < len(counts) else "\\end\\").encode()
    for count, fields in enumerate(lines):
        if fields[0] == heading:
            if order == 1 and count == 0:
                raise FormatError("has no unigrams")
            return
        if count == counts[order - 1]:
            cause = f"by the counts in its header {decode(heading)} is due, but there is "
            raise FormatError(cause + repr(decode(b" ".join(fields))))
        yield fields
    raise FormatError(f"is cut short: it ends before {decode(heading)}")


def _parse(
    rows: list[list[bytes]], order: int, hashes: dict[bytes, int]
) -> tuple[Column, Column, Column]:
    try:
        if max(map(len, rows)) > order + 2:
            raise ValueError
        keys = np.zeros(len(rows), np.uint64)
        for position in range(order, 0, -1):
            words = np.array([hashes[row[position]] for row in rows], np.uint64)
            keys = joined(keys, words)
        values = np.array(
            [
                [float(row[0]) for row in rows],
                [float(row[-1]) if len(row) > order + 1 else 0 for row in rows],
            ]
        )
        if np.isnan(values).any():
            raise ValueError
    except KeyError as fault:
        raise FormatError(f"{decode(fault.args[0])!r} is not a unigram", f"{order}-grams") from None
    except (IndexError, ValueError):
        raise FormatError("a line is malformed", f"{order}-grams") from None
    log_probability, backoff = (values.clip(-99, 99) * math.log(10)).astype(np.float32)
    return keys, log_probability, backoff
