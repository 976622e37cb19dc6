"""Give each word a confidence."""

import logging
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.core.workers import map_in_order
from kaldi_cnerr.corpus.blocks import Block, Sweep
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.model.predictor import Predictor
from kaldi_cnerr.writers.ctm import CtmWords
from kaldi_cnerr.writers.transcripts import write_ctm, write_lines

logger = logging.getLogger(__name__)


def score_corpus(
    corpus: Corpus,
    predictor: Predictor,
    errors_only: bool = False,
    sweep: Sweep | None = None,
    rates_rivals: bool = False,
) -> Iterator[Scored]:
    """Scored batches, in the input's order.

    `errors_only` is for a CTM. `sweep` turns an input's options into several, to score under each.
    `rates_rivals` is for an output that shows the rivals' confidences, if the model has them.
    """
    if corpus.transcript:
        predictor.check_purpose(is_supplied=True)
    if not corpus.inputs[0].is_in_memory:
        logger.info(f"scoring with {predictor.name}")
    extractor = predictor.extractor.for_corpus(corpus)
    check = predictor.input_check(corpus.name)
    weighs_entries = predictor.corrects or (rates_rivals and predictor.chooser)

    def score(block: Block) -> list[Scored]:
        batches = []
        for networks in block.build(sweep, with_evidence=bool(predictor.models)):
            check.add(networks)
            described = predictor.as_trained(networks)
            scored = predictor.predict(networks, extractor.extract(described), errors_only)
            if weighs_entries:
                scored = predictor.weigh_entries(
                    scored, described, extractor, corpus.lang, errors_only
                )
            batches.append(scored)
        return batches

    with closing(corpus.blocks(predictor.bound)) as blocks:
        for batches in map_in_order(score, blocks, corpus.reading.jobs):
            yield from batches
    corpus.conclude()
    corpus.warn_of_missing()
    extractor.conclude()
    check.conclude()


def apply(
    corpus: Corpus,
    predictor: Predictor,
    output: str | Path,
    format: str = "ctm",
    *,
    drop_noise: bool = False,
    threshold: float = 0.5,
    nbest: int = 0,
) -> None:
    batches = score_corpus(
        corpus, predictor, errors_only=format == "ctm", rates_rivals=format == "jsonl"
    )
    if format == "ctm":
        write_ctm(map(CtmWords.of, batches), output, corpus.data, drop_noise)
    else:
        collapsed = format == "collapsed"
        write_lines(
            batches, output, corpus.data, collapsed=collapsed, threshold=threshold, nbest=nbest
        )
