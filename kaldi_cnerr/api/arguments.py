"""Turn the arguments that several functions share into what the tasks take."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias

from kaldi_cnerr.api.held import HeldCorpus
from kaldi_cnerr.api.transcripts import Transcripts
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.protection import note_input
from kaldi_cnerr.corpus.corpus import Corpus, Name, as_data_dir, as_lang
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.features.family import OptionValues
from kaldi_cnerr.features.registry import given_options
from kaldi_cnerr.readers.references import Ref
from kaldi_cnerr.tasks.checks import check_paths, wrong_argument
from kaldi_cnerr.tasks.named_inputs import named_inputs

Inputs: TypeAlias = Name | Sequence[Name] | Transcripts


def open_corpus(
    inputs: Inputs | None,
    lang: Name | None,
    data: Name | None,
    reading: Reading | None,
    transcript: Ref | None = None,
) -> Corpus:
    """Call it inside `protecting`, which learns of the files that the arguments name."""
    if not isinstance(transcript, str | Path | Mapping | None):
        raise wrong_argument("transcript", transcript, "a path, or a dict from id to words")
    note_inputs({"transcript": transcript})
    return _decode(inputs, lang, data, reading).judging(transcript)


def _decode(
    inputs: Inputs | None, lang: Name | None, data: Name | None, reading: Reading | None
) -> Corpus:
    check_paths(lang=lang, data=data)
    if not isinstance(reading, Reading | None):
        raise wrong_argument("reading", reading, "a Reading, such as Reading(lmwt=10)")
    reading = reading or Reading()
    note_inputs({"lang": lang, "data": data, **vars(reading)})
    if isinstance(inputs, Transcripts):
        if not inputs.batches:
            raise InputError("`inputs`", "holds no utterances", "Give at least one")
        for path in inputs.inputs:
            note_input(path)
        own_lang, own_data = as_lang(lang or inputs.lang), as_data_dir(data or inputs.data)
        return HeldCorpus(inputs.batches, own_lang, own_data, reading)
    names = [inputs] if isinstance(inputs, str | Path) else inputs
    if not (isinstance(names, Sequence) and names and all(isinstance(n, Name) for n in names)):
        raise wrong_argument("inputs", inputs, "a path, a list of paths, or Transcripts")
    return Corpus(names, lang, data, reading)


def note_inputs(arguments: Mapping[str, Any]) -> None:
    for path in named_inputs(arguments):
        note_input(path)


def family_options(options: Mapping[str, Any], to_train: bool) -> OptionValues:
    for name in options.keys() & {each.name for each in fields(Reading)}:
        raise InputError(f"`{name}`", "is part of `reading`", f"Give reading=Reading({name}=...)")
    return given_options(options, to_train)
