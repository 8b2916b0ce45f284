"""from_arrow and to_arrow against pyarrow, Polars and DuckDB: round_trips.py LIBRARY [TEST...]"""

import ctypes
import faulthandler
import random
import sys
import threading
import unittest
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Protocol

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

# Unlike CDLL, PyDLL calls with Python's lock held.
LIBRARY = ctypes.PyDLL(sys.argv.pop(1))
LIBRARY.run.argtypes = [ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p]
LIBRARY.run.restype = ctypes.c_char_p
pointer_in = ctypes.pythonapi.PyCapsule_GetPointer
pointer_in.argtypes = [ctypes.py_object, ctypes.c_char_p]
pointer_in.restype = ctypes.c_void_p

RANDOM = np.random.default_rng(1)
TEXTS = ["", "short", None, "twelve chars", "thirteen char", "é" * 40, None, "short", "z"]
NOTHING = pa.table({"x": [0]})


class Producer(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class Refused(Exception):
    pass


def stream_from(program: str, producer: Producer) -> pa.RecordBatchReader:
    capsule = producer.__arrow_c_stream__()
    out = (ctypes.c_void_p * 5)()
    error = LIBRARY.run(program.encode(), pointer_in(capsule, b"arrow_array_stream"), out)
    if error is not None:
        raise Refused(error.decode())
    return pa.RecordBatchReader._import_from_c(ctypes.addressof(out))


def run(program: str, producer: Producer) -> pa.Table:
    table = stream_from(program, producer).read_all()
    table.validate(full=True)
    return table


def in_pieces(values: pa.Array) -> pa.Table:
    """Long enough for several runs, and with offsets that are not whole bytes of a bitmap."""
    if pa.types.is_dictionary(values.type):
        indices = pa.concat_arrays([values.indices] * 400)
        long = pa.DictionaryArray.from_arrays(indices, values.dictionary)
    else:
        long = pa.concat_arrays([values] * 400)
    return pa.table({"x": pa.chunked_array([long[3:], long[:0], long[1:2], values])})


def totals_by_pyarrow(table: pa.Table) -> pa.Table:
    plain = table.cast(pa.schema({"key": pa.string(), "value": pa.int64()}))
    aggregates = [("value", name) for name in ("sum", "first", "last")]
    totals = plain.group_by("key", use_threads=False).aggregate(aggregates)
    return totals.rename_columns(["key", "sum", "first", "last"])


def random_records(rows: int, keys: int) -> pa.Table:
    names = pa.array([f"key {'x' * (i % 15)}{i}" if i else None for i in range(keys)])
    return pa.table(
        {"key": names.take(RANDOM.integers(0, keys, rows)), "value": RANDOM.integers(-9, 99, rows)}
    )


class Types(unittest.TestCase):
    def check(self, program: str, values: pa.Array, written: pa.DataType) -> None:
        with self.subTest(program=program, type=values.type):
            table = in_pieces(values)
            column = run(program, table)["x"]
            self.assertEqual(column.type, written)
            if pa.types.is_dictionary(values.type):
                table = table.cast(pa.schema({"x": values.type.value_type}))
            self.assertTrue(column.equals(table["x"].cast(written)))

    def test_integers_widen(self) -> None:
        for program, sources in {
            "int8": "int8",
            "uint16": "uint8 uint16",
            "int64": "int8 uint8 int16 uint16 int32 uint32 int64",
            "uint64": "uint32 uint64",
            "float": "int16 uint16",
            "double": "int8 int32 uint32",
        }.items():
            for source in sources.split():
                limits = np.iinfo(source)
                values = pa.array([limits.min, None, limits.max, 1, 0], source)
                self.check(program, values, pa.type_for_alias(program))

    def test_floats_widen(self) -> None:
        for source in ("float16", "float32", "float64"):
            limits = np.finfo(source)
            numbers = np.array([limits.min, limits.smallest_subnormal, -np.inf, 0.3, 0], source)
            self.check("double", pa.array(numbers, mask=numbers == 0), pa.float64())
        self.check("float", pa.array([1.5, None, -2.0], "float32"), pa.float32())

    def test_decimals_of_any_width(self) -> None:
        prices = [Decimal("19.99"), None, Decimal("-0.01"), Decimal(0), Decimal("-12345.60")]
        for kind in (pa.decimal32(9, 3), pa.decimal64(12, 2), pa.decimal128(38, 2), pa.decimal256(60, 40)):
            self.check("Decimal<2>", pa.array(prices, kind), pa.decimal128(19, 2))
        coded = pa.DictionaryArray.from_arrays([4, 1, None, 0], pa.array(prices, pa.decimal128(7, 2)))
        self.check("Decimal<2>", coded, pa.decimal128(19, 2))

    def test_a_decimal_is_read_exactly_or_refused(self) -> None:
        rng = random.Random(1)
        widths = [(pa.decimal32, 9), (pa.decimal64, 18), (pa.decimal128, 38), (pa.decimal256, 76)]
        outcomes = {"exact": 0, "more digits": 0, "out of the range": 0}
        for _ in range(2500):
            (make, precision), ours = rng.choice(widths), rng.choice([0, 2, 18])
            theirs = rng.choice([ours, rng.randint(-3, precision)])
            edge = 2 ** rng.choice([0, 31, 32, 63, 63, 64, 96, 128]) + rng.randint(-1, 1)
            size = rng.choice([edge, edge // 10 ** max(ours - theirs, 0), rng.getrandbits(rng.randint(1, 70))])
            units = rng.choice([1, -1]) * size * 10 ** max(theirs - ours - rng.choice([0, 0, 1]), 0)
            if abs(units) >= 10**precision:
                continue
            kind = make(precision, theirs)
            cell = pa.py_buffer(units.to_bytes(kind.byte_width, sys.byteorder, signed=True))
            table = pa.table({"x": pa.Array.from_buffers(kind, 1, [None, cell])})
            wanted = units * Fraction(10) ** (ours - theirs)
            fits = -(2**63) <= wanted < 2**63
            outcome = "more digits" if wanted.denominator != 1 else "exact" if fits else "out of the range"
            outcomes[outcome] += 1
            with self.subTest(units=units, type=kind, scale=ours):
                if outcome == "exact":
                    self.assertEqual(Fraction(run(f"Decimal<{ours}>", table)["x"][0].as_py()) * 10**ours, wanted)
                else:
                    with self.assertRaisesRegex((Refused, ValueError), f'"x" has .*Decimal<{ours}>.*{outcome}'):
                        run(f"Decimal<{ours}>", table)
        self.assertGreater(min(outcomes.values()), 100)

    def test_decimals_to_and_from_polars_and_duckdb(self) -> None:
        prices = [Decimal("-92233720368547758.08"), None, Decimal("19.99")]
        frame = pl.DataFrame({"x": prices}, {"x": pl.Decimal(38, 2)})
        self.assertEqual(pl.DataFrame(stream_from("Decimal<2>", frame))["x"].to_list(), prices)
        database = duckdb.connect()
        database.register("ours", stream_from("Decimal<2>", frame))
        self.assertEqual([x for (x,) in database.sql("FROM ours").fetchall()], prices)
        total = database.sql("SELECT sum(x::DECIMAL(9, 1)) AS x FROM (VALUES (0.1), (0.2)) AS t(x)")
        self.assertEqual(run("Decimal<2>", total)["x"].to_pylist(), [Decimal("0.30")])

    def test_booleans(self) -> None:
        self.check("bool", pa.array([True, False, None, False, True]), pa.bool_())

    def test_text_and_binary(self) -> None:
        for kind in (pa.string(), pa.large_string(), pa.string_view()):
            self.check("string", pa.array(TEXTS, kind), pa.large_string())
        for kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
            self.check("bytes", pa.array([b"\xff\0" * 9, None, b"", b"\x80"], kind), pa.large_binary())
        self.check("bytes", pa.array([b"ab\0", None, b"\xfe12"], pa.binary(3)), pa.large_binary())

    def test_times(self) -> None:
        counts = [-719162, None, 0, 20000, -1]
        dates = pa.array(counts, pa.date32())
        for program in ("sys_days", "year_month_day"):
            self.check(program, dates, pa.date32())
            self.check(program, dates.cast(pa.date64()), pa.date32())
        for zone in (None, "UTC", "Asia/Tokyo"):
            self.check("sys_time<us>", pa.array(counts, pa.timestamp("us", zone)), pa.timestamp("us", "UTC"))
        self.check("local_seconds", pa.array(counts, pa.timestamp("s")), pa.timestamp("s"))
        self.check("nanoseconds", pa.array(counts, pa.duration("ns")), pa.duration("ns"))

    def test_dictionaries_with_offsets_and_nulls(self) -> None:
        for index in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"):
            indices = pa.array([4, None, 0, 1, 3, 4], index)
            self.check("string", pa.DictionaryArray.from_arrays(indices, pa.array(TEXTS)[1:]), pa.large_string())
        numbers = pa.array([9, 8, None, 7, 6, 5], "int16")[1:]
        self.check("int64", pa.DictionaryArray.from_arrays(indices, numbers), pa.int64())

    def test_a_column_of_the_null_type(self) -> None:
        self.check("double", pa.nulls(3), pa.float64())

    def test_an_offset_on_the_batch_adds_to_its_children(self) -> None:
        rows = pa.StructArray.from_arrays([pa.array(TEXTS)[1:]], ["x"])[2:7]
        self.assertEqual(run("string", pa.chunked_array([rows]))["x"].to_pylist(), TEXTS[3:8])

    def test_nulls_outside_the_rows_do_not_matter(self) -> None:
        rows = pa.StructArray.from_arrays([pa.array([None, 1, 2, None], "int32")], ["x"])[1:3]
        self.assertEqual(run("int32, never null", pa.chunked_array([rows]))["x"].to_pylist(), [1, 2])

    def test_nested_rows(self) -> None:
        stops = [{"f0": "b", "f1": None}, {"f0": "c", "f1": False}]
        self.assertEqual(
            run("nested", NOTHING).to_pydict(),
            {"size": [2, None, 1], "name": ["a", None, ""], "open": [True, None, None], "stops": [stops, None, []]},
        )

    def test_text_that_is_not_utf8_is_written_as_binary(self) -> None:
        for bad in (b"\xff", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"12345678\xe2\x82"):
            table = run("text and bytes", pa.table({"x": [b"fine", bad]}))
            self.assertEqual(table.schema.types, [pa.string(), pa.binary()])
            self.assertEqual(table["x"].to_pylist(), [b"fine", bad])
            with self.assertRaisesRegex(OSError, "not UTF-8"):
                run("string", pa.table({"x": [bad]}))
        edges = "\x7f\x80\u07ff\u0800\ud7ff\ue000\U00010000\U0010ffff"
        self.assertEqual(run("text and bytes", pa.table({"x": [edges]}))["x"].to_pylist(), [edges])

    def test_over_two_gibibytes_of_text(self) -> None:
        sizes = [pc.sum(pc.binary_length(batch["x"])).as_py() for batch in stream_from("much text", NOTHING)]
        self.assertEqual(sum(sizes), 2200 << 20)
        self.assertLessEqual(max(sizes), 5 << 20)
        in_one_row = stream_from("much text in a list", NOTHING).schema.field("x").type
        self.assertEqual(in_one_row, pa.large_list(pa.large_string()))


class Refusals(unittest.TestCase):
    def test_types_of_another_kind(self) -> None:
        for program, kind, found in [
            ("int64", pa.bool_(), "bool"),
            ("int64", pa.timestamp("s"), r"timestamp\[s\]"),
            ("int64", pa.run_end_encoded(pa.int32(), pa.int64()), "another type"),
            ("string", pa.list_(pa.string()), "list"),
            ("int64", pa.dictionary(pa.int32(), pa.string()), "utf8"),
            ("local_seconds", pa.timestamp("s", "UTC"), r"timestamp\[s\]"),
        ]:
            with self.subTest(program=program, type=kind):
                with self.assertRaisesRegex(Refused, f'column "x" is {found}'):
                    run(program, pa.schema({"x": kind}).empty_table())

    def test_a_dictionary_of_dictionaries(self) -> None:
        inner = pa.DictionaryArray.from_arrays(pa.array([2, 1, 0]), pa.array([100, 200, 300]))
        with self.assertRaisesRegex(Refused, '"x" is a dictionary of dictionaries'):
            run("int64", pa.table({"x": pa.DictionaryArray.from_arrays(pa.array([0, 1, 2]), inner)}))

    def test_polars_can_read_any_message(self) -> None:
        for message, shown in ((b"caf\xe9", "caf\ufffd"), (("é" * 2000).encode(), "é" * 1023)):
            with self.assertRaisesRegex(pl.exceptions.ComputeError, shown):
                pl.DataFrame(stream_from("failing", pa.table({"x": [message]})))

    def test_names(self) -> None:
        with self.assertRaisesRegex(Refused, '"x" is missing: there are "a", "b"'):
            run("int64", pa.table({"a": [1], "b": [2]}))
        with self.assertRaisesRegex(Refused, '"x" is ambiguous: 2 columns'):
            run("int64", pa.table([[1], [2]], names=["x", "x"]))
        unused_twice = pa.table([[1], [2], [3]], names=["y", "x", "y"])
        self.assertEqual(run("int64", unused_twice)["x"].to_pylist(), [2])

    def test_a_null_where_there_can_be_none(self) -> None:
        for values in (pa.array([1, None]), pa.DictionaryArray.from_arrays([0, 1], [1, None])):
            with self.assertRaisesRegex(Refused, '"value" has a null'):
                run("totals", pa.table({"key": ["a", "b"], "value": values}))

    def test_a_producers_error_arrives_and_nothing_leaks(self) -> None:
        schema = random_records(1, 2).schema

        def batches() -> Iterator[pa.RecordBatch]:
            for _ in range(30):
                yield from random_records(5000, 10).to_batches()
            raise ValueError("the disk is on fire")

        before = pa.total_allocated_bytes()
        with self.assertRaisesRegex(Refused, "the disk is on fire"):
            run("totals", pa.RecordBatchReader.from_batches(schema, batches()))
        self.assertEqual(pa.total_allocated_bytes(), before)


class GroupBy(unittest.TestCase):
    def check(self, producer: Producer, expected: pa.Table) -> None:
        ours = run("totals", producer).select(expected.column_names).sort_by("key")
        self.assertEqual(ours.to_pydict(), expected.cast(ours.schema).sort_by("key").to_pydict())

    def test_pyarrow_in_batches_of_any_size(self) -> None:
        table = random_records(150_000, 3000)
        for encoded in (table, table.set_column(0, "key", table["key"].dictionary_encode())):
            for rows in (150_000, 37):
                self.check(pa.Table.from_batches(encoded.to_batches(rows)), totals_by_pyarrow(table))

    def test_workers_read_a_generator_once_the_lock_is_released(self) -> None:
        table = random_records(400_000, 100)
        threads = set()

        def batches() -> Iterator[pa.RecordBatch]:
            for batch in table.to_batches(2000):
                threads.add(threading.get_ident())
                yield pa.record_batch({"key": batch["key"], "value": batch["value"].to_numpy()})

        faulthandler.dump_traceback_later(120, exit=True)
        self.addCleanup(faulthandler.cancel_dump_traceback_later)
        self.check(pa.RecordBatchReader.from_batches(table.schema, batches()), totals_by_pyarrow(table))
        self.assertTrue(threads - {threading.get_ident()})

    def test_an_empty_stream(self) -> None:
        table = random_records(0, 2)
        self.check(pa.RecordBatchReader.from_batches(table.schema, []), totals_by_pyarrow(table))

    def test_dictionaries_that_change_and_repeat_entries(self) -> None:
        batches = []
        for batch in range(12):
            indices = RANDOM.integers(-1, len(TEXTS), 9000)
            entries = pa.array(TEXTS[batch // 2 :] + TEXTS[: batch // 2])
            keys = pa.DictionaryArray.from_arrays(pa.array(indices, mask=indices < 0), entries)
            batches.append(pa.record_batch({"key": keys, "value": RANDOM.integers(0, 9999, 9000)}))
        table = pa.Table.from_batches(batches)
        self.check(table, totals_by_pyarrow(table))

    def test_a_dictionary_too_large_for_codes(self) -> None:
        entries = pa.array(np.arange(270_000) % 1000).cast(pa.string())
        keys = pa.DictionaryArray.from_arrays(RANDOM.integers(0, 270_000, 100_000), entries)
        table = pa.table({"key": keys, "value": np.arange(100_000)})
        self.check(pa.Table.from_batches(table.to_batches(50_000)), totals_by_pyarrow(table))

    def test_polars(self) -> None:
        frame = pl.DataFrame(random_records(60_000, 500))[11:]
        value = pl.col("value")
        expected = frame.group_by("key").agg(sum=value.sum(), first=value.first(), last=value.last())
        for kind in (pl.String, pl.Categorical):
            self.check(frame.cast({"key": kind}), expected.to_arrow())
        self.assertTrue(pl.DataFrame(stream_from("totals", frame)).sort("key").equals(expected.sort("key")))

    def test_duckdb(self) -> None:
        database = duckdb.connect()
        database.from_arrow(random_records(60_000, 500)).create("records")
        database.execute("CREATE TYPE keys AS ENUM (SELECT DISTINCT key FROM records WHERE key NOTNULL)")
        totals = "SELECT key, sum(value)::BIGINT AS sum FROM records GROUP BY key"
        expected = database.sql(totals).to_arrow_table()
        for kind in ("VARCHAR", "keys"):
            self.check(database.sql(f"SELECT key::{kind} AS key, value FROM records"), expected)
        database.register("ours", stream_from("totals", database.table("records")))
        missing = database.sql(f"{totals} EXCEPT SELECT key, sum FROM ours")
        self.assertEqual(missing.fetchall(), [])

    def test_groups_from_disk_become_lists(self) -> None:
        numbers = np.minimum(RANDOM.integers(0, 600, 80_000), 300).astype(np.int16)
        texts = random_records(80_000, 50)["key"]
        table = pa.table({"text": texts, "flag": RANDOM.random(80_000) < 0.5, "number": numbers})
        groups = table.group_by(["number", "flag"], use_threads=False).aggregate([("text", "list")])
        order = [("number", "ascending"), ("flag", "ascending")]
        self.assertEqual(
            run("groups on disk", pa.Table.from_batches(table.to_batches(3000))).sort_by(order).to_pydict(),
            groups.rename_columns(["number", "flag", "texts"]).sort_by(order).to_pydict(),
        )


if __name__ == "__main__":
    unittest.main()
