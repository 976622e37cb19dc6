"""Train a model on corpora with references, and say what it learnt."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kaldi_cnerr.core.decode_options import common
from kaldi_cnerr.core.errors import InputError, counted
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.encoding import CONTEXT, Encoder, fit_encoder
from kaldi_cnerr.model.examples import CONTEXT_ONLY, Examples
from kaldi_cnerr.model.model import DELETION, ERROR, OOV, Model
from kaldi_cnerr.model.presets import Preset, find_presets
from kaldi_cnerr.model.regularisation import Fit, HeadOptions, fit_crf
from kaldi_cnerr.model.start import Start
from kaldi_cnerr.scoring.metrics import Tally
from kaldi_cnerr.tasks.train_correction import CORRECTED, LearntChoices, learn_choices
from kaldi_cnerr.tasks.train_options import TrainOptions
from kaldi_cnerr.tasks.training_data import IS_FILLER, ExampleMaker, pool
from kaldi_cnerr.writers.table import figure

logger = logging.getLogger(__name__)

FEWEST_OF_A_LABEL = 5
_EXPLAINED_WORDS = 5_000
_FEATURES_NAMED = 8
_ENOUGH_ERRORS = 100


def train_model(corpora: Sequence[Corpus], preset_name: str, options: TrainOptions) -> Model:
    presets = options.presets([preset_name])
    if len(presets) > 1:
        raise InputError("`preset`", "matches several presets", "Give one, or use crossval")
    ((name, preset),) = presets.items()
    extractor = options.extractor(presets)

    parts = [ExampleMaker(corpus, extractor, options).read() for corpus in corpora]
    source = corpora[0].name
    data = pool(parts, source)
    model = fit_model(data.examples, name, preset, options.label_pairs, source)
    _check_learnt(model.training, source)
    explain(model.training)
    if data.choices is not None:
        task = error_task(preset, options.label_pairs, model.training["c2"])
        words = targets_for(preset, data.examples)
        learnt = learn_choices(words, data.choices, model.encoder, model.heads[ERROR], task, source)
        model = _correcting(model, learnt, source)

    saved = {}
    for family in extractor.families:
        if own := family.saved | data.figures[family.name]:
            saved[family.name] = own
    return replace(model, settings=common(data.options), saved=saved, origins=data.origins)


def _correcting(model: Model, learnt: LearntChoices, source: str) -> Model:
    before, after = (figure(learnt.facts[key], 2) for key in ("wer_before", "wer_after"))
    outcome, corrected = "too small a gain to trust, so the model will change no word", None
    if learnt.corrected is not None:
        corrected = fit_corrected_model(learnt.corrected, source)
        outcome = f"the corrected words' NCE is {figure(corrected.training['nce'][ERROR], 3)}"
    logger.info(f"correction: held-out WER {before}% before, {after}% after; {outcome}")
    training = model.training | {"correction": learnt.facts}
    return replace(model, training=training, chooser=learnt.chooser, corrected=corrected)


def fit_corrected_model(examples: Examples, source: str) -> Model:
    """If correction left too few errors to learn from, it gives every word their rate."""
    if is_teachable(examples, ERROR):
        return fit_model(examples, "corrected", CORRECTED, False, source)
    targets = examples.targets[ERROR]
    counts = np.bincount(targets[targets >= 0], minlength=2) + 0.5
    constant = Crf(np.zeros((1, len(CONTEXT), 2)), np.log(counts), np.zeros((2, 2)))
    facts = _counts(examples) | {"nce": {ERROR: 0.0}}
    return Model("corrected", Encoder([], []), {ERROR: constant}, {}, facts, {}, [])


def _check_learnt(facts: dict[str, Any], source: str) -> None:
    """With sound references even the posterior alone beats a constant, given enough words."""
    nce = facts["nce"][ERROR]
    if nce < 0 and facts.get("posterior_nce", 0) < 0.02 and facts["wrong"] >= _ENOUGH_ERRORS:
        cause = f"on held-out speakers the model does worse than a constant (NCE {nce:.3f})"
        raise InputError(source, cause, "Check that each reference is that of its utterance")


def fit_model(
    examples: Examples, name: str, preset: Preset, label_pairs: bool, source: str
) -> Model:
    """Every head that the data can teach."""
    examples = targets_for(preset, examples)
    own, start = _prepare(examples, preset, source)
    fit = _fit_head(own, start, examples, error_task(preset, label_pairs))
    fits = {ERROR: fit}
    # Errors are few, and those that hide a word fewer, so that head is held back more.
    for head, c2 in (DELETION, fit.c2), (OOV, 2 * fit.c2):
        if is_teachable(examples, head) or (start and head in start.model.heads):
            fits[head] = _fit_head(own, start, examples, HeadOptions(head, is_chain=False, c2=c2))
    heads = {head: each.crf for head, each in fits.items()}
    encoder = start.encoder if start else own
    facts = _facts(examples, encoder, fits)
    for head, each in fits.items():
        if head != ERROR and not each.built_in_share and each.tally.nce() < 0:
            heads[head] = each.crf.constant(examples.targets[head])
            facts.setdefault("constant_heads", []).append(head)
    if start:
        facts["start"] = {
            "share": round(fit.built_in_share, 4),
            "insertion_share": start.model.insertion_share,
            "words_per_gap": start.model.words_per_gap,
        }
    return Model(name, encoder, heads, {}, facts, {}, [])


def targets_for(preset: Preset, examples: Examples) -> Examples:
    is_skipped = examples.table[IS_FILLER] & preset.skips_fillers
    targets = {head: np.where(is_skipped, CONTEXT_ONLY, t) for head, t in examples.targets.items()}
    return replace(examples, targets=targets)


def is_teachable(examples: Examples, head: str) -> bool:
    return examples.rarer_count(head) >= FEWEST_OF_A_LABEL


def fit_error_head(
    examples: Examples, preset: Preset, label_pairs: bool, source: str
) -> tuple[Encoder, Fit]:
    own, start = _prepare(examples, preset, source)
    task = replace(error_task(preset, label_pairs), is_measured=False)
    fit = _fit_head(own, start, examples, task)
    return start.encoder if start else own, fit


def _prepare(examples: Examples, preset: Preset, source: str) -> tuple[Encoder, Start | None]:
    """The sample's own encoder, and what training starts from if not from zero."""
    targets = examples.targets[ERROR]
    encoder = fit_encoder(preset.templates, examples.table, targets > 0) if len(examples) else None
    if encoder and preset.starts_from_built_in and (start := Start.find(examples, encoder)):
        return encoder, start
    if not is_teachable(examples, ERROR):
        cause = (
            f"{(targets > 0).sum():,} of its {counted(int((targets >= 0).sum()), 'word')} are "
            f"wrong, and training needs {FEWEST_OF_A_LABEL} wrong and {FEWEST_OF_A_LABEL} right"
        )
        raise InputError(source, cause, "Train on more speech")
    if not (encoder and encoder.terms):
        raise InputError(source, "gives none of the preset's features", "Use another `preset`")
    return encoder, None


