"""Pair networks with their references, to make training examples."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, groupby

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, Ints, offsets_of, owners
from kaldi_cnerr.core.decode_options import DecodeOptions
from kaldi_cnerr.core.errors import InputError, abbreviate, counted, error_context
from kaldi_cnerr.core.records import record
from kaldi_cnerr.core.workers import map_in_order
from kaldi_cnerr.corpus.blocks import Block, only
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.labeller import Hypotheses
from kaldi_cnerr.corpus.lm_weight import try_lm_weights, with_lmwt
from kaldi_cnerr.features.correction.choices import Choices, find_choices
from kaldi_cnerr.features.extractor import Extractor
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.kaldi.coverage import check_ids
from kaldi_cnerr.model.examples import CONTEXT_ONLY, Examples, join
from kaldi_cnerr.model.folds import original_of
from kaldi_cnerr.model.model import DELETION, ERROR, OOV
from kaldi_cnerr.model.origin import CostScale, Origin, word_costs
from kaldi_cnerr.model.predictor import correcting_a_transcript
from kaldi_cnerr.scoring.shifts import find_shift
from kaldi_cnerr.scoring.targets import is_hesitation
from kaldi_cnerr.tasks.correction_data import label_choices
from kaldi_cnerr.tasks.supplied_labels import to_label
from kaldi_cnerr.tasks.train_options import TrainOptions

logger = logging.getLogger(__name__)

_LEAST_KNOWN = 0.25
_MOST_WRONG, _FEWEST_JUDGED = 0.9, 20
"""In a sample of fewer words, that share may be wrong by chance."""
_ONE_KIND = "Pool only input of one kind, or train a model on each"
IS_FILLER = "is_filler"
"""A column of the examples that is no feature."""


@record
class TrainingData:
    examples: Examples
    origins: list[Origin]
    options: set[DecodeOptions | None]
    """Those that the networks were built with."""
    figures: dict[str, dict[str, float]]
    """What each feature family concluded."""
    choices: Examples | None = None
    """For correction: the same utterances, with a row for each choice of each slot."""


@record
class _Batch:
    """All that training needs of some networks. Labels must wait until case is decided."""

    hypotheses: Hypotheses
    table: Table
    offsets: Ints
    is_untaught: Flags
    options: DecodeOptions | None
    origin: Origin
    costs: Floats
    choices: Choices | None


class ExampleMaker:
    """Gives one corpus's words their features and labels."""

    def __init__(self, corpus: Corpus, extractor: Extractor, options: TrainOptions) -> None:
        self.corpus, self._extractor = corpus, extractor
        self._corrects, self._fillers = options.correct, frozenset[str]()
        self.labeller = options.labeller(corpus)
        self._references = self.labeller.references
        if corpus.transcript and options.correct:
            raise correcting_a_transcript()
        if corpus.transcript and corpus.judges_its_references(self._references.words):
            corpus.transcript.plant_errors()
        utt2uniq = corpus.data.table("utt2uniq") if corpus.data else {}
        self._utt2uniq = {key: row.fields[-1] for key, row in utt2uniq.items()}
        self._untaught = frozenset().union(*(family.untaught for family in extractor.families))

    def read(self) -> TrainingData:
        """At the LM weight with the best WER, unless something gives one."""
        with closing(self.corpus.blocks(tunes_lmwt=True)) as blocks:
            trials, taken = try_lm_weights(blocks, self.labeller)
            lmwt = trials.best() if trials else None
            if trials:
                logger.info(f"{self.corpus.name}: lmwt {lmwt:g} ({trials.reason})")
            made = self.make(with_lmwt(block, lmwt) for block in chain(taken, blocks))
        self.check(made.examples)
        return made

    def make(self, blocks: Iterable[Block]) -> TrainingData:
        """Examples of the utterances that have references."""
        extractor = self._extractor.for_corpus(self.corpus)
        lexicon = self.corpus.lang.vocabulary if self.corpus.lang else None

        def describe(block: Block) -> _Batch:
            (written,) = block.build()
            networks = written.plainly()
            table, words = extractor.extract(networks), networks.words
            table[IS_FILLER] = networks.is_filler | (
                networks.vocabulary.map(words, is_hesitation) > 0
            )
            return _Batch(
                self.labeller.hear(to_label(written, self.labeller)),
                table,
                networks.word_offsets,
                networks.vocabulary.map(words, self._untaught.__contains__) > 0,
                networks.options,
                Origin.of(networks),
                word_costs(networks),
                find_choices(networks, extractor, lexicon) if self._corrects else None,
            )

        referenced = only(blocks, self._references.words)
        batches = list(map_in_order(describe, referenced, self.corpus.reading.jobs))
        if not batches:
            if self.corpus.transcript:
                self.corpus.conclude()
            check_ids(self.corpus.keys, self._references.words, self._references.source)
        figures, origins = extractor.conclude(), _origins(batches)
        self._fillers = self._fillers.union(*(batch.hypotheses.fillers for batch in batches))
        parts = [self._labelled(b.hypotheses, b.table, b.offsets, b.is_untaught) for b in batches]
        examples = _join(parts, origins, self.corpus.name)
        # Sorted, so that the model does not depend on how the decode was split into jobs.
        by_id = np.argsort(examples.utterances["key"])
        choices = [
            label_choices(batch.choices, self.labeller, part.utterances)
            for batch, part in zip(batches, parts, strict=True)
            if batch.choices
        ]
        return TrainingData(
            examples.take(by_id),
            origins,
            {batch.options for batch in batches},
            figures,
            _join(choices, origins, self.corpus.name).take(by_id) if choices else None,
        )

    def relabel(self, keys: list[str], sentences: list[list[str]]) -> Examples:
        """Other transcripts of its utterances, with no features."""
        words = list(chain.from_iterable(sentences))
        is_filler = np.array([w in self._fillers or is_hesitation(w) for w in words], bool)
        return self._labelled(
            self.labeller.filtered(keys, sentences, self._fillers),
            {IS_FILLER: is_filler},
            offsets_of(list(map(len, sentences))),
            np.array([word in self._untaught for word in words], bool),
        )

    def check(self, examples: Examples) -> None:
        """That the corpus's files belong together."""
        self.corpus.conclude()
        text = self._references.source
        if undecoded := check_ids(self.corpus.keys, self._references.words, text):
            count = counted(len(undecoded), "reference")
            logger.warning(f"{text}: left out {count} with no lattice: {abbreviate(undecoded)}")
        self._check_references(examples)
        for family in self._extractor.families:
            is_known = examples.table.get(f"{family.name}.is_known")
            if is_known is not None and len(is_known) and is_known.mean() < _LEAST_KNOWN:
                source = next(iter(family.given.values()), family.name)
                cause = f"has only {is_known.mean():.0%} of the words in {self.corpus.name}"
                raise InputError(source, cause, "Give one of the recogniser's own words")

    def _labelled(
        self, hypotheses: Hypotheses, table: Table, offsets: Ints, is_untaught: Flags
    ) -> Examples:
        labels, refs, hyps = self.labeller.label(hypotheses)
        is_target = labels.is_scored & ~is_untaught
        # Whoever wrote a transcript was not held to the recogniser's words.
        is_closed = self.labeller.has_vocabulary and not self.corpus.transcript
        may_hide_unknown = is_target & labels.is_wrong & is_closed
        targets = {
            ERROR: np.where(is_target, labels.is_wrong, CONTEXT_ONLY),
            DELETION: np.where(is_target, labels.precedes_deletion, CONTEXT_ONLY),
            OOV: np.where(may_hide_unknown, labels.hides_unknown, CONTEXT_ONLY),
        }
        keys, speakers = hypotheses.keys, self._references.speakers
        notes = {
            "key": np.array(keys, object),
            "original": np.array([original_of(key, self._utt2uniq) for key in keys], object),
            "speaker": np.array([original_of(speakers.get(key, key), {}) for key in keys], object),
            "ref": np.fromiter(refs, object, len(refs)),
            "hyp": np.fromiter(hyps, object, len(hyps)),
            "deleted": labels.deleted_words,
            "inserted": np.bincount(owners(offsets), labels.is_inserted, len(keys)),
            "errors": np.diff(offsets_of(labels.is_wrong)[offsets]) + labels.deleted_words,
            "maker": np.full(len(keys), self, object),
        }
        return Examples(table, targets, offsets, notes)

    def _check_references(self, examples: Examples) -> None:
        targets, notes = examples.targets[ERROR], examples.utterances
        keys, refs, hyps = notes["key"], notes["ref"], notes["hyp"]
        # A word may have been compared in parts, such as its characters.
        parts = [" ".join(filter(None, words)).split(" ") for words in hyps]
        if shift := find_shift(refs.tolist(), parts):
            at, other = shift
            cause = (
                f"the references are out of step with their ids: what was said in {keys[at]} "
                f"stands under {keys[other]}, and so on for those after it"
            )
            raise InputError(self._references.source, cause, "Look for a lost or extra line there")
        words = (targets >= 0).sum()
        if words >= _FEWEST_JUDGED and (targets > 0).sum() > _MOST_WRONG * words:
            at = int(np.diff(examples.offsets).clip(0, 8).argmax())
            cause = (
                f"{(targets[targets >= 0] > 0).mean():.0%} of the decoded words would be wrong; "
                f"for {keys[at]} it has '{' '.join(refs[at][:12])}', and the decode "
                f"'{' '.join(hyps[at][:12])}'"
            )
            remedy = "Make the references match words.txt in script, case, spelling and punctuation"
            raise InputError(self._references.source, cause, remedy)


