"""The pretrained models that a confidence model listens with, and what it keeps of them."""

from collections import Counter
from pathlib import Path

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.features.audio.cache import Cache, default_directory
from kaldi_cnerr.features.audio.ctc import CtcListener
from kaldi_cnerr.features.audio.listener import GIVE_A_MODEL, Listener, Pretrained, find_pretrained
from kaldi_cnerr.features.audio.whisper import WhisperListener
from kaldi_cnerr.features.family import OptionValues, Saved, anchored
from kaldi_cnerr.kaldi.waveforms import Waveforms

_LANGUAGE_SAMPLES = 24


def describe_models(options: OptionValues) -> Saved:
    found = [find_pretrained(anchored(name)) for name in options["audio_model"]]
    models: dict[str, Saved] = {}
    counts = Counter[str]()
    for model in found:
        if any(other["digest"] == model.digest for other in models.values()):
            raise InputError(model.name, "is given twice", "Give `audio_model` each model once")
        kind = _kind_of(model)
        counts[kind] += 1
        label = kind if counts[kind] == 1 else f"{kind}{counts[kind]}"
        models[label] = {"name": model.name, "revision": model.revision, "digest": model.digest}
    if "audio_language" in options and not counts["whisper"]:
        raise InputError("`audio_language`", "is for Whisper only", "Leave it out")
    name = " and ".join(model.name for model in found)
    return {"name": name, "models": models, "language": options.get("audio_language")}


def _kind_of(model: Pretrained) -> str:
    config = model.config
    if config.get("model_type") == "whisper":
        return "whisper"
    if not any(name.endswith("ForCTC") for name in config.get("architectures") or ()):
        raise InputError(model.name, "is neither Whisper nor trained with CTC", GIVE_A_MODEL)
    return "ctc"


class Panel:
    """Listeners by label. `audio_model` may say where some of the saved models now are."""

    def __init__(self, saved: Saved, options: OptionValues) -> None:
        self._saved = saved
        self.models = _find_again(saved, [*map(anchored, options.get("audio_model", ()))])
        place = options.get("audio_cache", default_directory())
        self._cache = Cache(None if place == "off" else Path(place).expanduser())
        self._listeners: dict[str, Listener] = {}

    def listeners(self, waveforms: Waveforms) -> dict[str, Listener]:
        for label, model in self.models.items():
            if label in self._listeners:
                continue
            if _kind_of(model) == "ctc":
                self._listeners[label] = CtcListener(model, self._cache)
            else:
                self._listeners[label] = self._whisper(model, waveforms)
        return self._listeners

    def _whisper(self, model: Pretrained, waveforms: Waveforms) -> Listener:
        listener = WhisperListener(model, self._cache, self._saved["language"])
        if self._saved["language"] is None:
            # From the whole data, not the input, so that each of a decode's jobs finds the same.
            keys = waveforms.keys
            keys = keys[:: max(len(keys) // _LANGUAGE_SAMPLES, 1)][:_LANGUAGE_SAMPLES]
            self._saved["language"] = listener.detect_language([*map(waveforms.excerpt, keys)])
        return listener


def _find_again(saved: Saved, names: list[str]) -> dict[str, Pretrained]:
    """Known by their contents: confidences learnt with one model say nothing of another."""
    remedy = f"Give `audio_model` a copy of {saved['name']} as it was in training, or train again"
    usual = {model["name"] for model in saved["models"].values()}
    moved = {found.digest: found for found in map(find_pretrained, set(names) - usual)}
    digests = {model["digest"] for model in saved["models"].values()}
    for digest, found in moved.items():
        if digest not in digests:
            raise InputError(found.name, "is not what the model was trained with", remedy)
    models = {}
    for label, model in saved["models"].items():
        name, digest = model["name"], model["digest"]
        if digest not in moved and model["revision"] is None and not Path(name).is_dir():
            raise InputError(name, "is no longer there", remedy)
        models[label] = moved.get(digest) or find_pretrained(name, model["revision"])
        if models[label].digest != digest:
            raise InputError(name, "has changed since training", remedy)
    return models
