"""Run several feature families over networks."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.hashing import symbols
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.records import record
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.family import Family, OptionValues, Saved
from kaldi_cnerr.features.registry import FAMILIES, register_installed
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.witness import Witness


@record
class Extractor:
    families: list[Family]

    @staticmethod
    def for_training(names: Collection[str], options: OptionValues) -> "Extractor":
        """Those of the named families that need no option, or were given it."""
        families = []
        for family in FAMILIES.values():
            own = _own(family, options)
            if family.name in names and (not family.options or family.options[0].name in own):
                families.append(family(family.prepare(own), own))
            elif own:
                cause = f"goes with `{family.options[0].name}`"
                raise InputError(f"`{next(iter(own))}`", cause, "Give that too, or leave it out")
        return Extractor(families)

    @staticmethod
    def for_scoring(
        names: Collection[str], saved: Mapping[str, Saved], options: OptionValues, model: str
    ) -> "Extractor":
        """The named families, as a model saved them. `model` is its name in a message."""
        if not set(names) <= FAMILIES.keys():
            register_installed()
        if missing := sorted(set(names) - FAMILIES.keys()):
            cause = f"needs the feature family '{missing[0]}', which is not registered"
            raise InputError(model, cause, "Install the package that has it, or register it first")
        families = []
        for family in FAMILIES.values():
            own = _own(family, options)
            if family.name in names:
                for option in family.options:
                    if option.comes_with_speech and option.name not in own:
                        cause = f"was trained with `{option.name}`"
                        raise InputError(model, cause, "Give that for this speech too")
                families.append(family(saved.get(family.name, {}), own))
            elif unused := [name for name in own if name not in family.permissions]:
                cause = "the model was not trained with that"
                raise InputError(f"`{unused[0]}`", cause, "Train with it first")
        return Extractor(families)

    def for_corpus(self, corpus: Corpus) -> "Extractor":
        return Extractor([family.for_corpus(corpus) for family in self.families])

    def extract(self, networks: ConfusionNetworks) -> Table:
        """A row for each word, in columns named `family.feature`."""
        table: Table = {}
        if not (words := len(networks.words)):
            return table
        for family in self.families:
            for name, values in family.extract(networks).items():
                feature = f"{family.name}.{name}"
                table[feature] = _as_column(values, words, feature)
        for family in self.families:
            table |= {f"{family.name}.{name}": c for name, c in family.derive(table).items()}
        return table

    def witnesses(self, networks: ConfusionNetworks) -> dict[str, Witness]:
        """Named `family.witness`."""
        return {
            f"{family.name}.{name}": witness
            for family in self.families
            for name, witness in family.witnesses(networks).items()
        }

    def extract_entries(self, networks: ConfusionNetworks) -> Table:
        """A row for each entry."""
        table: Table = {}
        for family in self.families:
            for name, values in family.extract_entries(networks).items():
                feature = f"{family.name}.{name}"
                table[feature] = _as_column(values, len(networks.word), feature, "entries")
        return table

    def conclude(self) -> dict[str, dict[str, float]]:
        """Each family's last checks, and its figures."""
        return {family.name: family.conclude() for family in self.families}


def _own(family: type[Family], options: OptionValues) -> OptionValues:
    return {each.name: options[each.name] for each in family.options if each.name in options}


def _as_column(values: Any, rows: int, feature: str, unit: str = "words") -> Column:
    """Strings become categories, and any other numbers real ones."""
    column, remedy = np.asarray(values), "Correct its family"
    if column.shape[:1] != (rows,):
        raise InputError(feature, f"has {column.size:,} values for {rows:,} {unit}", remedy)
    if column.dtype == np.uint64:
        return column
    if column.dtype.kind in "UO":
        return symbols(list(map(str, column.tolist())))
    if np.count_nonzero(np.isfinite(column)) < column.size:
        raise InputError(feature, "has a value that is NaN or infinite", remedy)
    return column if column.dtype.kind == "f" else column.astype(float)
