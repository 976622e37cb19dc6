"""A recipe's own `wer_ref_filter` and `wer_hyp_filter`: programs that rewrite a Kaldi `text`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.text import encode
from kaldi_cnerr.kaldi.tables import parse_rows

_CONTEXT = 32
"""A word is traced after at least this many of the words before it."""
_MOST_TANGLED = 6
"""Words that may share one label, unless they make one word."""


def filter_sentences(program: str | Path, sentences: list[list[str]]) -> list[list[str]]:
    """Lines are given made-up ids, which no rule for words should touch, and a space at the end."""
    import subprocess

    text = "".join(f"utt{index:09} {' '.join(words)} \n" for index, words in enumerate(sentences))
    remedy = "It must be a program that rewrites each line, and keeps the id"
    try:
        done = subprocess.run(
            [os.path.abspath(program)], input=encode(text), stdout=subprocess.PIPE
        )
    except OSError as fault:
        raise InputError(program, f"cannot be run: {fault.strerror}", remedy) from None
    rows = list(parse_rows(done.stdout, program))
    if done.returncode or len(rows) != len(sentences):
        cause = f"ended with status {done.returncode}, making {len(rows)} lines of {len(sentences)}"
        raise InputError(program, cause, remedy)
    return [row.fields[1:] for row in rows]


def filter_references(
    program: str | Path | None, references: dict[str, list[str]]
) -> dict[str, list[str]]:
    if program is None:
        return references
    return dict(zip(references, filter_sentences(program, list(references.values())), strict=True))


class Piece(NamedTuple):
    """What a filter made of one word, or of several that it took together."""

    size: int
    words: list[str]


class WordFilter:
    """Filters hypotheses, and finds what each word became, so that it keeps times and labels."""

    def __init__(self, program: str | Path) -> None:
        self._program = program
        self._alone: dict[str, Piece] = {}
        self._traced: dict[tuple[str, ...], list[Piece]] = {}

    def learn(self, words: Iterable[str]) -> None:
        if new := [word for word in set(words) if word not in self._alone]:
            filtered = filter_sentences(self._program, [[word] for word in new])
            self._alone.update(zip(new, (Piece(1, each) for each in filtered), strict=True))

    def __call__(self, sentences: list[list[str]]) -> list[list[Piece]]:
        self.learn(chain.from_iterable(sentences))
        found = [[self._alone[word] for word in sentence] for sentence in sentences]
        wholes = filter_sentences(self._program, sentences)
        odd = [at for at, whole in enumerate(wholes) if sentences[at] and whole != _text(found[at])]
        self._trace({tuple(sentences[at]) for at in odd} - self._traced.keys())
        for at in odd:
            found[at] = self._traced[tuple(sentences[at])]
            if _text(found[at]) != wholes[at]:
                raise self._untraceable(sentences[at])
        return found

    def _trace(self, sentences: set[tuple[str, ...]]) -> None:
        """Feed each sentence in a word at a time, and see what that word adds or changes."""
        if not sentences:
            return
        steps = chain.from_iterable(map(_steps, sentences))
        probes = list(dict.fromkeys(chain.from_iterable(steps)))
        results = filter_sentences(self._program, list(map(list, probes)))
        result_of = dict(zip(probes, results, strict=True))
        result_of[()] = []
        for sentence in sentences:
            pieces: list[Piece] = []
            for before, after in _steps(sentence):
                _extend(pieces, result_of[before], result_of[after])
            pieces = [each for piece in pieces for each in _one_to_one(piece)]
            if any(piece.size > _MOST_TANGLED and len(piece.words) > 1 for piece in pieces):
                raise self._untraceable(sentence)
            self._traced[sentence] = pieces

    def _untraceable(self, sentence: Sequence[str]) -> InputError:
        cause = f"rewrites '{' '.join(sentence[:12])}' so that its words cannot be told apart"
        return InputError(self._program, cause, "Give a filter whose rules each take a few words")


def _text(pieces: list[Piece]) -> list[str]:
    return [word for piece in pieces for word in piece.words]


def _steps(words: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """What comes before each word: without the word, and with it."""
    for at in range(len(words)):
        first = max(at // _CONTEXT - 1, 0) * _CONTEXT
        yield words[first:at], words[first : at + 1]


def _extend(pieces: list[Piece], before: list[str], after: list[str]) -> None:
    """Add a word's piece, which takes in the earlier ones whose output the word changed."""
    pairs = enumerate(zip(before, after, strict=False))
    same = next((at for at, (old, new) in pairs if old != new), min(len(before), len(after)))
    changed = len(before) - same
    size, taken = 1, list[str]()
    while pieces and len(taken) < changed:
        last = pieces.pop()
        size, taken = size + last.size, last.words + taken
    pieces.append(Piece(size, taken[: len(taken) - changed] + after[same:]))


def _one_to_one(piece: Piece) -> list[Piece]:
    return [Piece(1, [word]) for word in piece.words] if piece.size == len(piece.words) else [piece]