def pool(parts: Sequence[TrainingData], name: str) -> TrainingData:
    origins = list(dict.fromkeys(origin for part in parts for origin in part.origins))
    figures: dict[str, dict[str, float]] = {}
    for part in parts:
        for family, own in part.figures.items():
            lowest = figures.setdefault(family, {})
            lowest |= {key: min(value, lowest.get(key, value)) for key, value in own.items()}
    examples = _join([part.examples for part in parts], origins, name)
    options = set().union(*(part.options for part in parts))
    choices = [part.choices for part in parts if part.choices is not None]
    joined = _join(choices, origins, name) if choices else None
    return TrainingData(examples, origins, options, figures, joined)


def relabelled(notes: dict[str, Column], sentences: list[list[str]], table: Table) -> Examples:
    """Other transcripts of some examples' utterances, each labelled as its own corpus is."""
    parts = []
    for maker, run in groupby(range(len(sentences)), notes["maker"].__getitem__):
        own = list(run)
        parts.append(maker.relabel(notes["key"][own].tolist(), [sentences[at] for at in own]))
    examples = join(parts)
    return replace(examples, table=table | examples.table)


def _join(parts: list[Examples], origins: list[Origin], name: str) -> Examples:
    """A feature must mean the same in every part, so they must be input of one kind."""
    if len(kinds := list(dict.fromkeys(origin.kind for origin in origins))) > 1:
        raise InputError(name, f"{kinds[0]} cannot be pooled with {kinds[1]}", _ONE_KIND)
    with error_context(name, _ONE_KIND):
        return join(parts)


def _origins(batches: list[_Batch]) -> list[Origin]:
    costs: dict[Origin, list[Floats]] = {}
    for batch in batches:
        costs.setdefault(batch.origin, []).append(batch.costs)
    return [
        replace(origin, cost_scale=CostScale.of(np.concatenate(own)))
        for origin, own in costs.items()
    ]
