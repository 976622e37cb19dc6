"""A panel's pass over one corpus: each batch's audio is found, checked and heard."""

import math
import threading
from contextlib import ExitStack

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.progress import progress
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.audio.listener import Hearing
from kaldi_cnerr.features.audio.panel import Panel
from kaldi_cnerr.features.audio.same_audio import SameAudio
from kaldi_cnerr.kaldi.waveforms import SAME_DATA, Excerpt, Waveforms

_SLACK_SECONDS = 0.5


class Listening:
    """Any thread may use it."""

    def __init__(self, panel: Panel, corpus: Corpus, run_commands: bool) -> None:
        if corpus.data is None:
            raise InputError("`audio_model`", "needs the audio, in a wav.scp", SAME_DATA)
        self._data, self._waveforms = corpus.data, Waveforms(corpus.data, run_commands)
        self._listeners = panel.listeners(self._waveforms)
        self._sources: dict[str, str] = {}
        self.checks = {
            label: SameAudio(model.name, self._data.path, self._sources)
            for label, model in panel.models.items()
        }
        self._latest = threading.local()
        self._counted: set[str] = set()
        self._bar = ExitStack()
        total = len(self._waveforms.keys) * len(self._listeners)
        self._advance = self._bar.enter_context(progress("listening", "utterances", total))

    def hear(self, networks: ConfusionNetworks) -> dict[str, Hearing]:
        """By label. A thread that asks again about the same transcripts gets the same hearings."""
        subject = networks.keys, networks.sentences()
        if getattr(self._latest, "subject", None) != subject:
            excerpts = self._excerpts(networks)
            # A batch comes again with each LM weight that is tried.
            is_new = self._counted.isdisjoint(networks.keys)
            self._counted.update(networks.keys)
            advance = self._advance if is_new else lambda _: None
            self._latest.hearings = {
                label: listener.listen(networks, excerpts, advance)
                for label, listener in self._listeners.items()
            }
            self._latest.subject = subject
        return self._latest.hearings

    def close(self) -> None:
        self._bar.close()

    def _excerpts(self, networks: ConfusionNetworks) -> list[Excerpt]:
        excerpts = []
        for key, decoded in zip(networks.keys, networks.duration.tolist(), strict=True):
            excerpt = self._waveforms.excerpt(key, networks.tracks.get(key))
            # Only a Kaldi lattice goes on after its last word. Endpointing may stop even that
            # early, so the data's own duration comes first.
            is_whole = networks.frame_shift and networks.times_are_exact
            longest = self._data.durations.get(key, decoded if is_whole else math.inf)
            if excerpt.seconds < decoded - _SLACK_SECONDS:
                raise _wrong_length(key, excerpt, decoded)
            if excerpt.seconds > longest + _SLACK_SECONDS:
                raise _wrong_length(key, excerpt, longest)
            side = f", channel {excerpt.channel}" if excerpt.channel else ""
            self._sources[key] = excerpt.recording.source + side
            excerpts.append(excerpt)
        return excerpts


def _wrong_length(key: str, excerpt: Excerpt, expected: float) -> InputError:
    cause = f"has {excerpt.seconds:.2f} s of audio, but {expected:.2f} s were decoded"
    return InputError(excerpt.recording.source, cause, SAME_DATA, f"utterance {key}")
