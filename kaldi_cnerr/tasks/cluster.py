"""A CTM made in parts by a cluster's jobs, for one setting or a sweep, and then merged."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import TypeAlias

from kaldi_cnerr.core.columns import columns_of
from kaldi_cnerr.core.container import read_containers, write_container
from kaldi_cnerr.core.decode_options import DecodeOptions
from kaldi_cnerr.core.errors import InputError, abbreviate, error_context
from kaldi_cnerr.core.networks import Vocabulary
from kaldi_cnerr.core.output import open_output
from kaldi_cnerr.core.text import encode
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.streams import open_file
from kaldi_cnerr.kaldi.tables import read_rows
from kaldi_cnerr.model.predictor import Predictor
from kaldi_cnerr.tasks.apply import score_corpus
from kaldi_cnerr.writers.ctm import CtmWords
from kaldi_cnerr.writers.transcripts import write_ctm

KIND, VERSION = "kaldi-cnerr-part", 1

Merged: TypeAlias = dict[tuple[float, float], list[CtmWords]]
"""Batches by LM weight and insertion penalty."""


def write_part(
    corpus: Corpus, predictor: Predictor, lmwts: Sequence[float], wips: Sequence[float], output: str
) -> None:
    """A model's own settings replace the sweep."""
    # Reading checks its values as it is made.
    for lmwt in lmwts:
        replace(corpus.reading, lmwt=lmwt)
    for wip in wips:
        replace(corpus.reading, wip=wip)

    if "lmwt" in predictor.bound:
        lmwts = ()
    if "wip" in predictor.bound:
        wips = ()

    def sweep(options: DecodeOptions) -> list[DecodeOptions]:
        return [
            replace(options, lmwt=lmwt, wip=wip)
            for wip in wips or [options.wip]
            for lmwt in lmwts or [options.lmwt]
        ]

    with open_output(output) as stream:
        for scored in score_corpus(corpus, predictor, errors_only=True, sweep=sweep):
            settings, batch = scored.networks.options, CtmWords.of(scored).compact()
            spellings = batch.vocabulary.spellings
            meta = asdict(settings or DecodeOptions()), batch.keys, batch.tracks, spellings
            write_container(stream, KIND, VERSION, meta, columns_of(batch))


def read_parts(paths: Sequence[str]) -> Merged:
    merged: Merged = {}
    for path in paths:
        with open_file(path) as stream, error_context(path, "Run the step again from stage 0"):
            for meta, arrays in read_containers(stream, KIND, VERSION):
                settings, keys, tracks, spellings = meta
                batches = merged.setdefault((settings["lmwt"], settings["wip"]), [])
                batches.append(CtmWords(keys, tracks, Vocabulary(spellings), **arrays))
    _check_unique(decoded_keys(merged), paths)
    return merged


def merge_weights(paths: Sequence[str], archive: Path) -> list[str]:
    """Join archives, each with its PATH.scp, into one with a sorted script file. Return the ids."""
    entries = []
    with open_output(archive.with_suffix(".scp")) as script, open_output(archive) as stream:
        size = 0
        for path in paths:
            for row in read_rows(f"{path}.scp"):
                offset = int(row.fields[-1].rpartition(":")[2])
                entries.append((row.fields[0], size + offset))
            size += stream.write(Path(path).read_bytes())
        keys = [key for key, _ in entries]
        _check_unique(keys, paths)
        lines = (encode(f"{key} {archive.absolute()}:{offset}\n") for key, offset in entries)
        script.writelines(sorted(lines))
    return keys


def _check_unique(keys: list[str], paths: Sequence[str]) -> None:
    if repeated := [key for key, after in pairwise(sorted(keys)) if key == after]:
        cause = f"more than one job has utterance {abbreviate(repeated)}"
        raise InputError(paths[0], cause, "Decode again, into an empty directory")


def decoded_keys(merged: Merged) -> list[str]:
    return [key for batch in next(iter(merged.values()), []) for key in batch.keys]


def decoded_words(merged: Merged) -> set[str]:
    batches = chain.from_iterable(merged.values())
    return {word for batch in batches for word in batch.vocabulary.spellings}


def write_merged(merged: Merged, pattern: str, data: DataDir | None) -> list[str]:
    """Write a CTM for each setting, named by `{lmwt}` and `{wip}`, and return their paths."""
    paths = [
        pattern.replace("{lmwt}", f"{lmwt:g}").replace("{wip}", str(float(wip)))
        for lmwt, wip in merged
    ]
    if len(set(paths)) < len(paths):
        cause = f"does not give each of {len(paths)} settings a name of its own"
        raise InputError(pattern, cause, "Put {lmwt} and {wip} in it")
    for path, batches in zip(paths, merged.values(), strict=True):
        write_ctm(batches, path, data)
    return paths


def changed(merged: Merged, change: Callable[[CtmWords], CtmWords]) -> Merged:
    return {setting: list(map(change, batches)) for setting, batches in merged.items()}


def with_posteriors(batch: CtmWords) -> CtmWords:
    return replace(batch, confidence=batch.posterior)


def filtered(merged: Merged, program: str) -> Merged:
    from kaldi_cnerr.kaldi.filters import WordFilter

    rewrite = WordFilter(program)
    rewrite.learn(decoded_words(merged))
    return changed(merged, lambda batch: batch.rewritten(rewrite))
