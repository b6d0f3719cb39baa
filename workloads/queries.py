"""Two queries in polars, duckdb or pyarrow, whichever is named. They run on the library's own threads.

The result of `small` has about 80 MB, and that of `large` 240 MB. Both are live at the end. It prints the bytes that the
library itself counts for each.
"""

import os
import sys
from typing import Any, Callable

ROWS = 10_000_000

# Makes so many columns, keeps them, and returns their bytes.
Query = Callable[[int], int]
kept: list[Any] = []


def with_polars() -> Query:
    import polars as pl

    numbers = pl.select(n=pl.int_range(ROWS)).lazy()

    def run(columns: int) -> int:
        kept.append(numbers.select(**{f"c{n}": pl.col("n") * (n + 2) for n in range(columns)}).collect())
        return kept[-1].estimated_size()

    return run


def with_duckdb() -> Query:
    import duckdb

    database = duckdb.connect(config={"threads": 4})
    database.execute(f"CREATE TABLE numbers AS SELECT * FROM range({ROWS}) AS numbers(n)")

    def in_use() -> int:
        return database.execute("SELECT sum(memory_usage_bytes) FROM duckdb_memory()").fetchall()[0][0]

    def run(columns: int) -> int:
        hashes = ", ".join(f"hash(n + {n}) AS c{n}" for n in range(columns))
        kept.append(in_use())
        database.execute(f"CREATE TABLE result{len(kept)} AS SELECT {hashes} FROM numbers")
        return in_use() - kept[-1]

    return run


def with_pyarrow() -> Query:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.dataset as ds

    numbers = ds.dataset(pa.table({"n": pc.random(ROWS)}))

    def run(columns: int) -> int:
        kept.append(numbers.to_table(columns={f"c{n}": pc.field("n") * (n + 2) for n in range(columns)}))
        return kept[-1].nbytes

    return run


def small(run: Query) -> int:
    return run(1)


def large(run: Query) -> int:
    return run(3)


query = {"polars": with_polars, "duckdb": with_duckdb, "pyarrow": with_pyarrow}[sys.argv[1]]()
# A first query also makes what the library keeps for good.
query(1)
print([small(query), large(query)], flush=True)
os._exit(0)
