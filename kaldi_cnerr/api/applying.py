"""Give words their confidences."""

from pathlib import Path
from typing import Any

from kaldi_cnerr.api.arguments import Inputs, family_options, note_inputs, open_corpus
from kaldi_cnerr.api.transcripts import Transcripts
from kaldi_cnerr.core.protection import protecting
from kaldi_cnerr.corpus.corpus import Name
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.model.model import Model
from kaldi_cnerr.model.predictor import Predictor, correcting_a_transcript
from kaldi_cnerr.readers.references import Ref
from kaldi_cnerr.tasks.apply import score_corpus
from kaldi_cnerr.tasks.checks import wrong_argument


def apply(
    inputs: Inputs,
    *,
    lang: Name | None = None,
    data: Name | None = None,
    transcript: Ref | None = None,
    model: Model | Name | None = None,
    posterior: bool = False,
    reading: Reading | None = None,
    any_recogniser: bool = False,
    correct: bool = False,
    **options: Any,
) -> Transcripts:
    """Give each word a confidence. All the input is held in memory.

    Args:
        inputs: A decode directory, file or rspecifier; a list of them; or `Transcripts`, whose
            confusion networks are scored again.
        lang: The lang or graph directory, for input whose words are numbers.
        data: The data directory that was decoded, for its segments, speakers and audio.
        transcript: Words to judge in place of the decode's: a `text`, or a dict from id to words.
        model: A `Model` or its path. With None, the built-in model is used.
        posterior: Whether to use the plain posterior in place of a model.
        reading: How to read lattices.
        any_recogniser: Whether to use the model even on input unlike its training data.
        correct: Whether to choose each slot's word by the model, which was trained with it too.
        **options: Those of feature families, such as `second_opinion`.

    Returns:
        The `Transcripts`.

    Raises:
        InputError: If an argument or a file is wrong, or the model does not suit the input.

    Example:
        >>> apply("exp/decode_test", lang="lang", model=model)
        Transcripts(80 utterances, ... words)
    """
    if not isinstance(model, Model | str | Path | None):
        raise wrong_argument("model", model, "a Model or its path")
    if correct and transcript is not None:
        raise correcting_a_transcript()
    given = family_options(options, to_train=False)
    with protecting(model.inputs if isinstance(model, Model) else ()) as read:
        note_inputs({"model": model.path if isinstance(model, Model) else model, **given})
        corpus = open_corpus(inputs, lang, data, reading, transcript)
        predictor = Predictor(model, posterior, any_recogniser, given, correct)
        if posterior:
            # With all their evidence, which a model will need if they become its input.
            batches = [predictor.predict(each, {}, False) for each in corpus.networks()]
        else:
            batches = list(score_corpus(corpus, predictor, rates_rivals=True))
    shift = corpus.reading.frame_shift
    return Transcripts(batches, corpus.data, frozenset(read), corpus.lang, predictor, shift)
