"""Writes the five TPC-H tables that the queries read, with the specification's columns and distributions.

It is not the reference generator: the random numbers differ, and comments are drawn word by word.
"""

import argparse
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

Random = np.random.Generator
EPOCH = date(1970, 1, 1)
FIRST_ORDER, TODAY, LAST_ORDER = ((day - EPOCH).days for day in [date(1992, 1, 1), date(1995, 6, 17), date(1998, 8, 2)])
KEY, MONEY, TEXT = pl.Int32, pl.Decimal(15, 2), pl.String

SCHEMAS = {
    "nation": dict(n_nationkey=KEY, n_name=TEXT, n_regionkey=KEY, n_comment=TEXT),
    "supplier": dict(
        s_suppkey=KEY, s_name=TEXT, s_address=TEXT, s_nationkey=KEY, s_phone=TEXT, s_acctbal=MONEY, s_comment=TEXT
    ),
    "customer": dict(
        c_custkey=KEY, c_name=TEXT, c_address=TEXT, c_nationkey=KEY, c_phone=TEXT, c_acctbal=MONEY,
        c_mktsegment=TEXT, c_comment=TEXT,
    ),
    "orders": dict(
        o_orderkey=KEY, o_custkey=KEY, o_orderstatus=TEXT, o_totalprice=MONEY, o_orderdate=pl.Date,
        o_orderpriority=TEXT, o_clerk=TEXT, o_shippriority=KEY, o_comment=TEXT,
    ),
    "lineitem": dict(
        l_orderkey=KEY, l_partkey=KEY, l_suppkey=KEY, l_linenumber=KEY, l_quantity=MONEY, l_extendedprice=MONEY,
        l_discount=MONEY, l_tax=MONEY, l_returnflag=TEXT, l_linestatus=TEXT, l_shipdate=pl.Date,
        l_commitdate=pl.Date, l_receiptdate=pl.Date, l_shipinstruct=TEXT, l_shipmode=TEXT, l_comment=TEXT,
    ),
}  # fmt: skip

NATIONS = (
    "ALGERIA,ARGENTINA,BRAZIL,CANADA,EGYPT,ETHIOPIA,FRANCE,GERMANY,INDIA,INDONESIA,IRAN,IRAQ,JAPAN,JORDAN,KENYA,"
    "MOROCCO,MOZAMBIQUE,PERU,CHINA,ROMANIA,SAUDI ARABIA,VIETNAM,RUSSIA,UNITED KINGDOM,UNITED STATES"
).split(",")
REGIONS = [0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2, 4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1]
SEGMENTS = ["AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY", "HOUSEHOLD"]
PRIORITIES = ["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"]
INSTRUCTIONS = ["DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"]
MODES = ["REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"]
# So many that about 1% of the orders' comments match query 13's pattern.
WORDS = (
    "special requests packages accounts deposits foxes ideas theodolites instructions excuses platelets asymptotes "
    "sleep wake are cajole haggle nag use boost furiously slyly carefully blithely quickly fluffily regular final "
    "ironic, even, bold pending unusual express about above after among the along. across."
).split()


def choice(random: Random, texts: list[str], count: int) -> pl.Series:
    return pl.Series(texts).gather(random.integers(0, len(texts), count))


def comments(random: Random, shortest: int, longest: int, count: int) -> pl.Series:
    """Stretches of one long text. Rows share at most 200,000 different ones."""
    text = " ".join(random.choice(WORDS, 100_000))
    kinds = min(count, 200_000)
    starts = random.integers(0, len(text) - longest, kinds)
    lengths = random.integers(shortest, longest + 1, kinds)
    return choice(random, [text[start : start + length] for start, length in zip(starts, lengths)], count)


def numbered(prefix: str, numbers: np.ndarray) -> pl.Series:
    return prefix + pl.Series(numbers).cast(TEXT).str.zfill(9)


