"""Label a corpus's transcripts against its references."""

import re
from collections.abc import Callable
from functools import cache
from itertools import chain
from pathlib import Path

from kaldi_cnerr.core.columns import ints
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.records import record
from kaldi_cnerr.core.text import is_utf8
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.utterance_references import utterance_references
from kaldi_cnerr.kaldi.filters import WordFilter, filter_references
from kaldi_cnerr.readers.references import Ref
from kaldi_cnerr.scoring.case import case_counts, comparable, is_prose, unpunctuated
from kaldi_cnerr.scoring.characters import Unit, characters, check_utf8
from kaldi_cnerr.scoring.targets import (
    Labelling,
    WordLabels,
    compound_parts,
    is_hesitation,
    label_words,
)

_SUB_WORD = re.compile(r".+@@|(\+|##|\u2581)[^+]+|[^+]+\+")
_MOST_SUB_WORDS = 0.02


@record
class Hypotheses:
    """A batch's transcripts, filtered: all that labelling needs of its networks."""

    keys: list[str]
    sentences: list[list[str]]
    """An item has spaces between the words that it became, and may be empty."""
    sizes: list[list[int]]
    """How many of the recogniser's words made each item."""
    fillers: frozenset[str]

    @property
    def words(self) -> list[str]:
        return [word for item in chain.from_iterable(self.sentences) for word in _split(item)]


