"""The interface of a feature family: ours, and any that a user registers."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.templates import FeatureTemplate
from kaldi_cnerr.features.witness import Witness

Saved: TypeAlias = dict[str, Any]
"""What a model keeps of a family: each value a NumPy array, or anything that JSON can hold."""
OptionValues: TypeAlias = Mapping[str, Any]
"""The options that were given, by name."""


@dataclass(frozen=True)
class Option:
    """A family's option: a keyword argument in Python, and a flag on the command line.

    Args:
        name: The keyword, such as `word_list`. Its flag is then `--word-list`.
        metavar: What `--help` calls the value. With None the option is a switch.
        help: What `--help` says of it.
        to_train: Whether `train` and `crossval` take it.
        to_apply: Whether the commands that score take it.
        comes_with_speech: Whether it names something about the speech, such as another
            recogniser's words, so that a model trained with it must always be given it.
        is_repeatable: Whether the flag may be repeated. The value is then a list.

    Example:
        >>> Option("word_list", "FILE", "the words that matter").name
        'word_list'
    """

    name: str
    metavar: str | None
    help: str
    to_train: bool = True
    to_apply: bool = False
    comes_with_speech: bool = False
    is_repeatable: bool = False


class Family:
    """A source of features. Subclass it, give it a `name` and `extract`, and register it.

    A family with options is used when the first of them is given. One with none is always used.
    `prepare` runs once, in training, and the model keeps its result. The family is then made from
    that result, in training and in scoring alike, so a feature means the same in both.

    Args:
        saved: What `prepare` returned, and what `conclude` added to it.
        options: The values of those of its options that were given.

    Example:
        >>> class Vowels(Family):
        ...     name = "vowels"
        ...     def extract(self, networks):
        ...         words = [word for sentence in networks.sentences() for word in sentence]
        ...         return {"count": [sum(map(word.count, "AEIOU")) for word in words]}
    """

    name: ClassVar[str]
    options: ClassVar[tuple[Option, ...]] = ()
    permissions: ClassVar[frozenset[str]] = frozenset()
    """Those of its options that only allow something, and so may be given with any model."""
    templates: ClassVar[tuple[FeatureTemplate, ...] | None] = None
    """How the default preset uses its features. None is all of them, with the neighbours'."""
    untaught: frozenset[str] = frozenset()
    """Words that are only context in training."""

    def __init__(self, saved: Saved, options: OptionValues) -> None:
        self.saved, self.given = saved, options

    @classmethod
    def prepare(cls, options: OptionValues) -> Saved:
        """Read what the options name, and return what the model is to keep."""
        return {}

    def for_corpus(self, corpus: Corpus) -> "Family":
        """Itself, or a copy that also holds what belongs to this speech."""
        return self

    def extract(self, networks: ConfusionNetworks) -> Mapping[str, Any]:
        """Columns by name, with a number or a string for each word of the batch's transcripts.

        It may be called from several threads. It leaves out what the input cannot give. A column
        called `is_known` lets training refuse a source that lacks most of the words.
        """
        raise NotImplementedError

    def witnesses(self, networks: ConfusionNetworks) -> dict[str, Witness]:
        """For correction: other systems' words for the batch, by name. Ours may change to them.

        It is called after `extract`, on the same thread and with the same networks. A batch with
        no words skips `extract`.
        """
        return {}

    def extract_entries(self, networks: ConfusionNetworks) -> Mapping[str, Any]:
        """For correction: columns by name, with a number for each entry of every slot.

        It is called after `witnesses`, on the same thread. The networks have the same utterances
        and transcripts as there, and the witnesses' words as further entries and slots, with no
        posterior. Only the differences within a slot count, so a gain is 0 for its chosen entry.
        """
        return {}

    def derive(self, table: Table) -> Table:
        """More columns, made from those of all the families, which are named `family.feature`."""
        return {}

    def conclude(self) -> dict[str, float]:
        """After a corpus: make any last check, and return figures for a trained model to keep.

        Of pooled corpora, the model keeps the lowest.
        """
        return {}


def anchored(name: str | Path) -> str:
    """A folder's full path, so that a model finds it from anywhere; or a published name."""
    return str(Path(name).resolve()) if Path(name).is_dir() else str(name)
