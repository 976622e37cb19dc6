"""The feature families that there are, and their options."""

import re
from collections.abc import Iterable
from functools import cache

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.features.allauzen import Allauzen
from kaldi_cnerr.features.audio.family import AudioFeatures
from kaldi_cnerr.features.family import Family, Option, OptionValues
from kaldi_cnerr.features.frames import FrameFeatures
from kaldi_cnerr.features.heard import HeardFeatures
from kaldi_cnerr.features.lattice import LatticeFeatures
from kaldi_cnerr.features.lexical import LexicalFeatures
from kaldi_cnerr.features.listed import ListedFeatures
from kaldi_cnerr.features.neural.family import NeuralFeatures
from kaldi_cnerr.features.ngram.family import NgramFeatures
from kaldi_cnerr.features.opinion.family import OpinionFeatures
from kaldi_cnerr.features.phones import PhoneFeatures
from kaldi_cnerr.features.slot import SlotFeatures
from kaldi_cnerr.features.syntax import SyntaxFeatures
from kaldi_cnerr.features.word import WordFeatures

ENTRY_POINTS = "kaldi_cnerr.families"

FAMILIES: dict[str, type[Family]] = {
    family.name: family
    for family in (
        SlotFeatures,
        LatticeFeatures,
        WordFeatures,
        PhoneFeatures,
        LexicalFeatures,
        HeardFeatures,
        NgramFeatures,
        NeuralFeatures,
        OpinionFeatures,
        AudioFeatures,
        FrameFeatures,
        ListedFeatures,
        SyntaxFeatures,
        Allauzen,
    )
}
_OURS = frozenset(FAMILIES)


def register_family(family: type[Family]) -> type[Family]:
    """Make a feature family known to training and scoring. It also serves as a decorator.

    Args:
        family: A subclass of `Family`. It replaces one of your own that has its name, as when a
            notebook's cell is run again.

    Returns:
        The same class.

    Raises:
        InputError: If it is no family, or its name or one of its options is taken.

    Example:
        >>> @register_family
        ... class Vowels(Family):
        ...     name = "vowels"
    """
    if not (isinstance(family, type) and issubclass(family, Family)):
        raise InputError("`family`", f"is {family!r}", "Give a subclass of Family")
    name = getattr(family, "name", None)
    if not isinstance(name, str) or not re.fullmatch(r"\w+", name) or name in _OURS:
        remedy = "Give it a name of its own, in letters, digits and underscores"
        raise InputError(family.__name__, f"has the name {name!r}", remedy)
    others = [other for other in FAMILIES.values() if other.name != name]
    taken = {option.name for other in others for option in other.options}
    for option in family.options:
        if option.name in taken:
            raise InputError(
                family.__name__, f"has the option {option.name}", "Rename it: it is taken"
            )
    FAMILIES[name] = family
    return family


@cache
def register_installed() -> None:
    """Those that installed packages declare. Looking for them is slow, so we do it on demand."""
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS):
        register_family(entry.load())


def all_options(to_train: bool) -> list[Option]:
    """Those of training, or those of scoring."""
    options = [option for family in FAMILIES.values() for option in family.options]
    if to_train:
        return [option for option in options if option.to_train]
    return [option for option in options if option.to_apply or option.comes_with_speech]


def given_options(values: OptionValues, to_train: bool) -> OptionValues:
    """Check the names, and leave out the options that are None or off."""
    if values.keys() - {option.name for option in all_options(to_train)}:
        register_installed()
    known = {option.name: option for option in all_options(to_train)}
    given = {}
    for name, value in values.items():
        if name not in known:
            raise InputError(
                f"`{name}`", "is not an option here", f"Give one of {', '.join(known)}"
            )
        if known[name].is_repeatable and not isinstance(value, list | tuple | None):
            value = [value]
        if value is not None and value is not False and value != []:
            given[name] = value
    return given


def families_of(features: Iterable[str]) -> set[str]:
    """A feature is named `family.feature`."""
    return {feature.partition(".")[0] for feature in features}
