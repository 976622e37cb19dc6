"""Pair networks with their references, to make training examples."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from kaldi_cnerr import features
from kaldi_cnerr.columns import Flags, Floats, Ints, owners
from kaldi_cnerr.errors import InputError, blaming, counted, some
from kaldi_cnerr.features.allauzen import is_hesitation
from kaldi_cnerr.features.table import Aids, Table
from kaldi_cnerr.model.examples import CONTEXT_ONLY, Examples, join
from kaldi_cnerr.model.folds import original_of
from kaldi_cnerr.model.model import DELETION, ERROR, OOV
from kaldi_cnerr.model.origin import CostScale, Origin, word_costs
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.aids import Companions
from kaldi_cnerr.pipeline.blocks import Block, LatticeBlock
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.pipeline.lm_weight import try_lm_weights, with_lmwt
from kaldi_cnerr.pipeline.marking import Heard, Marker
from kaldi_cnerr.pipeline.teaching import Teaching
from kaldi_cnerr.pipeline.workers import map_in_order
from kaldi_cnerr.readers.data_dir import DataDir
from kaldi_cnerr.scoring.shifts import find_shift
from kaldi_cnerr.settings import Settings

logger = logging.getLogger(__name__)

_LEAST_KNOWN = 0.25
_MOST_WRONG = 0.9
IS_FILLER = "is_filler"
"""A column of the examples that is no feature."""


@dataclass(frozen=True)
class TrainingData:
    examples: Examples
    origins: list[Origin]
    settings: set[Settings | None]
    agreement: float | None = None
    """With the second opinion."""


@dataclass(frozen=True)
class _Unlabelled:
    heard: Heard
    table: Table
    offsets: Ints
    is_excluded: Flags


class ExampleMaker:
    """Gives one corpus's words their features and labels."""

    def __init__(
        self,
        corpus: Corpus,
        names: Sequence[str],
        teaching: Teaching,
        aids: Aids,
        excluded: frozenset[str],
    ) -> None:
        self.corpus, self._names, self._teaching = corpus, [*names, "slot.*"], teaching
        self._aids, self._excluded = aids, excluded
        self.marker = Marker(corpus, teaching.labelling, teaching.ref_filter, teaching.hyp_filter)
        self._data = self.marker.data
        self._utt2uniq = {key: row.fields[-1] for key, row in self._data.table("utt2uniq").items()}

    def read(self) -> TrainingData:
        """At the LM weight with the best WER, unless something gives one."""
        with closing(self.corpus.blocks(tunes_lmwt=True)) as blocks:
            trials, taken = try_lm_weights(blocks, self.marker)
            lmwt = trials.best() if trials else None
            if trials:
                logger.info(f"{self.corpus.inputs[0].name}: lmwt {lmwt:g} (best WER)")
            made = self.make(with_lmwt(block, lmwt) for block in chain(taken, blocks))
        self.check(made.examples)
        return made

    def make(self, blocks: Iterable[Block]) -> TrainingData:
        """Examples of every utterance, with or without a reference."""
        unlabelled: list[_Unlabelled] = []
        costs: dict[Origin, list[Floats]] = {}
        settings: set[Settings | None] = set()
        companions = Companions(self._teaching.second_opinion, self._teaching.frame_features)
        with companions.added_to(self._aids, self.corpus) as aids:

            def process(block: Block) -> tuple[Block, Networks, _Unlabelled]:
                if isinstance(block, LatticeBlock):
                    (networks,) = block.networks([block.settings], with_evidence=True)
                else:
                    networks = block.networks
                return block, networks, self._described(networks, aids)

            for block, networks, part in map_in_order(process, blocks, self.corpus.reading.jobs):
                unlabelled.append(part)
                settings.add(block.settings)
                costs.setdefault(Origin.of(networks), []).append(word_costs(networks))
        # Only now is it known whether case counts.
        parts = list(map(self._labelled, unlabelled))
        origins = [
            replace(origin, cost_scale=CostScale.of(np.concatenate(batches)))
            for origin, batches in costs.items()
        ]
        name = self.corpus.inputs[0].name
        examples = pool([TrainingData(part, origins, settings) for part in parts], name).examples
        keys = examples.utterances["key"]
        self._decoded = keys.tolist()
        # Sorted, so that the model does not depend on how the decode was split into jobs.
        by_id = np.argsort(keys)
        examples = examples.take(by_id[[key in self._data.references for key in keys[by_id]]])
        return TrainingData(
            examples, origins, settings, aids.opinion.agreement if aids.opinion else None
        )

    def check(self, examples: Examples) -> None:
        """That the corpus's files belong together."""
        self.corpus.conclude()
        if undecoded := check_coverage(self._decoded, self._data):
            count = counted(len(undecoded), "reference")
            text = self._data.path / "text"
            logger.warning(f"{text}: left out {count} with no lattice: {some(undecoded)}")
        _check_references(examples, self._data)
        for family, path in ("ngram", self._teaching.lm), ("listed", self._teaching.word_feats):
            is_known = examples.table.get(f"{family}.is_known")
            if is_known is not None and len(is_known) and is_known.mean() < _LEAST_KNOWN:
                cause = (
                    f"has only {is_known.mean():.0%} of the words in {self.corpus.inputs[0].name}"
                )
                raise InputError(path, cause, "Give one of the recogniser's own words")

    def _described(self, networks: Networks, aids: Aids) -> _Unlabelled:
        table = features.extract(networks, self._names, aids) if len(networks.words) else {}
        hesitates = networks.vocabulary.map(networks.words, is_hesitation) > 0
        table[IS_FILLER] = networks.is_filler | hesitates
        is_excluded = networks.vocabulary.map(networks.words, self._excluded.__contains__) > 0
        return _Unlabelled(self.marker.hear(networks), table, networks.word_offsets, is_excluded)

    def _labelled(self, batch: _Unlabelled) -> Examples:
        truth, said, heard = self.marker.mark(batch.heard)
        is_target = truth.is_scored & ~batch.is_excluded
        may_hide_unknown = is_target & truth.is_wrong & self.marker.has_vocabulary
        targets = {
            ERROR: np.where(is_target, truth.is_wrong, CONTEXT_ONLY),
            DELETION: np.where(is_target, truth.precedes_deletion, CONTEXT_ONLY),
            OOV: np.where(may_hide_unknown, truth.hides_unknown, CONTEXT_ONLY),
        }
        keys, speakers = batch.heard.keys, self._data.speakers
        notes = {
            "key": np.array(keys, object),
            "original": np.array([original_of(key, self._utt2uniq) for key in keys], object),
            "speaker": np.array([original_of(speakers.get(key, key), {}) for key in keys], object),
            "said": np.fromiter(said, object, len(said)),
            "heard": np.fromiter(heard, object, len(heard)),
            "deleted": truth.deleted_words,
            "inserted": np.bincount(owners(batch.offsets), truth.is_inserted, len(keys)),
        }
        return Examples(batch.table, targets, batch.offsets, notes)


