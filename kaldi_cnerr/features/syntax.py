"""The syntactic features of Béchet and Favre: tag sequences, and the link to the governor."""

from kaldi_cnerr.columns import shifted
from kaldi_cnerr.features.table import Aids, Table
from kaldi_cnerr.network import Networks
from kaldi_cnerr.symbols import joined, symbol, symbols


def extract(networks: Networks, aids: Aids) -> Table:
    if aids.syntax is None:
        return {}
    tags, links, governor = aids.syntax.parse(networks.sentences())
    tag, link = symbols(tags), symbols(links)
    word = networks.vocabulary.hashed(networks.words, symbol)
    before, after = (shifted(tag, networks.word_offsets, step) for step in (-1, 1))
    return {
        "tag": tag,
        "tags_before": joined(before, tag),
        "tags_after": joined(tag, after),
        "tags_around": joined(before, tag, after),
        "link": link,
        "link_tags": joined(link, tag, tag[governor]),
        "link_governor": joined(link, word[governor]),
    }
