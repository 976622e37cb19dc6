"""Pair networks with their references, to make training examples."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kaldi_cnerr import features
from kaldi_cnerr.errors import InputError, counted, some
from kaldi_cnerr.features.allauzen import is_hesitation
from kaldi_cnerr.features.table import Aids
from kaldi_cnerr.model.examples import CONTEXT_ONLY, Examples, join
from kaldi_cnerr.model.model import DELETION, ERROR, OOV
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.aids import Companions
from kaldi_cnerr.pipeline.blocks import LatticeBlock
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.pipeline.marking import Marker
from kaldi_cnerr.pipeline.teaching import Teaching
from kaldi_cnerr.readers.data_dir import DataDir

logger = logging.getLogger(__name__)

LM_WEIGHTS = (*range(1, 21), 22, 25, 30)
TUNING_WORDS = 30_000
"""The LM weight is chosen on the first blocks that hold this many reference words."""
_LEAST_KNOWN = 0.25
_MOST_WRONG = 0.9
IS_FILLER = "is_filler"
"""A column of the examples that is no feature."""


def gather_examples(
    corpora: Sequence[Corpus], names: Sequence[str], teaching: Teaching
) -> tuple[Examples, Aids]:
    """The named features and the labels of every utterance that has a reference."""
    markers = [
        Marker(corpus, teaching.labelling, teaching.ref_filter, teaching.hyp_filter)
        for corpus in corpora
    ]
    aids, excluded = teaching.load_aids()
    companions, parts = Companions(teaching.second_opinion, teaching.frame_features), []
    for index, (corpus, marker) in enumerate(zip(corpora, markers, strict=True)):
        with companions.added_to(aids, corpus.data) as own_aids:
            part = _examples_of(corpus, marker, [*names, "slot.*"], own_aids, excluded)
        _check_sanity(part, marker.data)
        for family, path in ("ngram", teaching.lm), ("listed", teaching.word_feats):
            if (
                len(part)
                and (known := part.table.get(f"{family}.is_known", np.ones(1)).mean())
                < _LEAST_KNOWN
            ):
                cause = f"has only {known:.0%} of the words in {corpus.inputs[0].name}"
                raise InputError(path, cause, "Give one of the recogniser's own words")
        part.utterances["corpus"] = np.full(len(part.offsets) - 1, index)
        parts.append(part)
    return join(parts), aids


def _examples_of(
    corpus: Corpus, marker: Marker, names: Sequence[str], aids: Aids, excluded: frozenset[str]
) -> Examples:
    data, speakers = marker.data, marker.data.speakers

    def examples_of(networks: Networks) -> Examples:
        truth, said, heard = marker.mark(networks)
        is_excluded = networks.vocabulary.map(networks.words, excluded.__contains__) > 0
        is_target = truth.is_scored & ~is_excluded
        targets = {
            ERROR: np.where(is_target, truth.is_wrong, CONTEXT_ONLY),
            DELETION: np.where(is_target, truth.precedes_deletion, CONTEXT_ONLY),
            OOV: np.where(
                is_target & truth.is_wrong & marker.has_vocabulary,
                truth.hides_unknown,
                CONTEXT_ONLY,
            ),
        }
        table = features.extract(networks, names, aids) if len(networks.words) else {}
        table[IS_FILLER] = networks.is_filler | (
            networks.vocabulary.map(networks.words, is_hesitation) > 0
        )
        inserted = np.bincount(networks.word_utterances, truth.is_inserted, len(networks.keys))
        notes = {
            "key": np.array(networks.keys, object),
            "speaker": np.array([speakers.get(key, key) for key in networks.keys], object),
            "said": np.fromiter(said, object, len(said)),
            "heard": np.fromiter(heard, object, len(heard)),
            "deleted": truth.deleted_words,
            "inserted": inserted,
        }
        return Examples(table, targets, networks.word_offsets, notes)

    chosen: list[float] = []

    def choose_lmwt(blocks: Iterator[LatticeBlock]) -> tuple[float, list[LatticeBlock]]:
        """Once for all the inputs, which may be the archives of one decode."""
        lmwt, taken = (chosen[0], []) if chosen else _best_lmwt(blocks, marker)
        chosen.append(lmwt)
        return lmwt, taken

    batches = corpus.sweep(examples_of, choose_lmwt=choose_lmwt)
    examples = join([batch for _, batch in batches])
    keys = examples.utterances["key"]
    if undecoded := check_coverage(keys.tolist(), data):
        count = counted(len(undecoded), "reference")
        logger.warning(f"{data.path / 'text'}: left out {count} with no lattice: {some(undecoded)}")
    # Sorted, so that the model does not depend on how the decode was split into jobs.
    by_id = np.argsort(keys)
    return examples.take(by_id[[key in data.references for key in keys[by_id]]])


def _check_sanity(examples: Examples, data: DataDir) -> None:
    targets, notes = examples.targets[ERROR], examples.utterances
    if (targets > 0).sum() > _MOST_WRONG * (targets >= 0).sum():
        at = int(np.diff(examples.offsets).clip(0, 8).argmax())
        cause = (
            f"{(targets[targets >= 0] > 0).mean():.0%} of the decoded words would be wrong; for "
            f"{notes['key'][at]} it has '{' '.join(notes['said'][at][:12])}', and the decode "
            f"'{' '.join(notes['heard'][at][:12])}'"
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


def _best_lmwt(blocks: Iterator[LatticeBlock], marker: Marker) -> tuple[float, list[LatticeBlock]]:
    errors, words, taken = np.zeros(len(LM_WEIGHTS)), 0, []
    for block in blocks:
        taken.append(block)
        if found := sum(len(marker.data.references.get(key, ())) for key in block.keys):
            sweep = [replace(block.settings, lmwt=lmwt) for lmwt in LM_WEIGHTS]
            errors += [marker.mark(batch)[0].errors for batch in block.networks(sweep, False)[0]]
        if (words := words + found) >= TUNING_WORDS:
            break
    # Small sets tie over a range of weights, whose middle is the safest.
    best = np.flatnonzero(errors == errors.min())
    return float(LM_WEIGHTS[best[len(best) // 2]]), taken
