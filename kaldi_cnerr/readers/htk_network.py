"""HTK confusion networks, as HLConf writes them: the last slot first, with log posteriors."""

import math
from collections.abc import Iterator
from operator import itemgetter

from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.readers.content import utterance_id
from kaldi_cnerr.readers.htk_fields import fields_of, word_of
from kaldi_cnerr.readers.slots import Sausage


def read_htk_network(data: bytes, file: str) -> Iterator[Sausage]:
    slots: list[list[tuple[str, float, float, float]]] = []
    declared_slots, declared_sizes = 0, []
    for number, line in enumerate(data.splitlines(), 1):
        if not line.strip() or line.lstrip().startswith(b"#"):
            continue
        fields = fields_of(line)
        try:
            if "N" in fields:
                declared_slots = int(fields["N"])
            elif "k" in fields:
                declared_sizes.append(int(fields["k"]))
                slots.append([])
            else:
                times = float(fields["s"]), float(fields["e"])
                slots[-1].append((word_of(fields["W"]), math.exp(float(fields["p"])), *times))
        except (LookupError, ValueError, OverflowError):
            raise FormatError("expected N=, k=, or 'W= s= e= p='", f"line {number}") from None
    if len(slots) != declared_slots or list(map(len, slots)) != declared_sizes:
        raise FormatError("its slots and words are not as many as N= and k= say")
    sausage = Sausage(utterance_id(file))
    # Other tools write the first slot first, as the times then show.
    spans = [max(slot, key=itemgetter(1))[2:] for slot in slots if slot]
    runs_forward = bool(spans) and sum(spans[0]) < sum(spans[-1])
    for slot in slots if runs_forward else reversed(slots):
        sausage.add_slot(slot)
    yield sausage
