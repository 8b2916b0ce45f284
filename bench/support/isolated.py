"""Timing a contender in a process of its own, for the suites that are written in Python."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from math import isclose
from pathlib import Path

THREADS = 2


@dataclass
class Figures:
    first_ms: float
    warm_ms: float
    peak_mib: float  # Of the first call, beyond the loaded input.
    checksum: list

    def agrees_with(self, other: "Figures") -> bool:
        return len(self.checksum) == len(other.checksum) and all(
            isclose(a, b, rel_tol=1e-9) for a, b in zip(self.checksum, other.checksum)
        )

    def __str__(self) -> str:
        return f"{self.warm_ms:.0f} ({self.first_ms:.0f}; {self.peak_mib:.0f} MiB)"


def status_mib(field: str) -> float:
    words = Path("/proc/self/status").read_text().split()
    return int(words[words.index(field) + 1]) / 1024


def measure[Answer](
    build: Callable[[], Answer],
    checksum: Callable[[Answer], list],
    discard: Callable[[], object] = lambda: None,
) -> Figures:
    """Times a first call, and then up to seven more until they have taken 0.7 s.

    Destroying an answer is not timed. The last one is checked, so that checking warms nothing.
    """
    Path("/proc/self/clear_refs").write_text("5")  # Resets VmHWM; see proc(5).
    resident = status_mib("VmRSS:")
    seconds: list[float] = []
    peak = 0.0
    while True:
        start = time.perf_counter()
        answer = build()
        seconds.append(time.perf_counter() - start)
        if len(seconds) == 1:
            peak = max(status_mib("VmHWM:") - resident, 0)
        elif len(seconds) == 8 or sum(seconds[1:]) >= 0.7:
            return Figures(1000 * seconds[0], 1000 * min(seconds[1:]), peak, checksum(answer))
        del answer
        discard()


def output_of(command: Sequence[str | Path]) -> str:
    limits = dict.fromkeys(["POLARS_MAX_THREADS", "OMP_NUM_THREADS"], str(THREADS))
    done = subprocess.run(command, env=os.environ | limits, text=True, capture_output=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} ended with {done.returncode}:\n{done.stderr}")
    return done.stdout


def report(figures: Figures) -> None:
    """Answers in_own_process."""
    print(json.dumps(asdict(figures)))


def in_own_process(script: Path, *arguments: str | Path) -> Figures:
    return Figures(**json.loads(output_of([sys.executable, script, *arguments]).splitlines()[-1]))
