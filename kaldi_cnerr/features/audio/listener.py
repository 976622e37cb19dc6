"""What the audio family asks of a pretrained model, and what all such models share."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from kaldi_cnerr.core.errors import InputError, abbreviate
from kaldi_cnerr.core.extras import import_extra
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.progress import Advance
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.witness import Witness
from kaldi_cnerr.kaldi.waveforms import Excerpt

GIVE_A_MODEL = "Give `audio_model` the name or folder of a Hugging Face CTC or Whisper model"

_FILES = ("*.json", "*.txt", "*.model", "model*.safetensors")
_CHUNK_BYTES = 1 << 20
_ONLY_TO_TRAIN = "masked_spec_embed"


class Hearing(Protocol):
    """What a model made of one batch's audio."""

    @property
    def witness(self) -> Witness:
        """Its own transcripts."""

    def word_features(self) -> Table:
        """For each word of the networks that it was heard with."""

    def entry_features(self, networks: ConfusionNetworks) -> Table:
        """For each entry of networks with those same words, and perhaps more slots and entries."""


class Listener(Protocol):
    def listen(
        self, networks: ConfusionNetworks, excerpts: Sequence[Excerpt], advance: Advance
    ) -> Hearing:
        """There is an excerpt for each utterance. `advance` is told of each one that is done."""


@dataclass(frozen=True)
class Pretrained:
    """A model's files on this machine."""

    name: str
    folder: Path
    digest: str
    """Changes with the weights or the configuration, wherever the folder lies."""

    @property
    def config(self) -> dict[str, Any]:
        return self.read_json("config.json")

    @property
    def revision(self) -> str | None:
        """The commit of a published model, after which the hub's client names its folder."""
        return None if Path(self.name).is_dir() else self.folder.name

    def read_json(self, file: str) -> dict[str, Any]:
        """Empty if the model has no such file."""
        path = self.folder / file
        try:
            return dict(json.loads(path.read_bytes())) if path.is_file() else {}
        except (TypeError, ValueError):
            raise InputError(path, "is not a JSON object", "Fetch the model again") from None


def find_pretrained(name: str, revision: str | None = None) -> Pretrained:
    """A folder, or a published model, which is downloaded the first time."""
    folder = Path(name)
    if not folder.is_dir():
        hub = import_extra("huggingface_hub", "audio")
        import_extra("huggingface_hub.utils", "audio").disable_progress_bars()
        try:
            folder = Path(
                hub.snapshot_download(name, revision=revision, allow_patterns=list(_FILES))
            )
        except Exception as fault:  # The hub's client raises its HTTP library's errors too.
            cause = f"cannot be found: {_gist(fault)}"
            raise InputError(name, cause, GIVE_A_MODEL) from None
    if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
        raise InputError(name, "has no config.json, or no safetensors weights", GIVE_A_MODEL)
    return Pretrained(name, folder, _digest(folder))


def load_network(model: Pretrained, auto_class: str) -> tuple[Any, Any]:
    """Its feature extractor, and its network as that class of transformers loads it."""
    torch, transformers = import_extra("torch", "audio"), import_extra("transformers", "audio")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        extractor = transformers.AutoFeatureExtractor.from_pretrained(
            model.folder, trust_remote_code=False
        )
        network, loading = getattr(transformers, auto_class).from_pretrained(
            model.folder, trust_remote_code=False, use_safetensors=True, output_loading_info=True
        )
    except Exception as fault:  # safetensors has errors of its own.
        raise InputError(model.name, f"cannot be loaded: {_gist(fault)}", GIVE_A_MODEL) from None
    # transformers gives random values to the weights that the files lack.
    needed = {name for name, _ in network.named_parameters() if _ONLY_TO_TRAIN not in name}
    if missing := sorted(needed.intersection(loading["missing_keys"])):
        raise InputError(model.name, f"lacks the weights {abbreviate(missing, 2)}", GIVE_A_MODEL)
    return extractor, network.float().to("cuda" if torch.cuda.is_available() else "cpu").eval()


def _gist(fault: Exception) -> str:
    return str(fault).strip().partition("\n")[0].rstrip(".")


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted({path for pattern in _FILES for path in folder.glob(pattern)}):
        digest.update(os.fsencode(path.name))
        with path.open("rb") as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                digest.update(chunk)
    return digest.hexdigest()
