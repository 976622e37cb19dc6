"""Train a model on corpora with references."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kaldi_cnerr.errors import InputError, counted
from kaldi_cnerr.features.table import Aids
from kaldi_cnerr.model.encoding import fit_encoder
from kaldi_cnerr.model.examples import join
from kaldi_cnerr.model.model import ERROR, Model
from kaldi_cnerr.model.presets import PRESETS
from kaldi_cnerr.model.training import fit_crf
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.pipeline.labelling import collect_examples
from kaldi_cnerr.readers.word_feats import read_word_feats
from kaldi_cnerr.scoring.metrics import nce

logger = logging.getLogger(__name__)

FEWEST_OF_A_LABEL = 5


def train_model(
    corpora: Sequence[Corpus],
    preset: str = "default",
    word_feats: str | Path | None = None,
    min_count: int | None = None,
) -> Model:
    if preset not in PRESETS:
        raise InputError("--preset", f"{preset!r} is unknown", f"Give one of {', '.join(PRESETS)}")
    terms = [replace(term, min_count=min_count or term.min_count) for term in PRESETS[preset].terms]
    table, excluded = read_word_feats(word_feats) if word_feats else (None, frozenset())
    aids = Aids(table)
    names = [term.feature for term in terms]
    examples = join([collect_examples(corpus, names, aids, excluded) for corpus in corpora])
    words, wrong = (
        int(examples.is_target.sum()),
        int(examples.targets[ERROR][examples.is_target].sum()),
    )
    if min(wrong, words - wrong) < FEWEST_OF_A_LABEL:
        cause = (
            f"{wrong:,} of its {counted(words, 'word')} are wrong, and training needs "
            f"{FEWEST_OF_A_LABEL} wrong and {FEWEST_OF_A_LABEL} right"
        )
        remedy = "Train on more speech, or apply the built-in model"
        raise InputError(corpora[0].inputs[0].name, cause, remedy)

    encoder = fit_encoder(terms, examples.table)
    fit = fit_crf(encoder, examples, ERROR)
    held_out = nce(1 - fit.held_out_probability, fit.held_out.targets[ERROR])
    logger.info(
        f"trained on {counted(words, 'word')}, {wrong:,} wrong; "
        f"c2 {fit.c2:g}; held-out NCE {held_out:.3f}"
    )
    used = {settings for corpus in corpora for settings in corpus.settings_used}
    facts: dict[str, object] = {"words": words, "wrong": wrong, "c2": fit.c2}
    return Model(
        preset, encoder, {ERROR: fit.crf}, used.pop() if len(used) == 1 else None, facts, aids
    )
