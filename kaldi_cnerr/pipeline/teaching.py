"""What a user says about training, and the aids that this loads."""

from dataclasses import dataclass, replace
from pathlib import Path

from kaldi_cnerr.errors import InputError, flag_of
from kaldi_cnerr.features.table import Aids
from kaldi_cnerr.language.neural import NeuralModel
from kaldi_cnerr.language.parser import Parser
from kaldi_cnerr.model.presets import PRESETS, find_presets
from kaldi_cnerr.model.terms import Preset
from kaldi_cnerr.pipeline.aids import OPTION_OF_FAMILY
from kaldi_cnerr.readers.arpa import read_arpa
from kaldi_cnerr.readers.word_feats import read_word_feats
from kaldi_cnerr.scoring.targets import Labelling


@dataclass(frozen=True)
class Teaching:
    """The options of `train` and `crossval`, which docs/models.md explains."""

    lm: str | Path | None = None
    neural_lm: str | None = None
    syntax: str | None = None
    second_opinion: str | Path | None = None
    frame_features: str | Path | None = None
    word_feats: str | Path | None = None
    min_count: int | None = None
    labelling: Labelling = "sclite"
    label_pairs: bool = False
    ref_filter: str | Path | None = None
    hyp_filter: str | Path | None = None

    def presets(self, patterns: list[str]) -> dict[str, Preset]:
        """The presets named, which must use every aid given and be given every aid they need."""
        chosen = {name: PRESETS[name] for pattern in patterns for name in find_presets(pattern)}
        used = {name.partition(".")[0] for preset in chosen.values() for name in preset.features}
        for family, option in OPTION_OF_FAMILY.items():
            flag, is_given = flag_of(option), getattr(self, option) is not None
            if is_given and family not in used:
                raise InputError(flag, f"is not used by {', '.join(chosen)}", "Leave it out")
            for name, preset in chosen.items():
                if not is_given and family in preset.needs:
                    raise InputError("--preset", f"{name} needs {flag}", "Give that too")
        if self.min_count is None:
            return chosen
        return {
            name: replace(p, terms=tuple(replace(t, min_count=self.min_count) for t in p.terms))
            for name, p in chosen.items()
        }

    def load_aids(self) -> tuple[Aids, frozenset[str]]:
        """All but those that come with the speech; and the words to pass over."""
        listed, excluded = (
            read_word_feats(self.word_feats) if self.word_feats else (None, frozenset())
        )
        aids = Aids(
            listed,
            read_arpa(self.lm) if self.lm else None,
            NeuralModel(anchored(self.neural_lm)) if self.neural_lm else None,
            Parser(anchored(self.syntax)) if self.syntax else None,
        )
        return aids, excluded


def anchored(name: str) -> str:
    """A folder's full path, so that a model finds it from anywhere; or a published name."""
    return str(Path(name).resolve()) if Path(name).is_dir() else str(name)
