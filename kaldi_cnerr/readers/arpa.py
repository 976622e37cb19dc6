"""ARPA language models of any order."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from kaldi_cnerr.columns import Column
from kaldi_cnerr.errors import FormatError, blaming
from kaldi_cnerr.language.ngram import NgramModel
from kaldi_cnerr.progress import progress
from kaldi_cnerr.readers.streams import open_file
from kaldi_cnerr.scoring.sentences import case_pair
from kaldi_cnerr.symbols import folded_symbol, joined, symbol
from kaldi_cnerr.text import decode

MAX_NGRAMS = 500_000_000
_LINES_AT_ONCE = 20_000


def read_arpa(path: str | Path) -> NgramModel:
    with open_file(path) as stream, blaming(path, "Give --lm a whole ARPA file"):
        lines = filter(None, map(bytes.split, stream))
        counts = _read_counts(lines)
        unigrams = list(islice(lines, counts[0]))
        spellings = [fields[:2][-1] for fields in unigrams]
        folds_case = case_pair([decode(word) for word in spellings]) is None
        hashes = {
            word: (folded_symbol if folds_case else symbol)(decode(word)) for word in spellings
        }
        parts = [_parse(unigrams, 1, counts[0], hashes)]
        with progress("reading the LM", "n-grams", sum(counts[1:])) as advance:
            for order, count in enumerate(counts[1:], 2):
                _expect(lines, f"\\{order}-grams:")
                for first in range(0, count, _LINES_AT_ONCE):
                    size = min(_LINES_AT_ONCE, count - first)
                    parts.append(_parse(list(islice(lines, size)), order, size, hashes))
                    advance(size)
        _expect(lines, "\\end\\")
    keys, log_probability, backoff = map(np.concatenate, zip(*parts, strict=True))
    by_key = np.argsort(keys)
    return NgramModel(
        len(counts), folds_case, keys[by_key], log_probability[by_key], backoff[by_key]
    )


def _read_counts(lines: Iterator[list[bytes]]) -> list[int]:
    if not any(fields[0].endswith(b"\\data\\") for fields in islice(lines, 1000)):
        raise FormatError("does not begin with \\data\\")
    counts = []
    while count := re.fullmatch(rb"ngram\d+=(\d+)", line := b"".join(next(lines, []))):
        counts.append(int(count[1]))
    if line != b"\\1-grams:" or not counts or not counts[0]:
        raise FormatError("its counts are not followed by unigrams")
    if sum(counts) > MAX_NGRAMS:
        raise FormatError(f"has over {MAX_NGRAMS:,} n-grams, so must be pruned")
    return counts


def _expect(lines: Iterator[list[bytes]], heading: str) -> None:
    if (found := decode(b" ".join(next(lines, [b"the end of the file"])))) != heading:
        raise FormatError(f"by the counts in its header {heading} is due, but there is {found!r}")


def _parse(
    rows: list[list[bytes]], order: int, count: int, hashes: dict[bytes, int]
) -> tuple[Column, Column, Column]:
    try:
        if len(rows) < count:
            raise IndexError
        keys = np.zeros(count, np.uint64)
        for place in range(order, 0, -1):
            words = np.array([hashes[row[place]] for row in rows], np.uint64)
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
        cause = "a line is malformed, or there are fewer than the header says"
        raise FormatError(cause, f"{order}-grams") from None
    log_probability, backoff = (values.clip(-99, 99) * math.log(10)).astype(np.float32)
    return keys, log_probability, backoff
