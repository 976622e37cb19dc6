"""Learn from references. The tasks are imported late, so that a service does not load CRFsuite."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, TypeAlias

from kaldi_cnerr.api.arguments import Inputs, family_options, note_inputs, open_corpus
from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.protection import protecting
from kaldi_cnerr.corpus.corpus import Corpus, Name
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.model.model import Model
from kaldi_cnerr.readers.references import Ref
from kaldi_cnerr.scoring.characters import UNITS
from kaldi_cnerr.scoring.summary import CrossValidation
from kaldi_cnerr.tasks.checks import (
    check_choice,
    check_counts,
    check_paths,
    check_threshold,
    wrong_argument,
)
from kaldi_cnerr.tasks.feature_table import feature_table
from kaldi_cnerr.tasks.score import check_ref
from kaldi_cnerr.tasks.train_options import TrainOptions

Pooled: TypeAlias = Sequence[tuple[Inputs, Name | None, Name | None]]


def train(
    inputs: Inputs | None = None,
    *,
    lang: Name | None = None,
    data: Name | None = None,
    ref: Ref | None = None,
    transcript: Ref | None = None,
    preset: str = "default",
    reading: Reading | None = None,
    corpus: Pooled = (),
    **options: Any,
) -> Model:
    """Train a model on speech that the recogniser was not trained on.

    Args:
        inputs: As for `apply`.
        lang: The lang or graph directory, for input whose words are numbers.
        data: The data directory that was decoded, for its references and speakers.
        ref: References in place of the data's `text`: a dict from id to words, a `text` or an STM.
        transcript: Doubtful words, to learn to judge such in place of the decode's: a `text` or a
            dict. If they are the references' own, errors are planted in them.
        preset: Which features to use.
        reading: How to read lattices.
        corpus: More corpora to pool, each as `(inputs, lang, data)`.
        **options: The command's other options: `correct`, `min_count`, `labelling`, `unit`,
            `label_pairs`, `ref_filter`, `hyp_filter`, and those of feature families, such as `lm`.

    Returns:
        The `Model`.

    Raises:
        InputError: If an argument or a file is wrong, or the words give nothing to learn from.

    Example:
        >>> train("exp/decode_train", lang="lang", data="data/train", preset="portable")
        Model(preset='portable', words=..., nce=...)
    """
    from kaldi_cnerr.tasks.train import train_model

    _check_presets([preset])
    with protecting() as read:
        how = _train_options(ref, options)
        model = train_model(_corpora(inputs, lang, data, reading, corpus, transcript), preset, how)
    return replace(model, inputs=frozenset(read))


def crossval(
    inputs: Inputs | None = None,
    *,
    lang: Name | None = None,
    data: Name | None = None,
    ref: Ref | None = None,
    transcript: Ref | None = None,
    preset: str | Sequence[str] = ("posterior", "default"),
    folds: int = 10,
    threshold: float = 0.5,
    accept_error: float | None = None,
    reading: Reading | None = None,
    corpus: Pooled = (),
    **options: Any,
) -> CrossValidation:
    """Cross-validate presets side by side, in folds that never split a speaker.

    Args:
        preset: A name or a pattern with `*`, or a list of them.
        folds: How many. There are fewer if there are fewer speakers.
        threshold: Words below it count as flagged.
        accept_error: As for `score`. Each preset gets its own threshold.
        inputs, lang, data, ref, transcript, reading, corpus, **options: As for `train`.

    Returns:
        A `CrossValidation`, which gives a `Score` for each preset's name.

    Raises:
        InputError: As `train` does, or if there is only one speaker.

    Example:
        >>> crossval(transcripts, preset="posterior", folds=2)["posterior"]
        Score(wer=..., nce=...)
    """
    from kaldi_cnerr.tasks.crossval import cross_validate

    patterns: list[Any] = list(preset) if isinstance(preset, list | tuple) and preset else [preset]
    _check_presets(patterns)
    check_counts(2, folds=folds)
    check_threshold(threshold)
    how = _train_options(ref, options)
    corpora = _corpora(inputs, lang, data, reading, corpus, transcript)
    return cross_validate(corpora, patterns, how, folds, threshold, accept_error)


def extract_features(
    inputs: Inputs,
    *,
    lang: Name | None = None,
    data: Name | None = None,
    ref: Ref | None = None,
    transcript: Ref | None = None,
    preset: str = "default",
    reading: Reading | None = None,
    **options: Any,
) -> dict[str, Column]:
    """The features of each word and, if there are references, its labels.

    Args:
        preset: The features are those of the families that it uses.
        inputs, lang, data, ref, transcript, reading, **options: As for `train`.

    Returns:
        NumPy columns by name, as `pandas.DataFrame` takes them: `utterance`, `position`, `word`,
        and each `family.feature` that has one value for a word. A category is a uint64 code. The
        labels `is_wrong`, `is_inserted` and `precedes_deletion` are 1, 0, or NaN if there is none.

    Raises:
        InputError: If an argument or a file is wrong.

    Example:
        >>> {"word", "slot.posterior", "is_wrong"} <= extract_features(transcripts).keys()
        True
    """
    _check_presets([preset])
    how = _train_options(ref, options)
    return feature_table(open_corpus(inputs, lang, data, reading, transcript), preset, how)


def _check_presets(names: list[Any]) -> None:
    for name in names:
        if not isinstance(name, str):
            raise wrong_argument("preset", name, "a preset's name")


def _train_options(ref: Ref | None, options: dict[str, Any]) -> TrainOptions:
    names = {each.name for each in fields(TrainOptions)} - {"families"}
    own = {name: value for name, value in options.items() if name in names}
    families = family_options({n: v for n, v in options.items() if n not in names}, to_train=True)
    how = TrainOptions(families, ref=ref, **own)
    check_ref(ref)
    check_counts(0, min_count=how.min_count)
    check_choice("labelling", how.labelling, ("sclite", "allauzen"))
    check_choice("unit", how.unit, UNITS)
    check_paths(ref_filter=how.ref_filter, hyp_filter=how.hyp_filter)
    note_inputs({"ref": ref, **options})
    return how


def _corpora(
    inputs: Inputs | None,
    lang: Name | None,
    data: Name | None,
    reading: Reading | None,
    pooled: Pooled,
    transcript: Ref | None,
) -> list[Corpus]:
    if not isinstance(pooled, list | tuple) or not all(
        isinstance(each, list | tuple) and len(each) == 3 for each in pooled
    ):
        raise wrong_argument("corpus", pooled, "a list of (inputs, lang, data)")
    own = (
        [open_corpus(inputs, lang, data, reading, transcript)]
        if inputs is not None or not pooled
        else []
    )
    return own + [open_corpus(each[0], each[1], each[2], reading, transcript) for each in pooled]
