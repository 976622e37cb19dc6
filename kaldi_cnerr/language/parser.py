"""A spaCy pipeline as a tagger and dependency parser, on the recogniser's own words."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kaldi_cnerr.columns import Ints, ints
from kaldi_cnerr.errors import InputError
from kaldi_cnerr.extras import import_extra
from kaldi_cnerr.text import legible


@dataclass
class Parser:
    name: str

    def __post_init__(self) -> None:
        self._lock = threading.Lock()

    def parse(self, sentences: list[list[str]]) -> tuple[list[str], list[str], Ints]:
        """Each word's tag, its dependency label, and its governor's index among all the words."""
        tags: list[str] = []
        links: list[str] = []
        governors: list[int] = []
        with self._lock:
            pipeline, make = self._pipeline, import_extra("spacy.tokens", "syntax").Doc
            lowered = ([legible(word).lower() for word in words] for words in sentences)
            for document in pipeline.pipe(make(pipeline.vocab, words=words) for words in lowered):
                governors += [len(tags) + token.head.i for token in document]
                tags += [token.tag_ or token.pos_ for token in document]
                links += [token.dep_ for token in document]
        return tags, links, ints(governors)

    @cached_property
    def _pipeline(self) -> Any:
        remedy = "Give --syntax an installed spaCy pipeline with a parser, or its folder"
        try:
            pipeline = import_extra("spacy", "syntax").load(
                self.name, exclude=["ner", "lemmatizer"]
            )
        except (OSError, ValueError):
            raise InputError(self.name, "cannot be loaded by spaCy", remedy) from None
        if "parser" not in pipeline.pipe_names:
            raise InputError(self.name, "has no dependency parser", remedy)
        return pipeline