def _fit_head(own: Encoder, start: Start | None, examples: Examples, task: HeadOptions) -> Fit:
    if not start:
        return fit_crf(own, examples, task)
    if not is_teachable(examples, task.head):
        return start.alone(examples, task.head)
    fit = fit_crf(own, examples, task)
    if task.head not in start.model.heads:
        return start.widened(fit)
    return start.blended(examples, task.head, fit)


def error_task(preset: Preset, label_pairs: bool, c2: float | None = None) -> HeadOptions:
    return HeadOptions(ERROR, preset.is_chain, label_pairs and preset.is_chain, c2)


def _counts(examples: Examples) -> dict[str, Any]:
    targets, notes = examples.targets, examples.utterances
    return {
        "words": int((targets[ERROR] >= 0).sum()),
        "wrong": int((targets[ERROR] > 0).sum()),
        "inserted": int(notes["inserted"].sum()),
        "deleted": int(notes["deleted"].sum()),
        "gaps": int((targets[DELETION] > 0).sum()),
    }


def _facts(examples: Examples, encoder: Encoder, fits: dict[str, Fit]) -> dict[str, Any]:
    targets, notes = examples.targets, examples.utterances
    sample = examples.take(np.flatnonzero(examples.offsets[:-1] < _EXPLAINED_WORDS))
    design = encoder.encode(sample.table, len(sample))
    influences = fits[ERROR].crf.influences(encoder, design, sample.offsets)
    facts = _counts(examples) | {
        "c2": fits[ERROR].c2,
        "nce": {head: round(fit.tally.nce(), 4) for head, fit in fits.items()},
        "ap": {head: round(fit.tally.average_precision(), 4) for head, fit in fits.items()},
        "influence": {feature: round(amount, 3) for feature, amount in influences.items()},
    }
    if (is_wordless := np.diff(examples.offsets) == 0).any():
        facts["wordless"] = int(is_wordless.sum())
        facts["wordless_right"] = int((notes["deleted"][is_wordless] == 0).sum())
    posterior_only = find_presets("posterior")["posterior"].templates
    plain = fit_encoder(posterior_only, examples.table, targets[ERROR] > 0)
    if plain.terms and is_teachable(examples, ERROR):
        calibrated = fit_crf(plain, examples, HeadOptions(ERROR, is_chain=False, c2=1))
        facts["posterior_nce"] = round(calibrated.tally.nce(), 4)
    gaps, null_mass = fits.get(DELETION), examples.table.get("slot.stray_after")
    if gaps and null_mass is not None:
        by_null_mass = Tally.of(-null_mass[gaps.held_out], gaps.truth)
        facts["null_mass_ap"] = round(by_null_mass.average_precision(), 4)
    return facts


def explain(facts: dict[str, Any]) -> None:
    def shown(value: float | None) -> str:
        return figure(np.nan if value is None else value, 3)

    logger.info(
        f"trained on {counted(facts['words'], 'word')}, {facts['wrong']:,} wrong, with c2 "
        f"{facts['c2']:g}; held-out NCE {shown(facts['nce'][ERROR])} "
        f"(calibrated posterior: {shown(facts.get('posterior_nce'))})"
    )
    if start := facts.get("start"):
        logger.info(f"with so few errors, the built-in model makes up {start['share']:.0%} of it")
    strongest = list(facts["influence"].items())[:_FEATURES_NAMED]
    named = ", ".join(f"{feature} {amount:.2f}" for feature, amount in strongest)
    logger.info(f"the features that move the log odds most: {named}")
    if DELETION in facts["ap"]:
        logger.info(
            f"deletions: held-out AP {shown(facts['ap'][DELETION])} "
            f"(null slots' mass: {shown(facts.get('null_mass_ap'))})"
        )
    if OOV in facts["nce"]:
        logger.info(f"unknown words among errors: held-out NCE {shown(facts['nce'][OOV])}")
    if useless := facts.get("constant_heads"):
        logger.info(
            f"no better than the average rate, which is given instead: {', '.join(useless)}"
        )
    if untaught := [head for head in (DELETION, OOV) if head not in facts["nce"]]:
        logger.info(f"too few examples to learn: {', '.join(untaught)}")
