"""The oracle for examples/access_log.cpp.

    access_log.py invent LINES    prints a log
    access_log.py answer FILE     prints what the example should, as DuckDB computes it
"""

import random
import sys
from datetime import UTC, datetime, timedelta, timezone

import duckdb

LOAD = r"""
CREATE TABLE log AS
WITH lines AS (
    SELECT unnest(parts) AS line, generate_subscripts(parts, 1) AS number
    FROM (SELECT string_split(content, chr(10)) AS parts FROM read_text(?))
), fields AS (
    SELECT number, unnest(regexp_extract(
        line, '^(\S+) .*? \[(.*?)\] "((?:[^"\\]|\\.)*)" (\d+) (\S+)',
        ['client', 'stamp', 'request', 'status', 'bytes']))
    FROM lines WHERE line <> ''
)
SELECT number, client, status::INT AS status, nullif(bytes, '-')::BIGINT AS bytes,
       epoch(strptime(stamp, '%d/%b/%Y:%H:%M:%S %z'))::BIGINT AS time,
       if(request LIKE '% %', regexp_extract(request, ' ([^ ?]*)', 1), '-') AS page
FROM fields
"""

QUESTIONS = [
    """SELECT DATE '1970-01-01' + (time // 86400)::INT AS day, count(*) AS requests,
              count(DISTINCT client) AS clients, count(*) FILTER (status >= 400) AS errors,
              coalesce(sum(bytes), 0) AS bytes
       FROM log GROUP BY 1 ORDER BY 1""",
    """SELECT page AS "busiest page", count(*) AS requests
       FROM log GROUP BY 1 ORDER BY 2 DESC, 1 DESC LIMIT 10""",
    """SELECT status, page AS "failing page", count(*) AS requests
       FROM log WHERE status >= 400 GROUP BY 1, 2 HAVING count(*) >= 3 ORDER BY 1, 2""",
    """SELECT coalesce(name, 'other') AS outcome, count(*) AS requests
       FROM log LEFT JOIN (VALUES (1, 'informational'), (2, 'success'), (3, 'redirection'),
                                  (4, 'client error'), (5, 'server error')) AS names(class, name)
                ON status // 100 = class
       GROUP BY 1 ORDER BY 1""",
    """SELECT client AS "frequent visitor", count(*) FILTER (idle IS NULL OR idle > 1800) AS visits,
              first(page ORDER BY time DESC, number) AS "last page"
       FROM (SELECT *, time - lag(time) OVER (PARTITION BY client ORDER BY time) AS idle FROM log)
       GROUP BY 1 ORDER BY 2 DESC, 1 DESC LIMIT 10""",
]


def invent(lines: int) -> None:
    """Times are out of order and in several zones. Whole minutes make ties and exact half hours."""
    draw = random.Random(1)
    start = datetime(2024, 2, 27, tzinfo=UTC)
    zones = [timezone(timedelta(minutes=offset)) for offset in (0, -420, 330)]
    for _ in range(lines):
        time = (start + timedelta(minutes=draw.randrange(6000))).astimezone(draw.choice(zones))
        page = f"/item/{int(draw.paretovariate(0.6))}" + draw.choice(["", "", "?from=mail"])
        request = draw.choices([f"GET {page} HTTP/1.1", "-", r"GET /\"odd\" HTTP/1.0"], [60, 1, 1])[0]
        status = draw.choices([200, 304, 404, 500, 999], [80, 10, 7, 2, 1])[0]
        size = "-" if status == 304 else draw.randrange(10**9)
        tail = draw.choice(["", ' "-" "Browser/1.0 (a \\"quoted\\" name)"'])
        print(
            f"203.0.113.{draw.randrange(250)} - {draw.choice(['-', 'ann'])} "
            f'[{time:%d/%b/%Y:%H:%M:%S %z}] "{request}" {status} {size}{tail}'
        )


def answer(path: str) -> None:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    database.execute(LOAD, [path])
    tables = []
    for question in QUESTIONS:
        result = database.execute(question)
        rows = [[column[0] for column in result.description], *result.fetchall()]
        tables.append("\n".join("\t".join(map(str, row)) for row in rows))
    print("\n\n".join(tables))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["invent", count]:
            invent(int(count))
        case ["answer", file]:
            answer(file)
        case _:
            sys.exit(__doc__)
