"""Our own file of networks, in which a cluster's jobs hand their work to `train`."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from kaldi_cnerr.core.container import arrays_under, read_containers
from kaldi_cnerr.core.decode_options import DecodeOptions
from kaldi_cnerr.core.errors import error_context
from kaldi_cnerr.core.networks import ConfusionNetworks, Pronunciations, Supplied, Vocabulary
from kaldi_cnerr.readers.content import ReadyNetworks

KIND, VERSION = "kaldi-cnerr-networks", 1


def read_saved_networks(stream: BinaryIO, file: str, head: bytes) -> Iterator[ReadyNetworks]:
    with error_context(file, "Convert the lattices again"):
        for meta, arrays in read_containers(stream, KIND, VERSION, head):
            spoken = arrays_under("phones.", arrays)
            networks = ConfusionNetworks(
                meta["keys"],
                Vocabulary(meta["spellings"], meta["fillers"]),
                frame_shift=meta["frame_shift"],
                options=meta["settings"] and DecodeOptions(**meta["settings"]),
                transition_model=meta.get("transition_model"),
                tracks={key: (file, channel) for key, (file, channel) in meta["tracks"].items()},
                has_rivals=meta["has_rivals"],
                times_are_exact=meta["times_are_exact"],
                evidence=arrays_under("evidence.", arrays),
                pronunciations=Pronunciations(meta["phones"], **spoken) if spoken else None,
                supplied=_supplied(meta),
                **arrays_under("networks.", arrays),
            )
            yield ReadyNetworks(file, networks)


def _supplied(meta: dict[str, Any]) -> Supplied | None:
    if not (saved := meta.get("supplied")):
        return None
    plain = Vocabulary(saved["spellings"], meta["fillers"])
    return Supplied(saved["decode_has_rivals"], plain, saved["is_planted"])
