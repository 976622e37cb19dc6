"""Cross-validate presets side by side."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, kept_offsets, owners
from kaldi_cnerr.core.error_spans import collapse
from kaldi_cnerr.core.errors import InputError, counted
from kaldi_cnerr.core.progress import progress
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.lm_weight import try_lm_weights, with_lmwt
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.encoding import Encoder
from kaldi_cnerr.model.examples import Examples, join
from kaldi_cnerr.model.folds import voices
from kaldi_cnerr.model.model import ERROR
from kaldi_cnerr.model.presets import Preset
from kaldi_cnerr.scoring.labels import label
from kaldi_cnerr.scoring.metrics import Tally, wer
from kaldi_cnerr.scoring.promise import Sample, find_promise
from kaldi_cnerr.scoring.span_metrics import span_metrics
from kaldi_cnerr.scoring.summary import (
    POOLED,
    WITH_CORRECTION,
    CrossValidation,
    Score,
    Sums,
    right_and_wrong,
    summarise,
)
from kaldi_cnerr.tasks.checks import check_numbers
from kaldi_cnerr.tasks.train import error_task, fit_corrected_model, fit_error_head, targets_for
from kaldi_cnerr.tasks.train_correction import (
    corrected_examples,
    learn_choices,
    with_word_confidences,
)
from kaldi_cnerr.tasks.train_options import TrainOptions
from kaldi_cnerr.tasks.training_data import ExampleMaker, TrainingData, pool

logger = logging.getLogger(__name__)


class _FoldedCorpus:
    """A corpus's examples, at whichever LM weight the training part of a fold would choose."""

    def __init__(self, maker: ExampleMaker) -> None:
        self._maker, self.name = maker, maker.corpus.name
        self.has_speakers = bool(maker.labeller.references.speakers)
        self._blocks = list(maker.corpus.blocks(tunes_lmwt=True))
        self._trials, _ = try_lm_weights(iter(self._blocks), maker.labeller, math.inf)
        self._by_lmwt: dict[float | None, TrainingData] = {}
        self.whole = self.without(frozenset())
        maker.check(self.whole.examples)

    def without(self, held_out: frozenset[str]) -> TrainingData:
        """Every utterance, at the weight that is best for all but these."""
        lmwt = self._trials.best(held_out) if self._trials else None
        if lmwt not in self._by_lmwt:
            self._by_lmwt[lmwt] = self._maker.make(with_lmwt(each, lmwt) for each in self._blocks)
        return self._by_lmwt[lmwt]


class _Tested(NamedTuple):
    examples: Examples
    confidence: Floats

    @staticmethod
    def of(examples: Examples, encoder: Encoder, crf: Crf) -> "_Tested":
        design = encoder.encode(examples.table, len(examples))
        confidence = 1 - crf.probabilities(design, examples.offsets)
        return _Tested(replace(examples, table={}), confidence)


def cross_validate(
    corpora: Sequence[Corpus],
    patterns: list[str],
    options: TrainOptions,
    folds: int,
    threshold: float,
    accept_error: float | None = None,
) -> CrossValidation:
    check_numbers(0, 100, accept_error=accept_error)
    presets = options.presets(patterns)
    extractor = options.extractor(presets)
    parts = [_FoldedCorpus(ExampleMaker(corpus, extractor, options)) for corpus in corpora]
    source = parts[0].name
    whole = pool([part.whole for part in parts], source).examples
    keys, fold_of = whole.utterances["key"], whole.folds(max(folds, 1))
    corpus_of = np.repeat(range(len(parts)), [len(p.whole.examples.offsets) - 1 for p in parts])
    if (count := int(fold_of.max()) + 1) < 2:
        cause = "cross-validation needs two folds, and so two speakers"
        raise InputError(source, cause, "Check `folds` and utt2spk, or add speakers")
    if not all(part.has_speakers for part in parts):
        logger.warning("with no utt2spk, each utterance is a speaker, and the figures may flatter")

    tested: dict[str, list[_Tested]] = {}
    with progress("cross-validating", "folds", count * len(presets)) as advance:
        for fold in range(count):
            held_out = frozenset(keys[fold_of == fold])
            data = pool([part.without(held_out) for part in parts], source)
            for name, preset in presets.items():
                where = f"{source}, `preset` {name}"
                for suffix, own in _held_out(data, fold_of == fold, preset, options, where):
                    tested.setdefault(name + suffix, []).append(own)
                advance(1)

    corpus_of = corpus_of[np.argsort(fold_of, kind="stable")]
    groups: dict[str, Column] = {}
    for index, part in enumerate(parts):
        name = f"{part.name} ({index + 1})" if part.name in groups else part.name
        groups[name] = np.flatnonzero(corpus_of == index)
    if len(parts) > 1:
        groups[POOLED] = np.arange(len(corpus_of))
    results: dict[str, dict[str, Score]] = {corpus: {} for corpus in groups}
    for name, by_fold in tested.items():
        labelled = join([each.examples for each in by_fold])
        confidence = np.concatenate([each.confidence for each in by_fold])
        for corpus, rows in groups.items():
            examples, rated = labelled.take(rows), confidence[labelled.rows(rows)]
            if accept_error is None:
                results[corpus][name] = _score(examples, rated, threshold)
            else:
                where = f"{corpus}, `preset` {name}"
                results[corpus][name] = _score_at_promise(examples, rated, accept_error, where)
    words = sum(len(each.examples) for each in tested[next(iter(presets))])
    sizes = counted(len(keys), "utterance"), counted(words, "word")
    logger.info(f"{', '.join(sizes)}, {count} folds")
    return CrossValidation(count, results)


