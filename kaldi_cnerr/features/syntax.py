"""The syntactic features of Béchet and Favre: tag sequences, and the link to the governor."""

import threading
from functools import cached_property
from typing import Any

from kaldi_cnerr.core.columns import Ints, ints, shifted
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.extras import import_extra
from kaldi_cnerr.core.hashing import joined, symbol, symbols
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.text import legible
from kaldi_cnerr.features.family import Family, Option, OptionValues, Saved, anchored
from kaldi_cnerr.features.table import Table


class SyntaxFeatures(Family):
    name = "syntax"
    templates = ()
    options = (Option("syntax", "NAME", "a spaCy pipeline, or its folder", to_apply=True),)

    def __init__(self, saved: Saved, options: OptionValues) -> None:
        super().__init__(saved, options)
        self._name = anchored(options.get("syntax", saved["name"]))
        self._lock = threading.Lock()

    @classmethod
    def prepare(cls, options: OptionValues) -> Saved:
        return {"name": anchored(options["syntax"])}

    def extract(self, networks: ConfusionNetworks) -> Table:
        tags, links, governor = self._parse(networks.sentences())
        tag, link = symbols(tags), symbols(links)
        word = networks.vocabulary.hashed(networks.words, symbol)
        before, after = (shifted(tag, networks.word_offsets, step) for step in (-1, 1))
        return {
            "tag": tag,
            "tags_before": joined(before, tag),
            "tags_after": joined(tag, after),
            "tags_around": joined(before, tag, after),
            "link": link,
            "link_tags": joined(link, tag, tag[governor]),
            "link_governor": joined(link, word[governor]),
        }

    def _parse(self, sentences: list[list[str]]) -> tuple[list[str], list[str], Ints]:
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
        remedy = "Give `syntax` an installed spaCy pipeline with a parser, or its folder"
        try:
            pipeline = import_extra("spacy", "syntax").load(
                self._name, exclude=["ner", "lemmatizer"]
            )
        except (OSError, ValueError):
            raise InputError(self._name, "cannot be loaded by spaCy", remedy) from None
        if "parser" not in pipeline.pipe_names:
            raise InputError(self._name, "has no dependency parser", remedy)
        return pipeline
