"""Account for the lattices that did not go as they should."""

import logging
from dataclasses import dataclass, field

from kaldi_cnerr.errors import InputError, counted, some
from kaldi_cnerr.readers.content import WRONG_LANG

logger = logging.getLogger(__name__)

WRONG_MODEL = "Give the final.mdl (--mdl) and the lang directory (--lang) that made the lattices"

_ENOUGH_TO_JUDGE = 50
"""After this many utterances, a wrong model need not wait for the end to be reported."""


@dataclass
class Health:
    utterances: int = 0
    aligner: str = ""
    """The files that alignment used."""
    lacking: str = ""
    """The file for want of which nothing was aligned."""
    unaligned: list[str] = field(default_factory=list)
    misspelt: list[str] = field(default_factory=list)
    """Their words' phones are not those in the lexicon."""
    pathless: list[str] = field(default_factory=list)

    def add(self, other: "Health", source: str) -> None:
        self.utterances += other.utterances
        self.aligner, self.lacking = other.aligner, other.lacking
        self.unaligned += other.unaligned
        self.misspelt += other.misspelt
        self.pathless += other.pathless
        if self.utterances >= _ENOUGH_TO_JUDGE:
            self._check(source)

    def report(self, source: str) -> None:
        self._check(source)
        if self.lacking:
            logger.warning(f"{source}: with no {self.lacking}, word times are approximate")
        for keys, trouble in (
            (self.unaligned, "could not be word-aligned; the words are kept, with rough times"),
            (self.pathless, "had no complete path, and so no words"),
        ):
            if keys:
                count = counted(len(keys), "lattice")
                logger.warning(f"{source}: {count} {trouble}: {some(keys, 20)}")

    def _check(self, source: str) -> None:
        read = f"of the {self.utterances} lattices read"
        if 2 * len(self.unaligned) > self.utterances:
            cause = f"{len(self.unaligned)} {read} cannot be word-aligned with {self.aligner}"
            raise InputError(source, cause, WRONG_MODEL)
        if 2 * len(self.misspelt) > self.utterances:
            cause = f"in {len(self.misspelt)} {read}, the words' phones are not the lexicon's"
            raise InputError(source, f"{cause}, going by {self.aligner}", WRONG_LANG)
