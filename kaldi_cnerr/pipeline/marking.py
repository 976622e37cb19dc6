"""Mark a corpus's transcripts against its references."""

from functools import cache

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.features.allauzen import is_hesitation
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.scoring.sentences import case_pair, comparable
from kaldi_cnerr.scoring.targets import Labelling, Truth, compound_parts, find_truth


class Marker:
    def __init__(self, corpus: Corpus, labelling: Labelling = "sclite") -> None:
        if corpus.data is None:
            raise InputError("--data", "is needed for the references", "Give a data directory")
        self.data, self._labelling = corpus.data, labelling
        spellings = corpus.lang.vocabulary.spellings if corpus.lang else []
        self._fillers = corpus.lang.vocabulary.fillers if corpus.lang else frozenset()
        self._case_matters = case_pair(spellings) is not None
        self._normalise = cache(self._parts)
        self._known = {part for word in spellings for part in self._parts(word)}
        self.has_vocabulary = bool(spellings)
        self._references = self.data.references

    def mark(self, networks: Networks) -> tuple[Truth, list[list[str]], list[list[str]]]:
        """The truth, and the sentences said and heard as they were compared.

        An utterance with no reference is marked against itself, and so counts no error.
        """
        sentences, normalise = networks.sentences(), self._normalise
        said = [
            [part for word in self._references.get(key, own) for part in normalise(word)]
            for key, own in zip(networks.keys, sentences, strict=True)
        ]
        heard = [[" ".join(normalise(word)) for word in sentence] for sentence in sentences]
        by_spelling = self._labelling == "allauzen"
        return find_truth(said, sentences, normalise, self._known, by_spelling), said, heard

    def _parts(self, word: str) -> list[str]:
        if self._labelling == "sclite":
            return [comparable(word, self._case_matters)]
        is_unscored = word in self._fillers or is_hesitation(word)
        return [] if is_unscored else compound_parts(comparable(word, True))