def _held_out(
    data: TrainingData, is_tested: Flags, preset: Preset, options: TrainOptions, source: str
) -> Iterator[tuple[str, _Tested]]:
    """The transcripts as decoded and perhaps as corrected, each with the suffix of its name.

    Bins, vocabularies and regularisation all come from the training part alone.
    """
    taught, tested = np.flatnonzero(~is_tested), np.flatnonzero(is_tested)
    training, testing = (targets_for(preset, data.examples.take(own)) for own in (taught, tested))
    encoder, fit = fit_error_head(training, preset, options.label_pairs, source)
    decoded = _Tested.of(testing, encoder, fit.crf)
    yield "", decoded
    if data.choices is None:
        return
    task = error_task(preset, options.label_pairs, fit.c2)
    learnt = learn_choices(training, data.choices.take(taught), encoder, fit.crf, task, source)
    if learnt.corrected is None:
        yield WITH_CORRECTION, decoded
        return
    choices = with_word_confidences(data.choices.take(tested), decoded.confidence, testing)
    corrected = corrected_examples(choices, learnt.chooser.probabilities(choices.table))
    rater = fit_corrected_model(learnt.corrected, source)
    labelled = targets_for(preset, corrected)
    yield WITH_CORRECTION, _Tested.of(labelled, rater.encoder, rater.heads[ERROR])


def _score_at_promise(examples: Examples, confidence: Floats, percent: float, source: str) -> Score:
    confidence = confidence.round(4)  # As a CTM prints them.
    notes, targets = examples.utterances, examples.targets[ERROR]
    is_target = targets >= 0
    utterance = owners(examples.offsets)[is_target]
    # Perturbed copies of an utterance are no new evidence.
    speakers = voices(notes["speaker"].tolist(), notes["original"].tolist())
    originals = np.unique(notes["original"], return_inverse=True)[1]
    sample = Sample(
        confidence[is_target], targets[is_target] > 0, speakers[utterance], originals[utterance]
    )
    threshold, bound = find_promise(sample, percent, source)
    return replace(_score(examples, confidence, threshold), accepted_error_bound=bound)


def _score(examples: Examples, confidence: Floats, threshold: float) -> Score:
    notes, targets = examples.utterances, examples.targets[ERROR]
    is_target, refs = targets >= 0, notes["ref"].tolist()
    offsets = kept_offsets(examples.offsets, np.flatnonzero(is_target))
    hyps = [
        [word for word, kept in zip(words, is_target[start:stop], strict=True) if kept]
        for words, (start, stop) in zip(notes["hyp"], pairwise(examples.offsets), strict=True)
    ]

    def counts(is_flagged: Flags) -> Column:
        flags = (is_flagged[start:stop].tolist() for start, stop in pairwise(offsets))
        sentences = [
            " ".join(words).split(" ") if words else [] for words in map(collapse, hyps, flags)
        ]
        return label(refs, sentences).counts

    confidence, is_wrong = confidence[is_target], targets[is_target] > 0
    plain, tally = counts(np.zeros(len(is_wrong), bool)), Tally.of(confidence, is_wrong)
    words = right_and_wrong(is_wrong)
    score = summarise(Sums(plain, tally, words, baseline=words), threshold)
    segments = span_metrics(
        confidence,
        is_wrong,
        offsets,
        score.substituted,
        threshold,
        lambda flags: wer(counts(flags)),
    )
    return replace(score, segments=segments)
