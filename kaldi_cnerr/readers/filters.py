"""A recipe's own `wer_ref_filter` and `wer_hyp_filter`: programs that rewrite a Kaldi `text`."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.readers.tables import parse_rows
from kaldi_cnerr.text import encode


def filter_sentences(program: str | Path, sentences: list[list[str]]) -> list[list[str]]:
    """Lines are given made-up ids, which no rule for words should touch, and a space at the end."""
    text = "".join(f"utt{index} {' '.join(words)} \n" for index, words in enumerate(sentences))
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


class WordFilter:
    """Filters hypothesis words one at a time, so that each keeps its times and its confidence."""

    def __init__(self, program: str | Path | None) -> None:
        self._program = program
        self._results: dict[str, list[str]] = {}

    def learn(self, words: Iterable[str]) -> None:
        if self._program and (new := [word for word in set(words) if word not in self._results]):
            filtered = filter_sentences(self._program, [[word] for word in new])
            self._results.update(zip(new, filtered, strict=True))

    def __call__(self, word: str) -> list[str]:
        return self._results.get(word, [word])