class Labeller:
    """Case is decided as `score` decides it if `hear` gets every batch before `label` does."""

    def __init__(
        self,
        corpus: Corpus,
        labelling: Labelling = "sclite",
        ref_filter: str | Path | None = None,
        hyp_filter: str | Path | None = None,
        ref: Ref | None = None,
        unit: Unit = "word",
    ) -> None:
        self.references, self._labelling = utterance_references(ref, corpus.data), labelling
        self._filter = WordFilter(hyp_filter) if hyp_filter else None
        self._filtered_refs = filter_references(ref_filter, self.references.words)
        self._ref_words = set(chain.from_iterable(self._filtered_refs.values()))
        self._unit, self._name = unit, corpus.name
        if unit == "char":
            check_utf8(self._ref_words, self.references.source)
        self._hyp_words: set[str] = set()
        self._keeps_case: bool | None = None
        self._lexicon = corpus.lang.vocabulary.spellings if corpus.lang else []
        self._listed = frozenset(self._lexicon)
        self.has_vocabulary = bool(self._lexicon)
        self._known = cache(self._parts_of_lexicon)
        if corpus.lang:
            self._check_encoding("".join(self._lexicon), corpus.lang.path)

    def hear(self, networks: ConfusionNetworks) -> Hypotheses:
        """Note a batch's words, for the decision on case."""
        hyps = self._of(networks)
        self._check_whole(words := hyps.words)
        if self._unit == "char":
            check_utf8(words, self._name)
        self._hyp_words.update(words)
        self._keeps_case = None
        return hyps

    def label(
        self, batch: ConfusionNetworks | Hypotheses
    ) -> tuple[WordLabels, list[list[str]], list[list[str]]]:
        """The labels, and the references and hypotheses as they were compared.

        An utterance with no reference is labelled against itself, and so counts no error.
        """
        hyps = batch if isinstance(batch, Hypotheses) else self._of(batch)
        keeps_case, is_allauzen = self._case_counts(hyps), self._labelling == "allauzen"
        normalised = self._normaliser(hyps)
        refs = [
            [part for word in self._filtered_refs.get(key, own) for part in normalised(word)]
            for key, own in zip(hyps.keys, hyps.sentences, strict=True)
        ]
        labels = label_words(refs, hyps.sentences, normalised, self._known(keeps_case), is_allauzen)
        # The first of the units that were joined stands for them all.
        compared = [
            [
                "" if unit else " ".join(normalised(item))
                for item, size in zip(sentence, sizes, strict=True)
                for unit in range(size)
            ]
            for sentence, sizes in zip(hyps.sentences, hyps.sizes, strict=True)
        ]
        return labels.of_units(ints(list(chain.from_iterable(hyps.sizes)))), refs, compared

    def compared(self, words: list[str], fillers: frozenset[str]) -> list[str]:
        """Each word, taken alone, as it is compared. It may become several words, or none."""
        hyps = self.filtered([], [[word] for word in words], fillers)
        normalised = self._normaliser(hyps)
        return [" ".join(chain.from_iterable(map(normalised, each))) for each in hyps.sentences]

    def _normaliser(self, hyps: Hypotheses) -> Callable[[str], list[str]]:
        keeps_case = self._case_counts(hyps)
        heard = self._hyp_words or set(hyps.words)
        is_punctuated = not all(word in self._listed for word in heard) and is_prose(heard)

        @cache
        def normalised(item: str) -> list[str]:
            words = _split(item)
            if is_punctuated:
                words = [w if w in self._listed else unpunctuated(w) for w in words]
            if self._labelling == "allauzen":
                words = [w for w in words if w not in hyps.fillers and not is_hesitation(w)]
            return [part for word in words for part in self._parts(word, keeps_case)]

        return normalised

    def _case_counts(self, batch: Hypotheses) -> bool:
        """Until `hear` gets some words, the vocabulary stands in for it, or else the batch."""
        if not self._hyp_words and not self.has_vocabulary:
            return case_counts(batch.words, self._ref_words)
        if self._keeps_case is None:
            self._keeps_case = case_counts(self._hyp_words or self._lexicon, self._ref_words)
        return self._keeps_case

    def _of(self, networks: ConfusionNetworks) -> Hypotheses:
        return self.filtered(networks.keys, networks.sentences(), networks.vocabulary.fillers)

    def filtered(
        self, keys: list[str], sentences: list[list[str]], fillers: frozenset[str]
    ) -> Hypotheses:
        sizes = [[1] * len(sentence) for sentence in sentences]
        if self._filter:
            pieces = self._filter(sentences)
            sentences = [[" ".join(piece.words) for piece in each] for each in pieces]
            sizes = [[piece.size for piece in each] for each in pieces]
        return Hypotheses(keys, sentences, sizes, fillers)

    def _check_whole(self, words: list[str]) -> None:
        """Sub-word units would all be wrong against references in whole words."""
        units = list(filter(_SUB_WORD.fullmatch, words))
        is_common = len(units) > max(2, _MOST_SUB_WORDS * len(words))
        if is_common and not any(map(_SUB_WORD.fullmatch, self._ref_words)):
            cause = f"has whole words, but the decode has sub-word units such as {units[0]}"
            raise InputError(self.references.source, cause, "Give a `hyp_filter` that joins them")

    def _parts(self, word: str, keeps_case: bool) -> list[str]:
        plain = comparable(word, keeps_case)
        parts = [plain] if self._labelling == "sclite" else compound_parts(plain)
        if self._unit == "char":
            return [character for part in parts for character in characters(part)]
        return parts

    def _parts_of_lexicon(self, keeps_case: bool) -> set[str]:
        if self._labelling == "sclite" and self._unit == "word":  # Each word is its only part.
            return {comparable(word, keeps_case) for word in self._lexicon}
        return {part for word in self._lexicon for part in self._parts(word, keeps_case)}

    def _check_encoding(self, vocabulary: str, lang: Path) -> None:
        """Otherwise every word with an accent would be labelled wrong."""
        text = "".join(word for words in self._filtered_refs.values() for word in words)
        if not (text.isascii() or vocabulary.isascii()) and is_utf8(text) != is_utf8(vocabulary):
            cause = f"is {'' if is_utf8(text) else 'not '}UTF-8, unlike the words of {lang}"
            raise InputError(self.references.source, cause, "Convert one of them with iconv")


def _split(item: str) -> list[str]:
    """On spaces alone, since a word may hold U+00A0."""
    return item.split(" ") if item else []