def company(random: Random, prefix: str, count: int) -> list[object]:
    """The columns with which both suppliers and customers begin."""
    keys = np.arange(1, count + 1)
    nations = random.integers(0, 25, count)
    parts = random.integers([100, 100, 1000], [1000, 1000, 10000], (count, 3))
    phones = [f"{nation + 10}-{a}-{b}-{c}" for nation, (a, b, c) in zip(nations, parts)]
    balances = random.integers(-99_999, 1_000_000, count)
    return [keys, numbered(prefix, keys), comments(random, 10, 40, count), nations, phones, balances]


def make_columns(scale: float) -> dict[str, list[object]]:
    """Money is in hundredths, and dates are days since 1970."""
    random = np.random.default_rng(1)
    suppliers, customers, parts, orders, clerks = (
        max(round(scale * count), 4) for count in [10_000, 150_000, 200_000, 1_500_000, 1_000]
    )

    # Orders use 8 keys of every 32, and no customer whose key is a multiple of 3.
    number = np.arange(1, orders + 1)
    order_keys = number // 8 * 32 + number % 8
    buyers = random.integers(0, customers - customers // 3, orders) * 3 // 2 + 1
    order_days = random.integers(FIRST_ORDER, LAST_ORDER + 1, orders)
    sizes = random.integers(1, 8, orders)
    firsts = np.cumsum(sizes) - sizes
    lines = int(sizes.sum())

    part = random.integers(1, parts + 1, lines)
    supplier = (part + random.integers(0, 4, lines) * (suppliers // 4 + (part - 1) // suppliers)) % suppliers + 1
    quantity = random.integers(1, 51, lines)
    price = quantity * (90_000 + part // 10 % 20_001 + 100 * (part % 1000))
    discount, tax = random.integers(0, 11, lines), random.integers(0, 9, lines)
    ordered = np.repeat(order_days, sizes)
    shipped, due = ordered + random.integers(1, 122, lines), ordered + random.integers(30, 91, lines)
    received = shipped + random.integers(1, 31, lines)
    is_open = (shipped > TODAY).astype(np.int64)
    open_lines = np.add.reduceat(is_open, firsts)

    return {
        "nation": [np.arange(25), NATIONS, REGIONS, comments(random, 31, 114, 25)],
        "supplier": [*company(random, "Supplier#", suppliers), comments(random, 25, 100, suppliers)],
        "customer": [
            *company(random, "Customer#", customers),
            choice(random, SEGMENTS, customers),
            comments(random, 29, 116, customers),
        ],
        "orders": [
            order_keys,
            buyers,
            pl.Series(["F", "P", "O"]).gather(np.sign(open_lines) + (open_lines == sizes)),
            np.add.reduceat(price * (100 - discount) // 100 * (100 + tax) // 100, firsts),
            order_days,
            choice(random, PRIORITIES, orders),
            numbered("Clerk#", random.integers(1, clerks + 1, orders)),
            np.zeros(orders, np.int32),
            comments(random, 19, 78, orders),
        ],
        "lineitem": [
            np.repeat(order_keys, sizes),
            part,
            supplier,
            np.arange(lines) - np.repeat(firsts, sizes) + 1,
            100 * quantity,
            price,
            discount,
            tax,
            pl.Series(["R", "A", "N"]).gather(np.where(received <= TODAY, random.integers(0, 2, lines), 2)),
            pl.Series(["F", "O"]).gather(is_open),
            shipped,
            due,
            received,
            choice(random, INSTRUCTIONS, lines),
            choice(random, MODES, lines),
            comments(random, 10, 43, lines),
        ],
    }


def typed(values: object, kind: pl.DataType) -> pl.Series:
    column = pl.Series(values).cast(kind)
    return column / 100 if kind == MONEY else column


def generate(scale: float, directory: Path, bars: bool = False) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, columns in make_columns(scale).items():
        schema = SCHEMAS[name]
        table = pl.DataFrame({column: typed(values, schema[column]) for column, values in zip(schema, columns)})
        if bars:
            table.write_csv(directory / f"{name}.tbl", separator="|", include_header=False, line_terminator="|\n")
        else:
            table.write_csv(directory / f"{name}.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scale", type=float, help="1 gives 6 million line items, in about 1 GB")
    parser.add_argument("directory", type=Path)
    parser.add_argument("--bars", action="store_true", help="write .tbl files, as the reference generator does")
    generate(**vars(parser.parse_args()))
