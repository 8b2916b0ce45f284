"""The files that the questions are asked of. Every value is a hash of its row's number."""

import gzip
import shutil
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

PARTS = 4


def pick(salt: int, count: int) -> str:
    return f"(hash(i, {salt}) % {count})::BIGINT"


def token(seed: str, length: int) -> str:
    return f"left(sha256(({seed})::VARCHAR), {length})"


def events(first: int, last: int, total: int) -> str:
    """Shaped like JSONBench's events from Bluesky: about 480 bytes each, and four for each user."""
    did = f"'did:plc:' || {token(f'({pick(1, total // 3)} * {pick(2, 1000)} // 999)', 24)}"
    link = "{{'cid': 'bafyrei' || {}, 'uri': 'at://did:plc:' || {} || '/app.bsky.feed.post/' || {}}}"
    subject, root = (link.format(token(f"i + {n}", 52), token(f"i * {n}", 24), token(f"i - {n}", 13)) for n in (2, 3))
    words = "['so', 'what a day', 'café ☕', 'they said \"no\"', 'the weather is fine', 'look at this', e'a\\nb']"
    text = f"array_to_string(list_transform(range(2 + {pick(3, 20)}), lambda n: {words}[1 + (hash(i, n) % 7)::INT]), ' ')"
    stamp = "strftime(make_timestamp(time_us), '%Y-%m-%dT%H:%M:%S.%gZ')"
    return f"""
        WITH drawn AS (
          SELECT i, {did} AS did, 1732206349000167 + i * (86400000000 // {total}) AS time_us, {pick(4, 100)} AS lot,
                 'app.bsky.' || CASE WHEN lot < 45 THEN 'feed.like' WHEN lot < 80 THEN 'graph.follow'
                   WHEN lot < 89 THEN 'feed.post' WHEN lot < 95 THEN 'feed.repost' WHEN lot < 97 THEN 'graph.block'
                   WHEN lot < 98 THEN 'actor.profile' ELSE 'graph.listitem' END AS collection,
                 CASE WHEN {pick(5, 20)} = 0 THEN 'delete' ELSE 'create' END AS operation
          FROM range({first}, {last}) numbers(i))
        SELECT CASE WHEN lot = 99 THEN to_json({{'did': did, 'time_us': time_us, 'kind': 'identity',
                      'identity': {{'did': did, 'handle': {token('i', 10)} || '.bsky.social', 'seq': i}}}})
          ELSE to_json({{'did': did, 'time_us': time_us, 'kind': 'commit', 'commit': {{
            'rev': {token('i', 13)}, 'operation': operation, 'collection': collection, 'rkey': {token('-i', 13)},
            'record': CASE WHEN collection LIKE '%.post'
              THEN to_json({{'$type': collection, 'createdAt': {stamp}, 'langs': ['en'],
                            'reply': {{'parent': {subject}, 'root': {root}}}, 'text': {text}}})
              WHEN collection LIKE '%.feed.%' THEN to_json({{'$type': collection, 'createdAt': {stamp}, 'subject': {subject}}})
              ELSE to_json({{'$type': collection, 'createdAt': {stamp}, 'subject': 'did:plc:' || {token('i * 2', 24)}}}) END,
            'cid': 'bafyrei' || {token('i + 1', 52)}}}}}) END
        FROM drawn ORDER BY i"""


def sales(rows: int) -> str:
    return f"""
        SELECT 'city ' || {token(pick(1, 900), 6)} AS city, ['web', 'shop', 'phone'][1 + {pick(2, 3)}] AS channel,
               {pick(3, 400000)} AS customer, 1 + {pick(4, 20)} AS quantity, ({pick(5, 100000)} / 100)::DOUBLE AS amount
        FROM range({rows}) numbers(i)"""


def write_gzip(plain: Path, packed: Path) -> None:
    with plain.open("rb") as source, gzip.open(packed, "wb", compresslevel=6) as target:
        shutil.copyfileobj(source, target)


def write_files(directory: Path, event_count: int) -> None:
    """There are eight times as many sales as events, and twice as many again in Parquet."""
    connection = duckdb.connect()
    with (directory / "events.jsonl").open("wb") as whole:
        for part in range(PARTS):
            path = directory / "part.jsonl"
            query = events(event_count * part // PARTS, event_count * (part + 1) // PARTS, event_count)
            connection.execute(f"COPY ({query}) TO '{path}' (FORMAT csv, HEADER false, QUOTE '', DELIMITER '\t')")
            write_gzip(path, directory / f"events-{part}.jsonl.gz")
            whole.write(path.read_bytes())
            path.unlink()

    table = directory / "sales.csv"
    connection.execute(f"COPY ({sales(8 * event_count)}) TO '{table}'")
    write_gzip(table, directory / "sales.csv.gz")
    with table.open("rb") as source, pa.CompressedOutputStream(str(directory / "sales.csv.zst"), "zstd") as target:
        shutil.copyfileobj(source, target)
    connection.execute(f"COPY ({sales(16 * event_count)}) TO '{directory / 'sales.parquet'}'")
    pq.write_table(pq.read_table(directory / "sales.parquet"), directory / "pyarrow.parquet")
