"""Pair networks with their references, to make training examples."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kaldi_cnerr import features
from kaldi_cnerr.errors import InputError, counted, some
from kaldi_cnerr.features.table import Aids
from kaldi_cnerr.model.examples import Examples, join
from kaldi_cnerr.model.model import ERROR
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.corpus import Block, Corpus
from kaldi_cnerr.readers.data_dir import DataDir
from kaldi_cnerr.scoring.labels import Labels, label

logger = logging.getLogger(__name__)

LM_WEIGHTS = (*range(1, 21), 22, 25, 30)
TUNING_WORDS = 30_000
"""The LM weight is chosen on the first blocks that hold this many reference words."""


def collect_examples(corpus: Corpus, names: Sequence[str], aids: Aids) -> Examples:
    """The named features and the labels of every utterance that has a reference."""
    data = corpus.data
    if data is None:
        raise InputError("--data", "is needed for the references", "Give a data directory")
    references, speakers = data.references, data.speakers

    def examples_of(networks: Networks) -> tuple[Examples, list[str]]:
        keys = networks.keys
        examples = Examples(
            features.extract(networks, names, aids),
            {ERROR: _label(networks, data).is_wrong},
            networks.word_offsets,
            np.array([speakers.get(key, key) for key in keys], object),
        )
        return examples.take(np.flatnonzero([key in references for key in keys])), keys

    parts, keys = zip(
        *corpus.scan(examples_of, choose_lmwt=lambda blocks: _best_lmwt(blocks, data)), strict=True
    )
    _report_coverage([key for batch in keys for key in batch], data)
    return join(parts)


def _label(networks: Networks, data: DataDir) -> Labels:
    """An utterance with no reference is labelled against itself, and so counts no error."""
    hypotheses = networks.sentences()
    pairs = zip(networks.keys, hypotheses, strict=True)
    return label([data.references.get(key, own) for key, own in pairs], hypotheses)


def _best_lmwt(blocks: Iterator[Block], data: DataDir) -> tuple[float, list[Block]]:
    errors, words, taken = np.zeros(len(LM_WEIGHTS)), 0, []
    for block in blocks:
        taken.append(block)
        if found := sum(len(data.references.get(key, ())) for key in block.keys):
            sweep = [replace(block.settings, lmwt=lmwt) for lmwt in LM_WEIGHTS]
            errors += [_label(batch, data).errors for batch in block.networks(sweep, False)[0]]
        if (words := words + found) >= TUNING_WORDS:
            break
    # Small sets tie over a range of weights, whose middle is the safest.
    best = np.flatnonzero(errors == errors.min())
    return float(LM_WEIGHTS[best[len(best) // 2]]), taken


def _report_coverage(keys: list[str], data: DataDir) -> None:
    text, references = data.path / "text", data.references
    unmatched = [key for key in keys if key not in references]
    if len(unmatched) == len(keys):
        cause = (
            f"none of its {len(references):,} ids (such as {next(iter(references))}) is among "
            f"the {len(keys):,} decoded (such as {keys[0]})"
        )
        raise InputError(text, cause, "Give --data the directory that was decoded")
    if unmatched:
        count = counted(len(unmatched), "decoded utterance")
        logger.warning(f"{text}: left out {count} with no reference: {some(unmatched)}")
    if undecoded := sorted(references.keys() - set(keys)):
        count = counted(len(undecoded), "reference")
        logger.warning(f"{text}: left out {count} with no lattice: {some(undecoded)}")
