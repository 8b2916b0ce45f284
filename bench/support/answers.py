"""Races mapside, DuckDB and Polars on queries whose answers are a few rows, which must agree."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from math import isclose
from statistics import geometric_mean

from .isolated import Figures, measure, output_of

# The last two are Polars' engines.
PEERS = ["DuckDB", "in-memory", "streaming"]

Rows = list[tuple[object, ...]]
Runner = Callable[[str], Rows]
Cells = list[list[str | float]]
Outcomes = dict[str, tuple[Figures, Cells]]
Times = dict[str, dict[str, float]]


def cells_of(rows: Rows) -> Cells:
    """What is exact becomes text."""
    return [[cell if isinstance(cell, float) else str(cell) for cell in row] for row in rows]


def time_peer(run: Runner, queries: Iterable[str]) -> None:
    """Prints a line for each query, as answers.hpp does."""
    for query in queries:
        figures = measure(partial(run, query), cells_of)
        print(json.dumps([query, figures.first_ms, figures.warm_ms, figures.peak_mib, figures.checksum]))


def outcomes_of(*command: object) -> Outcomes:
    lines = map(json.loads, output_of(list(map(str, command))).splitlines())
    return {query: (Figures(first, warm, peak, []), cells) for query, first, warm, peak, cells in lines}


def require_same(label: str, ours: Cells, theirs: Cells) -> None:
    def same(text: str | float, cell: str | float) -> bool:
        return isclose(float(text), cell, rel_tol=1e-9) if isinstance(cell, float) else text == cell

    if not theirs:
        sys.exit(f"{label}: the answer is empty, which proves little: use more rows")
    if list(map(len, ours)) != list(map(len, theirs)) or not all(map(same, chain(*ours), chain(*theirs))):
        sys.exit(f"{label}: the answer is\n{theirs}\nand mapside has\n{ours}")


def race(ours: Outcomes, theirs: Sequence[Outcomes]) -> Times:
    """Prints a table, and returns each system's warm time for each query. `theirs` are of PEERS."""
    print("Warm ms (first call; peak memory), and the best peer's time over mapside's")
    print("| Query | mapside | DuckDB | Polars | Warm | First call |\n" + "|---" * 6 + "|")
    warm, first = [], []
    times: Times = {}
    for query, (figures, answer) in ours.items():
        for peer, outcomes in zip(PEERS, theirs, strict=True):
            require_same(f"query {query} in {peer}", answer, outcomes[query][1])
        peers = [outcomes[query][0] for outcomes in theirs]
        duckdb, polars = peers[0], min(peers[1:], key=lambda engine: engine.warm_ms)
        times[query] = {"mapside": figures.warm_ms, "DuckDB": duckdb.warm_ms, "Polars": polars.warm_ms}
        warm.append(min(peer.warm_ms for peer in peers) / figures.warm_ms)
        first.append(min(peer.first_ms for peer in peers) / figures.first_ms)
        print(f"| {query} | {figures} | {duckdb} | {polars} | {warm[-1]:.2f} | {first[-1]:.2f} |")
    print(f"| Geometric mean | | | | {geometric_mean(warm):.2f} | {geometric_mean(first):.2f} |", flush=True)
    return times
