"""The questions of db-benchmark, with a sort and a distinct count."""

from dataclasses import dataclass

AceroAggregate = tuple[str | list[str], str]


@dataclass(frozen=True)
class Question:
    name: str
    title: str
    keys: list[str]
    values: list[str]
    sql: str
    acero: tuple[AceroAggregate, ...] = ()  # Empty where Acero has no exact aggregate.
    joins: str = ""  # The right side's table.
    outer: bool = False

    def peers(self) -> list[str]:
        return ["DuckDB", "Polars"] + (["Acero"] if self.acero or self.joins else [])


def grouping(
    name: str, title: str, keys: str, values: str, select: str, *acero: AceroAggregate
) -> Question:
    by = keys.replace(" ", ", ")
    sql = f"SELECT {by}, {select} FROM x GROUP BY {by}"
    return Question(name, title, keys.split(), values.split(), sql, acero)


def joining(name: str, title: str, right: str, outer: bool = False) -> Question:
    sql = f"SELECT key, v1, v2 FROM x {'LEFT' if outer else 'INNER'} JOIN y USING (key)"
    return Question(name, title, ["key"], [], sql, joins=right, outer=outer)


LARGEST_TWO = """SELECT id6, unnest(top) AS v3
    FROM (SELECT id6, max(v3, 2) AS top FROM x WHERE v3 IS NOT NULL GROUP BY id6)"""
STABLE_SORT = "SELECT id3, v3 FROM x ORDER BY id3 NULLS FIRST, rowid"

# fmt: off
QUESTIONS = {question.name: question for question in [
    grouping("q1", "q1 sum", "id1", "v1", "sum(v1)", ("v1", "sum")),
    grouping("q2", "q2 sum, two keys", "id1 id2", "v1", "sum(v1)", ("v1", "sum")),
    grouping("q3", "q3 sum and mean", "id3", "v1 v3", "sum(v1), avg(v3)",
             ("v1", "sum"), ("v3", "mean")),
    grouping("q4", "q4 three means", "id4", "v1 v2 v3", "avg(v1), avg(v2), avg(v3)",
             ("v1", "mean"), ("v2", "mean"), ("v3", "mean")),
    grouping("q5", "q5 three sums", "id6", "v1 v2 v3", "sum(v1), sum(v2), sum(v3)",
             ("v1", "sum"), ("v2", "sum"), ("v3", "sum")),
    grouping("q6", "q6 median and stddev", "id4 id5", "v3", "median(v3), stddev(v3)"),
    grouping("q7", "q7 max minus min", "id3", "v1 v2", "max(v1) - min(v2)",
             ("v1", "max"), ("v2", "min")),
    Question("q8", "q8 largest two", ["id6"], ["v3"], LARGEST_TWO),
    grouping("q9", "q9 correlation", "id2 id4", "v1 v2", "pow(corr(v1, v2), 2)"),
    grouping("q10", "q10 six keys", "id1 id2 id3 id4 id5 id6", "v3", "sum(v3), count(*)",
             ("v3", "sum"), ([], "count_all")),
    joining("join_small", "join, small", "small"),
    joining("join_medium", "join, medium", "medium"),
    joining("left_join", "left join, medium", "medium", outer=True),
    joining("join_big", "join, big", "big"),
    Question("sort", "stable sort", ["id3"], ["v3"], STABLE_SORT),
    grouping("distinct", "distinct count", "id3", "v2", "count(DISTINCT v2)",
             ("v2", "count_distinct")),
]}
# fmt: on