def example_makers(
    corpora: Sequence[Corpus], names: Sequence[str], teaching: Teaching
) -> tuple[list[ExampleMaker], Aids]:
    aids, excluded = teaching.load_aids()
    return [ExampleMaker(corpus, names, teaching, aids, excluded) for corpus in corpora], aids


def pool(parts: Sequence[TrainingData], name: str) -> TrainingData:
    """A feature must mean the same in every part, so they must be input of one kind."""
    remedy = "Pool only input of one kind, or train a model on each"
    origins = list(dict.fromkeys(origin for part in parts for origin in part.origins))
    if len(kinds := list(dict.fromkeys(origin.kind for origin in origins))) > 1:
        raise InputError(name, f"{kinds[0]} cannot be pooled with {kinds[1]}", remedy)
    with blaming(name, remedy):
        examples = join([part.examples for part in parts])
    settings = set().union(*(part.settings for part in parts))
    agreement = min((part.agreement for part in parts if part.agreement), default=None)
    return TrainingData(examples, origins, settings, agreement)


def _check_references(examples: Examples, data: DataDir) -> None:
    targets, notes = examples.targets[ERROR], examples.utterances
    keys, said, heard = notes["key"], notes["said"], notes["heard"]
    if shift := find_shift(said.tolist(), heard.tolist()):
        at, other = shift
        cause = (
            f"the references are out of step with their ids: what was said in {keys[at]} stands "
            f"under {keys[other]}, and so on for those after it"
        )
        raise InputError(data.path / "text", cause, "Look for a lost or extra line there")
    if (targets > 0).sum() > _MOST_WRONG * (targets >= 0).sum():
        at = int(np.diff(examples.offsets).clip(0, 8).argmax())
        cause = (
            f"{(targets[targets >= 0] > 0).mean():.0%} of the decoded words would be wrong; for "
            f"{keys[at]} it has '{' '.join(said[at][:12])}', and the decode "
            f"'{' '.join(heard[at][:12])}'"
        )
        remedy = "Make the references match words.txt in script, case, spelling and punctuation"
        raise InputError(data.path / "text", cause, remedy)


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
