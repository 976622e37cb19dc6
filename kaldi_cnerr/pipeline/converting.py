"""Write a corpus's networks out."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise

import numpy as np

from kaldi_cnerr import features
from kaldi_cnerr.errors import InputError
from kaldi_cnerr.features.table import Aids
from kaldi_cnerr.network import Networks, Vocabulary
from kaldi_cnerr.pipeline.aids import Companions
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.pipeline.writing import sum_up
from kaldi_cnerr.readers.decode_dir import USUAL_FRAME_SHIFT
from kaldi_cnerr.settings import Settings
from kaldi_cnerr.text import encode
from kaldi_cnerr.writers.output import is_stream, open_output
from kaldi_cnerr.writers.sausages import format_sausages, format_times
from kaldi_cnerr.writers.saved_networks import write_networks

_FAMILIES = ("slot", "lattice", "word", "phones", "frames")


def save_networks(corpus: Corpus, output: str) -> None:
    with open_output(output) as stream:
        for settings, networks in _batches(corpus, output, with_evidence=True):
            write_networks(stream, networks, settings)


def save_sausages(corpus: Corpus, output: str, times_output: str | None) -> None:
    """With no lang directory, the words are numbered afresh and listed in OUTPUT.words.txt."""
    vocabulary = corpus.lang.vocabulary if corpus.lang else Vocabulary()
    times_output = times_output or (None if is_stream(output) else f"{output}.times")
    if times_output and os.path.realpath(times_output) == os.path.realpath(output):
        raise InputError("--write-times", "names the same file as -o", "Give another")
    if not corpus.lang and is_stream(output):
        raise InputError(output, "sausages need word ids", "Give --lang, or write to a file")

    def number(word: str) -> int:
        if corpus.lang and word not in vocabulary.ids:
            raise InputError(corpus.lang.path, f"has no word {word}", "Leave --lang out")
        return vocabulary.add(word)

    with ExitStack() as outputs:
        stream, times = outputs.enter_context(open_output(output)), None
        for _, networks in _batches(corpus, output, with_evidence=False):
            if np.isnan(networks.posterior).any():
                raise InputError(corpus.inputs[0].name, "has no posteriors", "Use --format jsonl")
            ids = networks.word.copy()
            ids[ids > 0] = networks.vocabulary.map(ids[ids > 0], number)
            stream.write(format_sausages(networks, ids))
            if networks.is_timed and times_output:
                times = times or outputs.enter_context(open_output(times_output))
                shift = corpus.reading.frame_shift or networks.frame_shift or USUAL_FRAME_SHIFT
                times.write(format_times(networks, shift))
        if not corpus.lang:
            listing = "".join(
                f"{word} {index}\n" for index, word in enumerate(vocabulary.spellings)
            )
            outputs.enter_context(open_output(f"{output}.words.txt")).write(encode(listing))
        stream.flush()


def save_features(corpus: Corpus, output: str, companions: Companions) -> None:
    """A matrix for each utterance, words by real features, whose names go to ARCHIVE.columns."""
    from kaldi_cnerr.writers.archive import archive_paths, open_archive

    names: list[str] = []
    with open_archive(output) as add, companions.added_to(Aids(), corpus.data) as aids:
        for _, networks in _batches(corpus, output, with_evidence=True):
            table = features.extract(networks, _FAMILIES, aids) if len(networks.words) else {}
            real = [name for name, c in table.items() if c.ndim == 1 and c.dtype.kind == "f"]
            names = names or real
            if real and real != names:
                raise InputError(output, "the inputs give different features", "Convert them apart")
            matrix = np.array([table[name] for name in real]).T
            for key, (first, stop) in zip(
                networks.keys, pairwise(networks.word_offsets), strict=True
            ):
                add(key, matrix[first:stop] if first < stop else np.zeros((0, 0)))
        if not is_stream(archive := archive_paths(output)[0]):
            with open_output(f"{archive}.columns") as stream:
                stream.writelines(f"{name}\n".encode() for name in names)


def _batches(
    corpus: Corpus, output: str, with_evidence: bool
) -> Iterator[tuple[Settings | None, Networks]]:
    utterances = words = 0
    for settings, networks in corpus.sweep(lambda batch: batch, with_evidence=with_evidence):
        utterances, words = utterances + len(networks.keys), words + len(networks.words)
        yield settings, networks
    sum_up(output, utterances, words)
