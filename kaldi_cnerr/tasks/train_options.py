"""What a user says about training."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.labeller import Labeller
from kaldi_cnerr.features.extractor import Extractor
from kaldi_cnerr.features.family import OptionValues
from kaldi_cnerr.features.registry import FAMILIES, families_of
from kaldi_cnerr.model.presets import Preset, find_presets
from kaldi_cnerr.readers.references import Ref
from kaldi_cnerr.scoring.characters import Unit
from kaldi_cnerr.scoring.targets import Labelling


@dataclass(frozen=True)
class TrainOptions:
    """The options of `train` and `crossval`, which docs/models.md explains."""

    families: OptionValues = field(default_factory=dict)
    """The options of the feature families."""
    min_count: int | None = None
    labelling: Labelling = "sclite"
    unit: Unit = "word"
    label_pairs: bool = False
    ref_filter: str | Path | None = None
    hyp_filter: str | Path | None = None
    ref: Ref | None = None
    """References in place of the data's `text`."""
    correct: bool = False

    def labeller(self, corpus: Corpus) -> Labeller:
        if self.correct and self.unit == "char":
            cause = "chooses whole words, and so cannot go with `unit` char"
            raise InputError("`correct`", cause, "Give one of the two")
        return Labeller(
            corpus, self.labelling, self.ref_filter, self.hyp_filter, self.ref, self.unit
        )

    def presets(self, patterns: list[str]) -> dict[str, Preset]:
        """The presets named, which must use every family asked for, and have all that they need."""
        chosen: dict[str, Preset] = {}
        for pattern in patterns:
            chosen |= find_presets(pattern)
        used = _families_in(chosen)
        for family in FAMILIES.values():
            if not family.options:
                continue
            option = family.options[0].name
            if option in self.families and family.name not in used:
                raise InputError(
                    f"`{option}`", f"is not used by {', '.join(chosen)}", "Leave it out"
                )
            for name, preset in chosen.items():
                if option not in self.families and family.name in preset.needs:
                    raise InputError("`preset`", f"{name} needs `{option}`", "Give that too")
        return {name: self._with_min_count(preset) for name, preset in chosen.items()}

    def extractor(self, presets: dict[str, Preset]) -> Extractor:
        """Every preset is measured against the posterior, and so needs the slots' features."""
        return Extractor.for_training(_families_in(presets) | {"slot"}, self.families)

    def _with_min_count(self, preset: Preset) -> Preset:
        if self.min_count is None:
            return preset
        templates = (replace(each, min_count=self.min_count) for each in preset.templates)
        return replace(preset, templates=tuple(templates))


def _families_in(presets: dict[str, Preset]) -> set[str]:
    return families_of(each.feature for preset in presets.values() for each in preset.templates)
