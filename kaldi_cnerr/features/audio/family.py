"""Evidence from the audio itself, as pretrained models hear it."""

from copy import copy
from typing import TYPE_CHECKING

from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.family import Family, Option, OptionValues, Saved
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.templates import templates_of
from kaldi_cnerr.features.witness import Witness

if TYPE_CHECKING:
    from kaldi_cnerr.features.audio.listening import Listening


class AudioFeatures(Family):
    """A model's columns begin with its label: `ctc` or `whisper`, then `ctc2` and so on."""

    name = "audio"
    templates = templates_of(name, "*", scale=3)
    options = (
        Option(
            "audio_model",
            "NAME",
            "a Hugging Face CTC or Whisper model, or its folder, to hear the data's audio",
            to_apply=True,
            is_repeatable=True,
        ),
        Option("audio_language", "CODE", "the language for Whisper, such as en (detected)"),
        Option(
            "audio_cache",
            "DIR|off",
            "where to keep what was heard (~/.cache/kaldi-cnerr/heard)",
            to_apply=True,
        ),
        Option("run_wav_commands", None, "let the commands in wav.scp run", to_apply=True),
    )

    permissions = frozenset({"run_wav_commands"})

    _listening: "Listening"

    def __init__(self, saved: Saved, options: OptionValues) -> None:
        from kaldi_cnerr.features.audio.panel import Panel

        super().__init__(saved, options)
        self._panel = Panel(saved, options)

    @classmethod
    def prepare(cls, options: OptionValues) -> Saved:
        from kaldi_cnerr.features.audio.panel import describe_models

        return describe_models(options)

    def for_corpus(self, corpus: Corpus) -> "AudioFeatures":
        from kaldi_cnerr.features.audio.listening import Listening

        bound = copy(self)
        bound._listening = Listening(self._panel, corpus, "run_wav_commands" in self.given)
        return bound

    def extract(self, networks: ConfusionNetworks) -> Table:
        from kaldi_cnerr.features.opinion.comparison import compare

        table: Table = {}
        for label, hearing in self._listening.hear(networks).items():
            agreement = compare(networks, hearing.witness, self._listening.checks[label])
            table |= _labelled(label, agreement | hearing.word_features())
        return table

    def witnesses(self, networks: ConfusionNetworks) -> dict[str, Witness]:
        return {label: each.witness for label, each in self._listening.hear(networks).items()}

    def extract_entries(self, networks: ConfusionNetworks) -> Table:
        table: Table = {}
        for label, hearing in self._listening.hear(networks).items():
            table |= _labelled(label, hearing.entry_features(networks))
        return table

    def conclude(self) -> dict[str, float]:
        self._listening.close()
        figures = {}
        for label, check in self._listening.checks.items():
            figure = f"{label}_agreement"
            if (agreement := check.conclude(self.saved.get(figure))) is not None:
                figures[figure] = agreement
        return figures


def _labelled(label: str, table: Table) -> Table:
    return {f"{label}_{name}": column for name, column in table.items()}
