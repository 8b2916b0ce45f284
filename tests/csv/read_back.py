"""DuckDB, Polars and pandas, told no types, read what write_tables.cpp wrote."""

import datetime
import math
import sys
import unittest
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl

FOLDER = Path(sys.argv.pop())
DAY = datetime.date(2024, 3, 4)
MIDNIGHT = datetime.datetime(2024, 3, 4, tzinfo=datetime.UTC)


def with_duckdb(path):
    return duckdb.read_csv(str(path)).pl().to_dict(as_series=False)


def with_polars(path):
    return pl.read_csv(path, try_parse_dates=True).to_dict(as_series=False)


def with_pandas(path):
    """It drops empty lines, guesses no dates and rounds floats, unless it is told otherwise."""
    dates = ["day", "time"] if path.stem == "mixed" else []
    table = pd.read_csv(path, skip_blank_lines=False, parse_dates=dates, float_precision="round_trip")
    if dates:
        table["day"] = table["day"].dt.date
    return {name: [None if pd.isna(cell) else cell for cell in table[name]] for name in table}


class ReadBack(unittest.TestCase):
    def check(self, name, expected):
        for read in (with_duckdb, with_polars, with_pandas):
            with self.subTest(read.__name__):
                self.assertTrue(read(FOLDER / f"{name}.csv") == expected)

    def test_every_type_with_rows_of_nulls(self):
        columns = {
            "text": ['a,"b"\nc', "\\.", "-"],
            "count": [-1, None, 1 << 40],
            "+/-": [1.0, 0.1, None],
            "flag": [True, False, None],
            "money": [1.0, -0.05, None],
            "day": [DAY, None, DAY + datetime.timedelta(1)],
            "time": [MIDNIGHT + datetime.timedelta(seconds=1.5), None, MIDNIGHT],
        }
        self.check("mixed", {name: [None, *cells, None] for name, cells in columns.items()})

    def test_whole_floats_are_floats(self):
        self.check("whole", {"x": [1.0] * 30000 + [2.5]})
        self.check("large", {"x": [1e15] * 30000 + [2.5, 1e-7, 1e300]})

    def test_one_column_with_nulls(self):
        self.check("column", {"x": [None, 1, None, 2]})

    def test_nan_and_infinity(self):
        for read in (with_duckdb, with_polars, with_pandas):
            with self.subTest(read.__name__):
                *nans, high, low, last = read(FOLDER / "odd.csv")["x"]
                self.assertEqual((len(nans), high, low, last), (30001, math.inf, -math.inf, 2.5))
                self.assertTrue(all(x is None if read is with_pandas else math.isnan(x) for x in nans))


unittest.main()
