"""The files that a command's options stand for, whether or not the command reads them all."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from kaldi_cnerr.core.text import is_specifier
from kaldi_cnerr.features.registry import FAMILIES

# By name, since these directories may also hold an earlier output, which a rerun replaces.
_DATA_FILES = """
    text segments stm glm frame_shift wav.scp feats.scp cmvn.scp vad.scp images.scp
    utt2spk utt2dur utt2num_frames utt2lang utt2uniq utt2warp utt2gender utt2category utt2wer
    spk2utt spk2gender spk2warp reco2dur reco2file_and_channel reco2utt conf/*
""".split()
_LANG_FILES = """
    words.txt phones.txt oov.txt oov.int topo *.fst G.carpa disambig_tid.int num_pdfs phones/*
    am/* conf/* graph/* graph/phones/* ivector/* rescore/* rnnlm/*
""".split()
_FILES_IN_DIRECTORY = {
    "data": _DATA_FILES,
    "lang": _LANG_FILES,
    "model": ["calibration.mdl"],
    "family": ["**/*"],
}
_KINDS = {"second_lang": "lang", "second_opinion": "input"}
"""Of the families' options whose directories hold more than the family reads."""
_OTHER_OPTIONS = ("parts", "mdl", "times", "ref", "transcript", "ref_filter", "hyp_filter")


def named_inputs(options: Mapping[str, Any]) -> Iterator[Path]:
    """`options` has the names of the command line and of the Python API."""
    named = [(option, options.get(option)) for option in _FILES_IN_DIRECTORY]
    named += [(option, options.get(option)) for option in _OTHER_OPTIONS]
    for family in FAMILIES.values():
        kinds = ((_KINDS.get(each.name, "family"), each.name) for each in family.options)
        named += [(kind, options.get(name)) for kind, name in kinds]
    for _, lang, data in options.get("corpus") or ():
        named += ("lang", lang), ("data", data)
    if sclite := options.get("for_sclite"):
        named.append(("data", sclite[0]))
    for option, value in named:
        for name in value if isinstance(value, list | tuple) else [value]:
            # An rspecifier's reader says what it names.
            if isinstance(name, str | Path) and not is_specifier(str(name)):
                yield from _files(option, name)


def _files(option: str, name: str | Path) -> Iterator[Path]:
    path = Path(name)
    yield path
    directory = path.parent if option == "lang" and path.is_file() else path
    for pattern in _FILES_IN_DIRECTORY.get(option, ()):
        yield from directory.glob(pattern) if "*" in pattern else [directory / pattern]
