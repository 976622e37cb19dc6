"""Mark a corpus's transcripts against its references."""

from functools import cache
from itertools import chain
from pathlib import Path

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.features.allauzen import is_hesitation
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.readers.filters import WordFilter, filter_references
from kaldi_cnerr.scoring.sentences import case_pair, comparable, meaningful_case
from kaldi_cnerr.scoring.targets import Labelling, Truth, compound_parts, find_truth
from kaldi_cnerr.text import is_utf8


class Marker:
    def __init__(
        self,
        corpus: Corpus,
        labelling: Labelling = "sclite",
        ref_filter: str | Path | None = None,
        hyp_filter: str | Path | None = None,
    ) -> None:
        if corpus.data is None:
            raise InputError("--data", "is needed for the references", "Give a data directory")
        self.data, self._labelling, self._filter = corpus.data, labelling, WordFilter(hyp_filter)
        self._references = filter_references(ref_filter, self.data.references)
        spellings = corpus.lang.vocabulary.spellings if corpus.lang else []
        self.has_vocabulary = bool(spellings)
        self._case_matters = case_pair(spellings) is not None
        self._known = {part for word in spellings for part in self._parts(word, self._case_matters)}
        if corpus.lang:
            self._check_encoding("".join(spellings), corpus.lang.path)

    def mark(self, networks: Networks) -> tuple[Truth, list[list[str]], list[list[str]]]:
        """The truth, and the sentences said and heard as they were compared.

        An utterance with no reference is marked against itself, and so counts no error.
        """
        sentences, vocabulary = networks.sentences(), networks.vocabulary
        case_matters = self._case_matters or (
            not self.has_vocabulary
            and bool(
                meaningful_case(
                    vocabulary.spellings, chain.from_iterable(self._references.values())
                )
            )
        )
        self._filter.learn(word for sentence in sentences for word in sentence)

        @cache
        def as_said(word: str) -> list[str]:
            is_unscored = self._labelling == "allauzen" and (
                word in vocabulary.fillers or is_hesitation(word)
            )
            return [] if is_unscored else self._parts(word, case_matters)

        @cache
        def as_heard(word: str) -> list[str]:
            return [part for filtered in self._filter(word) for part in as_said(filtered)]

        said = [
            [part for word in self._references.get(key, own) for part in as_said(word)]
            for key, own in zip(networks.keys, sentences, strict=True)
        ]
        heard = [[" ".join(as_heard(word)) for word in sentence] for sentence in sentences]
        by_spelling = self._labelling == "allauzen"
        return find_truth(said, sentences, as_heard, self._known, by_spelling), said, heard

    def _parts(self, word: str, case_matters: bool) -> list[str]:
        plain = comparable(word, case_matters)
        return [plain] if self._labelling == "sclite" else compound_parts(plain)

    def _check_encoding(self, vocabulary: str, lang: Path) -> None:
        """Otherwise every word with an accent would be labelled wrong."""
        text = "".join(word for words in self._references.values() for word in words)
        if not (text.isascii() or vocabulary.isascii()) and is_utf8(text) != is_utf8(vocabulary):
            cause = f"is {'' if is_utf8(text) else 'not '}UTF-8, unlike the words of {lang}"
            raise InputError(self.data.path / "text", cause, "Convert one of them with iconv")
