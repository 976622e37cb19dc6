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
from kaldi_cnerr.pipeline.blocks import LatticeBlock
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.readers.data_dir import DataDir
from kaldi_cnerr.scoring.labels import Labels, label

logger = logging.getLogger(__name__)

LM_WEIGHTS = (*range(1, 21), 22, 25, 30)
TUNING_WORDS = 30_000
"""The LM weight is chosen on the first blocks that hold this many reference words."""


def collect_examples(
    corpus: Corpus, names: Sequence[str], aids: Aids, excluded: frozenset[str] = frozenset()
) -> Examples:
    """The named features and the labels of every utterance that has a reference, by id."""
    data = corpus.data
    if data is None:
        raise InputError("--data", "is needed for the references", "Give a data directory")
    references, speakers = data.references, data.speakers

    def examples_of(networks: Networks) -> Examples:
        return Examples(
            features.extract(networks, names, aids),
            {ERROR: _label(networks, data).is_wrong},
            networks.vocabulary.map(networks.words, excluded.__contains__) == 0,
            networks.word_offsets,
            np.array(networks.keys, object),
            np.array([speakers.get(key, key) for key in networks.keys], object),
        )

    batches = corpus.sweep(examples_of, choose_lmwt=lambda blocks: _best_lmwt(blocks, data))
    examples = join([batch for _, batch in batches])
    if undecoded := check_coverage(examples.keys.tolist(), data):
        count = counted(len(undecoded), "reference")
        logger.warning(f"{data.path / 'text'}: left out {count} with no lattice: {some(undecoded)}")
    # Sorted, so that the model does not depend on how the decode was split into jobs.
    by_id = np.argsort(examples.keys)
    return examples.take(by_id[[key in references for key in examples.keys[by_id]]])


def check_coverage(keys: list[str], data: DataDir) -> list[str]:
    """Report decoded utterances with no reference, and return the references not decoded."""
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
    return sorted(references.keys() - set(keys))


def _label(networks: Networks, data: DataDir) -> Labels:
    """An utterance with no reference is labelled against itself, and so counts no error."""
    hypotheses = networks.sentences()
    pairs = zip(networks.keys, hypotheses, strict=True)
    return label([data.references.get(key, own) for key, own in pairs], hypotheses)


def _best_lmwt(blocks: Iterator[LatticeBlock], data: DataDir) -> tuple[float, list[LatticeBlock]]:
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
