"""The questions of db-benchmark (H2O): mapside beside DuckDB, Polars and Acero, on two threads.

Every system gets the same loaded columns and builds its whole answer, in a process of its own for
each question. Every answer's checksum is compared with DuckDB's.
"""

import argparse
import csv
import json
import sys
import tempfile
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from db_benchmark.questions import QUESTIONS, Question
from support.isolated import Figures, in_own_process, output_of
from support.pictures import COLOURS, figure_in

HERE = Path(__file__).parent
FULL_ROWS = 10_000_000

# The questions that a variant is asked unless --questions names others: those that it changes most.
VARIANTS = {
    "base": list(QUESTIONS),
    "strings": ["q1", "q2", "q3", "q9", "join_medium"],
    "k2": ["q1", "q2", "q3", "q6"],
    "k10": ["q1", "q2", "q5", "q8"],
    "nulls": ["q1", "q2", "q3", "q6", "q9"],
    "sorted": ["q1", "q2", "q3", "q5"],
}


@dataclass
class Row:
    variant: str
    question: Question
    figures: dict[str, Figures]

    def ratio(self, field: str = "warm_ms") -> float:
        """The best peer's time over mapside's."""
        times: dict[str, float] = {name: getattr(of, field) for name, of in self.figures.items()}
        ours = times.pop("mapside")
        return min(times.values()) / ours


def mean_ratio(rows: list[Row], field: str = "warm_ms") -> float:
    """Of db-benchmark's own questions: the sort and the distinct count are ours."""
    theirs = [row for row in rows if row.question.name not in ("sort", "distinct")]
    return geometric_mean(row.ratio(field) for row in theirs or rows)


def run_mapside(program: Path, variant: str, question: Question, data: Path) -> Figures:
    only = f"--benchmark_filter=^{variant}/{question.name}/"
    output = output_of([program, f"--load={data}", only, "--benchmark_format=json"])
    (run,) = json.loads(output)["benchmarks"]
    checksum = [float(number) for number in run["label"].split()]
    return Figures(run["first_ms"], run["real_time"], run["peak_MiB"], checksum)


def run_peer(
    peer: str, variant: str, question: Question, data: Path, options: argparse.Namespace
) -> Figures:
    kept = options.build / "db_peers" / f"{options.rows}-{variant}-{question.name}-{peer}.json"
    if options.reuse_peers and kept.exists():
        return Figures(**json.loads(kept.read_text()))
    figures = in_own_process(HERE / "peers.py", peer, variant, question.name, data)
    kept.parent.mkdir(exist_ok=True)
    kept.write_text(json.dumps(asdict(figures)))
    return figures


def run_variant(variant: str, options: argparse.Namespace) -> list[Row]:
    suffix = f"_{variant}" if variant in ("strings", "nulls") else ""
    program = options.build / "bench" / f"bench_db_benchmark{suffix}"
    questions = [QUESTIONS[name] for name in options.questions or VARIANTS[variant]]
    print(f"\n| {variant} | {' | '.join(COLOURS)} | Best peer / ours | First call |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    rows = []
    with tempfile.TemporaryDirectory(dir=options.build) as directory:
        data = Path(directory)
        save = [f"--rows={options.rows}", f"--save={data}", f"--variant={variant}"]
        output_of([program, *save, *["--joins"] * any(question.joins for question in questions)])
        for question in questions:
            figures = {"mapside": run_mapside(program, variant, question, data)}
            for peer in question.peers():
                figures[peer] = run_peer(peer, variant, question, data, options)
            for name, theirs in figures.items():
                if not theirs.agrees_with(figures["DuckDB"]):
                    sys.exit(
                        f"{variant} {question.name}: {name} has the checksum {theirs.checksum}, "
                        f"and DuckDB {figures['DuckDB'].checksum}"
                    )
            rows.append(row := Row(variant, question, figures))
            cells = " | ".join(str(figures.get(name, "")) for name in COLOURS)
            ratios = f"{row.ratio():.2f} | {row.ratio('first_ms'):.2f}"
            print(f"| {question.title} | {cells} | {ratios} |", flush=True)
    warm, first = (mean_ratio(rows, field) for field in ("warm_ms", "first_ms"))
    print(f"| Geometric mean of db-benchmark's own | | | | | {warm:.2f} | {first:.2f} |")
    return rows


def write_csv(rows: list[Row], path: Path) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["variant", "question", "contender", "first_ms", "warm_ms", "peak_mib"])
        for row in rows:
            for name, of in row.figures.items():
                numbers = (f"{number:.1f}" for number in (of.first_ms, of.warm_ms, of.peak_mib))
                table.writerow([row.variant, row.question.name, name, *numbers])


