"""Score utterances as they come, with everything loaded once."""

import json
import re
from typing import Any

from kaldi_cnerr.api.arguments import note_inputs
from kaldi_cnerr.api.transcripts import Transcripts
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.protection import protecting
from kaldi_cnerr.core.text import encode
from kaldi_cnerr.corpus.acoustic_model import AcousticModel
from kaldi_cnerr.corpus.corpus import Corpus, Name, as_lang
from kaldi_cnerr.corpus.inputs import Input
from kaldi_cnerr.corpus.reading import Reading, resolve
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.model.model import Model
from kaldi_cnerr.model.predictor import Predictor
from kaldi_cnerr.readers.kaldi_lattice import FST_MAGIC
from kaldi_cnerr.tasks.apply import score_corpus

_NAME = "input"
"""What messages call the argument, and the id of an utterance that has no other."""
_COMPACT_ARC = re.compile(rb"\s*\d+[ \t]+\d+[ \t]+\d+[ \t]+[^\s,]+,[^\s,]+,")


class Scorer:
    """Gives words their confidences, for a service: load it once, and call it from any thread.

    A call gives what `apply` gives for a file with the same content, and makes the same checks.

    Args:
        model: A trained model, or its path. Without one, the built-in model is used.
        lang: The lang or graph directory, or a Vosk model's folder. Kaldi lattices need it.
        mdl: The `final.mdl` that made the lattices, for exact word times.
        frame_shift: Seconds per lattice frame, if nothing beside `mdl` says so.
        lmwt: The LM weight. A model knows its own; otherwise it is 10.
        wip: The word insertion penalty.
        beam: The beam to which lattices are pruned.
        decode_mbr: False for the best path's words, in place of the consensus.
        posterior: True for the plain posterior, in place of a model's confidence.
        any_recogniser: True to use a model on a recogniser that it was not trained on.
        correct: True to choose each slot's word by the model, which was trained with it too.
        **options: Those of the model's feature families, as for `apply`.

    Raises:
        InputError: If a file cannot be read, or the files and options do not belong together.

    Example:
        >>> scorer = Scorer()
        >>> result = {"result": [{"word": "hello", "start": 0.2, "end": 0.6, "conf": 0.97}]}
        >>> [word.text for word in scorer(result, id="call-1")["call-1"].words]
        ['hello']
    """

    def __init__(
        self,
        model: Model | Name | None = None,
        lang: Lang | Name | None = None,
        mdl: Name | None = None,
        frame_shift: float | None = None,
        *,
        lmwt: float | None = None,
        wip: float | None = None,
        beam: float | None = None,
        decode_mbr: bool | None = None,
        posterior: bool = False,
        any_recogniser: bool = False,
        correct: bool = False,
        **options: Any,
    ) -> None:
        self._reading = Reading(lmwt, wip, beam, decode_mbr, frame_shift, mdl)
        with protecting(model.inputs if isinstance(model, Model) else ()) as read:
            path = model.path if isinstance(model, Model) else model
            note_inputs({"model": path, "lang": lang, "mdl": mdl, **options})
            self._predictor = Predictor(model, posterior, any_recogniser, options, correct)
            self._lang = as_lang(lang)
            self._acoustic_model = AcousticModel(self._lang, self._reading)
        self._inputs = frozenset(read)
        # Options that contradict the model's are refused now, and not by the first call.
        resolve(_in_memory(b"", None), self._reading, self._predictor.bound, None)

    def __call__(
        self, content: bytes | str | dict[str, Any] | list[Any], id: str | None = None
    ) -> Transcripts:
        """Score one utterance, or several.

        Args:
            content: The bytes (gzipped or not) or text of any input format, or a parsed JSON
                result or list of results. It is never taken for a path or a command.
            id: The id of its one utterance. One that has no id of its own is called `input`.

        Returns:
            The transcripts, by id and by position.

        Raises:
            InputError: If the content is damaged, or does not fit what was loaded.
        """
        if id is not None and not (isinstance(id, str) and id.split() == [id]):
            raise InputError("`id`", f"is {id!r}", "Give a string with no spaces")
        source = _in_memory(_as_bytes(content), id)
        corpus = Corpus([source], self._lang, None, self._reading, self._acoustic_model)
        batches = list(score_corpus(corpus, self._predictor, rates_rivals=True))
        shift = self._reading.frame_shift
        return Transcripts(batches, None, self._inputs, self._lang, self._predictor, shift)

    def __repr__(self) -> str:
        return f"<Scorer with {self._predictor.name}>"


def _in_memory(content: bytes, key: str | None) -> Input:
    is_bare_lattice = content.startswith(FST_MAGIC) or _COMPACT_ARC.match(content)
    if is_bare_lattice:  # An archive has an id before each.
        content = encode(_NAME) + (b" " if content.startswith(FST_MAGIC) else b"\n") + content
    return Input(_NAME, [_NAME], None, None, content, key)


def _as_bytes(content: object) -> bytes:
    if isinstance(content, bytes | bytearray | memoryview):
        return bytes(content)
    if isinstance(content, str):
        return encode(content)
    remedy = "Give bytes, text or a parsed JSON result; `apply` takes paths"
    if not isinstance(content, dict | list | tuple):
        raise InputError("`content`", f"is of type {type(content).__name__}", remedy)
    try:
        return json.dumps(content, default=float).encode()
    except (TypeError, ValueError) as fault:
        raise InputError("`content`", f"is not JSON ({fault})", remedy) from None
