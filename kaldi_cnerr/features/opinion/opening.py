"""Open a second opinion, whatever its format."""

import re
from dataclasses import replace
from pathlib import Path

from kaldi_cnerr.core.decode_options import BoundOptions
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.corpus.corpus import Corpus, Name, as_lang
from kaldi_cnerr.corpus.inputs import locate
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.features.opinion.ctm_opinion import CtmOpinion
from kaldi_cnerr.features.opinion.network_opinion import NetworkOpinion
from kaldi_cnerr.kaldi.streams import open_file
from kaldi_cnerr.kaldi.tables import as_text
from kaldi_cnerr.readers.ctm import parse_ctm
from kaldi_cnerr.readers.formats import format_of

_OUR_DECODES_OPTION = re.compile(r"`(mdl|frame_shift|times|lmwt|wip|beam|decode_mbr)`")


def open_opinion(
    name: Name, second_lang: Name | None, ours: Corpus, bound: BoundOptions
) -> CtmOpinion | NetworkOpinion:
    """With no `second_lang`, ids are taken for those of our lang, and checked as ours are."""
    source = locate(name)
    try:
        lang = as_lang(second_lang) or ours.lang
        if not source.rspecifier and not Path(name).is_dir():
            # Read once, since it may be a pipe.
            with open_file(source.files[0]) as stream:
                content = stream.read()
            if not content.strip() or format_of(content) == "CTM":
                return CtmOpinion(
                    parse_ctm(as_text(content, name), name), ours.data, ours.lang, lang
                )
            source = replace(source, content=content)
        theirs = Corpus([source], lang, ours.data, Reading(jobs=ours.reading.jobs))
        return NetworkOpinion(theirs, bound, ours.lang)
    except InputError as fault:
        raise _of_the_opinion(fault) from None


def _of_the_opinion(fault: InputError) -> InputError:
    """The readers' advice names options that here belong to our own decode."""
    cause, remedy = (
        text.replace("`lang`", "`second_lang`") for text in (fault.cause, fault.remedy)
    )
    if _OUR_DECODES_OPTION.search(remedy):
        remedy += " to 'kaldi-cnerr convert --format networks', and give its output as the opinion"
    elif "`second_lang`" not in remedy and "lang" in f"{fault.file} {cause}":
        remedy += ". A second opinion with a lang directory of its own needs `second_lang`"
    return InputError(fault.file, cause, remedy, fault.place)
