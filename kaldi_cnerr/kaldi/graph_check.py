"""Hold a lang directory's words against those of the graph that made a decode."""

import filecmp
import re
from pathlib import Path

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.text import decode
from kaldi_cnerr.kaldi.decode_dir import parent_of
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.kaldi.symbol_table import read_symbols

_LEXICON = "phones/align_lexicon.int"


def check_against_graph(decode_dir: Path, lang: Lang, words: Column) -> None:
    """`words` are those in the lattices. A graph that cannot have made them is no evidence."""
    logged = _logged_graph(decode_dir)
    graphs = [logged] if logged else sorted(parent_of(decode_dir).glob("graph*"))
    graphs = [graph for graph in graphs if (graph / "words.txt").is_file()]
    if any(filecmp.cmp(graph / "words.txt", lang.words_file, shallow=False) for graph in graphs):
        return
    objections = []
    for graph in graphs:
        table = read_symbols(graph / "words.txt")
        if words.max(initial=0) >= len(table) or not table.is_listed[words].all():
            continue
        rows = zip(words.tolist(), lang.vocabulary.spell(words), table.spell(words), strict=True)
        differing = [row for row in rows if row[0] and row[1].lower() != row[2].lower()]
        if not differing:
            return
        if graph == logged or _may_have_made(graph, decode_dir, lang):
            word, ours, theirs = differing[0]
            cause = f"word {word} is {ours}, but {theirs} in the decode's graph, {graph}"
            objections.append(InputError(lang.words_file, cause, f"Give `lang` {graph}"))
    if objections:
        raise objections[0]


def _logged_graph(decode_dir: Path) -> Path | None:
    """A decoder's log opens with its command, whose paths start from the recipe's directory."""
    if not (log := decode_dir / "log" / "decode.1.log").is_file():
        return None
    with log.open("rb") as stream:
        found = re.search(rb"--word-symbol-table=(\S+)/words\.txt", stream.readline())
    if not found:
        return None
    candidates = (parent / decode(found[1]) for parent in decode_dir.absolute().parents)
    return next((path for path in candidates if (path / "words.txt").is_file()), None)


def _may_have_made(graph: Path, decode_dir: Path, lang: Lang) -> bool:
    """Recipes name `decode_tgsmall_dev` after `graph_tgsmall`."""
    home = lang.words_file.parent
    if (home / "HCLG.fst").exists() and home.resolve().parent != graph.resolve().parent:
        return False
    # The lattices fit the lang directory's lexicon, so a graph with another is not theirs.
    lexicons = graph / _LEXICON, home / _LEXICON
    if all(path.exists() for path in lexicons) and not filecmp.cmp(*lexicons, shallow=False):
        return False
    return graph.name.removeprefix("graph") in decode_dir.absolute().name
