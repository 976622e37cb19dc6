"""Time whole processes in pairs, so that what else the machine is doing cancels out."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float
    """The peak of the largest process."""


@dataclass(frozen=True)
class Case:
    """Commands run in the benchmark's own recipe directory."""

    name: str
    ours: str
    peer: str = ""
    setup: str = ""
    peer_name: str = "Kaldi"
    clock: str = "cpu"


def run(command: str) -> Cost:
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        shell = ["bash", "-o", "pipefail", "-c", f". ./path.sh; {command}"]
        _, status, usage = os.wait4(subprocess.Popen(shell, stdout=log, stderr=log).pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"failed: {command}\n{log.read().decode(errors='replace')[-2000:]}")
    return Cost(
        usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / 1024
    )


def row(case: Case, pairs: int, patience: float = 30) -> str:
    """A line of a Markdown table. Slow cases stop after `patience` seconds, with fewer pairs."""
    if case.setup:
        run(case.setup)
    ours, ratios, deadline = [], [], time.perf_counter() + patience
    while len(ours) < pairs and time.perf_counter() < deadline:
        ours.append(run(case.ours))
        if case.peer:
            ratios.append(getattr(run(case.peer), case.clock) / getattr(ours[-1], case.clock))
    seconds = statistics.median(getattr(cost, case.clock) for cost in ours)
    ratio = statistics.median(ratios or [1])
    speed = f"{ratio:.1f}x as fast as" if ratio >= 1 else f"{1 / ratio:.1f}x as long as"
    speed = f"{speed} {case.peer_name}" if ratios else ""
    return f"| {case.name} | {seconds:.2f} | {max(c.megabytes for c in ours):.0f} | {speed} |"
