"""Write a corpus's networks out."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise

import numpy as np

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import ConfusionNetworks, Vocabulary
from kaldi_cnerr.core.output import is_stream, open_output, together
from kaldi_cnerr.core.text import encode
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.extractor import Extractor
from kaldi_cnerr.features.family import OptionValues
from kaldi_cnerr.kaldi.decode_dir import USUAL_FRAME_SHIFT
from kaldi_cnerr.writers import side_files
from kaldi_cnerr.writers.archive import matrix_table, open_archive, open_matrices, text_table
from kaldi_cnerr.writers.sausages import format_sausages, format_times
from kaldi_cnerr.writers.saved_networks import write_networks
from kaldi_cnerr.writers.transcripts import sum_up

_FAMILIES = ("slot", "lattice", "word", "phones", "frames", "audio")


def save_networks(corpus: Corpus, output: str, options: OptionValues | None = None) -> None:
    """With `audio_model`, what it hears goes to its cache, so that jobs can listen for `train`."""
    extractor = Extractor.for_training(["audio"], options or {}).for_corpus(corpus)
    with open_output(output) as stream:
        for networks in _batches(corpus, output, with_evidence=True):
            extractor.extract(networks)
            write_networks(stream, networks)
        extractor.conclude()


def save_sausages(corpus: Corpus, output: str, times_output: str | None) -> None:
    """With no lang directory, the words are numbered afresh and listed in OUTPUT.words.txt."""
    vocabulary = corpus.lang.vocabulary if corpus.lang else Vocabulary()
    table = text_table(output)
    times_table = text_table(times_output) if times_output else table
    has_place_for_times = times_output or not is_stream(table.archive)
    if not corpus.lang and is_stream(table.archive):
        raise InputError(output, "sausages need word ids", "Give `lang`, or write to a file")

    def number(word: str) -> int:
        if corpus.lang and word not in vocabulary.ids:
            raise InputError(corpus.lang.path, f"has no word {word}", "Leave `lang` out")
        return vocabulary.add(word)

    with together(), ExitStack() as outputs:
        listing = add_times = None
        if not corpus.lang:
            name = f"{table.archive}.words.txt"
            is_ours = side_files.are_our_words(name, table.archive)
            listing = outputs.enter_context(side_files.open_side_file(name, table.archive, is_ours))
        add = outputs.enter_context(open_archive(table))
        for networks in _batches(corpus, output, with_evidence=False):
            if np.isnan(networks.posterior).any():
                raise InputError(corpus.name, "has no posteriors", "Use JSON Lines")
            ids = networks.word.copy()
            ids[ids > 0] = networks.vocabulary.map(ids[ids > 0], number)
            sausages = format_sausages(networks, ids, table.is_text)
            for key, sausage in zip(networks.keys, sausages, strict=True):
                add(key, sausage)
            if networks.is_timed and has_place_for_times:
                add_times = add_times or outputs.enter_context(
                    open_archive(times_table) if times_output else _times_beside(table.archive)
                )
                shift = corpus.reading.frame_shift or networks.frame_shift or USUAL_FRAME_SHIFT
                times = format_times(networks, shift, times_table.is_text)
                for key, pairs in zip(networks.keys, times, strict=True):
                    add_times(key, pairs)
        if listing:
            lines = (f"{word} {index}\n" for index, word in enumerate(vocabulary.spellings))
            listing.write(encode("".join(lines)))


@contextmanager
def _times_beside(sausages: str) -> Iterator[Callable[[str, bytes], object]]:
    name = f"{sausages}.times"
    is_ours = side_files.are_our_times(name, sausages)
    with side_files.open_side_file(name, sausages, is_ours) as stream:
        yield lambda key, pairs: stream.write(encode(key) + b" " + pairs)


def save_features(corpus: Corpus, output: str, options: OptionValues) -> None:
    """A matrix for each utterance, words by real features, whose names go to ARCHIVE.columns."""
    target = matrix_table(output)
    names: list[str] = []
    with together(), ExitStack() as stack:
        columns = None
        if not is_stream(target.archive):
            path = f"{target.archive}.columns"
            side_files.check_side_file(path, target.archive, side_files.are_our_columns(path))
            columns = stack.enter_context(open_output(path))
        add = stack.enter_context(open_matrices(target))
        extractor = Extractor.for_training(_FAMILIES, options).for_corpus(corpus)
        for networks in _batches(corpus, output, with_evidence=True):
            table = extractor.extract(networks)
            real = [name for name, c in table.items() if c.ndim == 1 and c.dtype.kind == "f"]
            real.sort(key=lambda name: name.partition(".")[0])
            names = names or real
            if real and real != names:
                raise InputError(output, "the inputs give different features", "Convert them apart")
            matrix = np.array([table[name] for name in real]).T
            for key, (first, stop) in zip(
                networks.keys, pairwise(networks.word_offsets), strict=True
            ):
                add(key, matrix[first:stop] if first < stop else np.zeros((0, 0)))
        extractor.conclude()
        if columns:
            columns.writelines(f"{name}\n".encode() for name in names)


def _batches(corpus: Corpus, output: str, with_evidence: bool) -> Iterator[ConfusionNetworks]:
    utterances = words = 0
    for networks in corpus.networks(with_evidence):
        utterances, words = utterances + len(networks.keys), words + len(networks.words)
        yield networks
    sum_up(output, utterances, words)
