"""Train a model on corpora with references."""

import logging
from collections.abc import Sequence

from kaldi_cnerr.errors import InputError, counted
from kaldi_cnerr.features.table import Aids
from kaldi_cnerr.model.encoding import fit_encoder
from kaldi_cnerr.model.examples import join
from kaldi_cnerr.model.model import ERROR, Model
from kaldi_cnerr.model.presets import PRESETS
from kaldi_cnerr.model.training import fit_crf
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.pipeline.labelling import collect_examples
from kaldi_cnerr.scoring.metrics import nce

logger = logging.getLogger(__name__)

FEWEST_OF_A_LABEL = 5


def train_model(corpora: Sequence[Corpus], preset: str = "default") -> Model:
    if preset not in PRESETS:
        raise InputError("--preset", f"{preset!r} is unknown", f"Give one of {', '.join(PRESETS)}")
    terms = PRESETS[preset].terms
    names = [term.feature for term in terms]
    examples = join([collect_examples(corpus, names, Aids()) for corpus in corpora])
    wrong = int(examples.targets[ERROR].sum())
    if min(wrong, len(examples) - wrong) < FEWEST_OF_A_LABEL:
        cause = (
            f"{wrong:,} of its {counted(len(examples), 'word')} are wrong, and training needs "
            f"{FEWEST_OF_A_LABEL} wrong and {FEWEST_OF_A_LABEL} right"
        )
        remedy = "Train on more speech, or apply the built-in model"
        raise InputError(corpora[0].inputs[0].name, cause, remedy)

    encoder = fit_encoder(terms, examples.table)
    fit = fit_crf(encoder, examples, ERROR)
    held_out = nce(1 - fit.held_out_probability, fit.held_out.targets[ERROR])
    logger.info(
        f"trained on {counted(len(examples), 'word')}, {wrong:,} wrong; "
        f"c2 {fit.c2:g}; held-out NCE {held_out:.3f}"
    )
    used = {settings for corpus in corpora for settings in corpus.settings_used}
    facts: dict[str, object] = {"words": len(examples), "wrong": wrong, "c2": fit.c2}
    return Model(preset, encoder, {ERROR: fit.crf}, used.pop() if len(used) == 1 else None, facts)
