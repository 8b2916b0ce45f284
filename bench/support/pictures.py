"""What the plots have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

COLOURS = {"mapside": "#0058a0", "DuckDB": "#e69f00", "Polars": "#009e73", "Acero": "#999999"}


@contextmanager
def figure_in(path: Path, *grid: int, **options: Any) -> Iterator[tuple[Any, Any]]:
    """Yields what pyplot.subplots returns, and then saves it. The same figures give the same file."""
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.hashsalt": "mapside", "svg.fonttype": "none", "font.size": 9})
    figure, axes = plt.subplots(*grid, layout="constrained", **options)
    yield figure, axes
    figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else {})