def draw(rows: list[Row], row_count: int, path: Path) -> None:
    from matplotlib.ticker import LogLocator

    with figure_in(path, 1, 2, figsize=(9, 1.4 + 0.26 * len(rows)), sharey=True) as (figure, (times, ratios)):
        for (name, colour), marker in zip(COLOURS.items(), "osD^"):
            points = [(r.figures[name].warm_ms, y) for y, r in enumerate(rows) if name in r.figures]
            times.scatter([x for x, _ in points], [y for _, y in points], 24, colour, marker=marker,
                          label=name, zorder=3)  # fmt: skip
        times.set(xscale="log", xlabel="milliseconds, warm; lower is better")
        times.set_yticks(range(len(rows)), [row.question.title for row in rows])
        times.invert_yaxis()
        times.grid(alpha=0.3)

        warm = [row.ratio() for row in rows]
        first = [row.ratio("first_ms") for row in rows]
        colours = ["#56b4e9" if ratio >= 1 else "#d55e00" for ratio in warm]
        ratios.barh(range(len(rows)), [ratio - 1 for ratio in warm], 0.6, left=1, color=colours)
        ratios.scatter(first, range(len(rows)), 40, "black", marker="|", label="first call", zorder=3)
        for y, ratio in enumerate(warm):
            ratios.text(1.06 * max(ratio, first[y], 1), y, f"{ratio:.2f}", va="center")
        ratios.axvline(1, color="black", linewidth=0.8)
        ratios.set(xscale="log", xlabel="best peer's time / mapside's; below 1 is a loss")
        ratios.set_xlim(0.8 * min(1, *warm, *first), 1.4 * max(1, *warm, *first))
        for axes in (times, ratios):
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        figure.legend(loc="outside lower center", ncols=5, frameon=False)
        mean = mean_ratio(rows)
        figure.suptitle(f"db-benchmark, {row_count:,} rows, two threads: geometric mean {mean:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)

    def add_list(option: str, known: list[str], default: list[str]) -> None:
        def parse(text: str) -> list[str]:
            names = known if text == "all" else text.split(",")
            if unknown := set(names) - set(known):
                parser.error(f"{option} has no {', '.join(unknown)}; it takes {', '.join(known)}")
            return names

        parser.add_argument(option, type=parse, default=default, help=f"all, or {','.join(known)}")

    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--rows", type=lambda text: int(float(text)), default=FULL_ROWS)
    add_list("--variants", list(VARIANTS), ["base"])
    add_list("--questions", list(QUESTIONS), [])
    parser.add_argument("--reuse-peers", action="store_true", help="take their last figures")
    parser.add_argument("--csv", type=Path, help="default: BUILD/db_benchmark.csv")
    parser.add_argument("--plot", type=Path, help="default: the manual's, after a full base run")
    options = parser.parse_args()

    peers = ", ".join(f"{name} {version(name)}" for name in ("duckdb", "polars", "pyarrow"))
    print(f"{options.rows:,} rows; {peers}. Warm ms (first call's ms; its peak memory).")
    rows = [row for variant in options.variants for row in run_variant(variant, options)]
    write_csv(rows, options.csv or options.build / "db_benchmark.csv")
    base = [row for row in rows if row.variant == "base"]
    if base and options.plot:
        draw(base, options.rows, options.plot)
    elif len(base) == len(QUESTIONS) and options.rows == FULL_ROWS:
        draw(base, options.rows, HERE.parents[1] / "docs/db_benchmark.svg")


if __name__ == "__main__":
    main()
