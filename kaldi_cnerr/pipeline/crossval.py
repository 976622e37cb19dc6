"""Cross-validate presets side by side."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from kaldi_cnerr.columns import Column, Flags, Floats, kept_offsets
from kaldi_cnerr.errors import InputError, counted
from kaldi_cnerr.model.examples import Examples
from kaldi_cnerr.model.model import ERROR
from kaldi_cnerr.model.terms import Preset
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.pipeline.labelling import gather_examples
from kaldi_cnerr.pipeline.teaching import Teaching
from kaldi_cnerr.pipeline.training import fit_error_head, targets_for
from kaldi_cnerr.progress import progress
from kaldi_cnerr.scoring.labels import label
from kaldi_cnerr.scoring.metrics import Tally, ratio, wer
from kaldi_cnerr.scoring.segment_figures import segment_figures
from kaldi_cnerr.scoring.summary import Score, summarise
from kaldi_cnerr.segments import collapse

logger = logging.getLogger(__name__)

POOLED = "all"


@dataclass(frozen=True)
class CrossValidation:
    folds: int
    results: dict[str, dict[str, Score]]
    """By corpus and preset. Several corpora are also scored together, as `POOLED`."""


def cross_validate(
    corpora: Sequence[Corpus], patterns: list[str], teaching: Teaching, folds: int, threshold: float
) -> CrossValidation:
    presets = teaching.presets(patterns)
    names = [name for preset in presets.values() for name in preset.features]
    examples, _ = gather_examples(corpora, names, teaching)
    source, fold = corpora[0].inputs[0].name, examples.folds(max(folds, 1))
    if (count := int(fold.max()) + 1) < 2:
        cause = "cross-validation needs two folds, and so two speakers"
        raise InputError(source, cause, "Check --folds and utt2spk, or add speakers")
    if not all(corpus.data and corpus.data.speakers for corpus in corpora):
        logger.warning("with no utt2spk, each utterance is a speaker, and the figures may flatter")

    groups = {
        corpus.inputs[0].name: np.flatnonzero(examples.utterances["corpus"] == index)
        for index, corpus in enumerate(corpora)
    }
    if len(corpora) > 1:
        groups[POOLED] = np.arange(len(fold))
    results: dict[str, dict[str, Score]] = {name: {} for name in groups}
    with progress("cross-validating", "folds", count * len(presets)) as advance:
        for name, preset in presets.items():
            taught, confidence = targets_for(preset, examples), np.ones(len(examples))
            for index in range(count):
                held_out = np.flatnonzero(fold == index)
                confidence[taught.rows(held_out)] = _held_out(
                    taught.take(np.flatnonzero(fold != index)),
                    taught.take(held_out),
                    preset,
                    teaching,
                    f"{source}, --preset {name}",
                )
                advance(1)
            for corpus, own in groups.items():
                results[corpus][name] = _score(
                    taught.take(own), confidence[taught.rows(own)], threshold
                )
    logger.info(
        f"{counted(len(fold), 'utterance')}, {counted(len(examples), 'word')}, {count} folds"
    )
    return CrossValidation(count, results)


def _held_out(
    training: Examples, testing: Examples, preset: Preset, teaching: Teaching, source: str
) -> Floats:
    """Bins, vocabularies and regularisation all come from the training part alone."""
    encoder, fit = fit_error_head(training, preset, teaching.label_pairs, source)
    return 1 - fit.crf.probabilities(encoder.encode(testing.table, len(testing)), testing.offsets)


def _score(examples: Examples, confidence: Floats, threshold: float) -> Score:
    notes, targets = examples.utterances, examples.targets[ERROR]
    is_target, said = targets >= 0, notes["said"].tolist()
    offsets = kept_offsets(examples.offsets, np.flatnonzero(is_target))
    heard = [
        [word for word, kept in zip(words, is_target[start:stop], strict=True) if kept]
        for words, (start, stop) in zip(notes["heard"], pairwise(examples.offsets), strict=True)
    ]

    def counts(is_flagged: Flags) -> Column:
        flags = (is_flagged[start:stop].tolist() for start, stop in pairwise(offsets))
        sentences = [
            " ".join(words).split(" ") if words else [] for words in map(collapse, heard, flags)
        ]
        return label(said, sentences).counts

    confidence, is_wrong = confidence[is_target], targets[is_target] > 0
    plain, tally = counts(np.zeros(len(is_wrong), bool)), Tally.of(confidence, is_wrong)
    score = summarise(plain, tally, threshold, 100 * ratio(is_wrong.sum(), len(is_wrong)))
    segments = segment_figures(
        confidence,
        is_wrong,
        offsets,
        score.substituted,
        threshold,
        lambda flags: wer(counts(flags)),
    )
    return replace(score, nce=tally.nce(), segments=segments)
