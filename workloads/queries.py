"""Two queries in polars, duckdb or pyarrow, whichever is named. They run on the library's own threads.

The result of `small` has 80 MB, and that of `large` 240 MB. Both are live at the end.
"""

import os
import sys
from typing import Any, Callable

ROWS = 10_000_000


def with_polars() -> Callable[[int], Any]:
    import polars as pl

    numbers = pl.select(n=pl.int_range(ROWS)).lazy()
    return lambda columns: numbers.select(**{f"c{n}": pl.col("n") * (n + 2) for n in range(columns)}).collect()


def with_duckdb() -> Callable[[int], Any]:
    import duckdb

    database = duckdb.connect(config={"threads": 4})
    database.execute(f"CREATE TABLE numbers AS SELECT * FROM range({ROWS}) AS numbers(n)")

    def run(columns: int) -> Any:
        hashes = ", ".join(f"hash(n + {n}) AS c{n}" for n in range(columns))
        return database.execute(f"CREATE TABLE result{columns} AS SELECT {hashes} FROM numbers")

    return run


def with_pyarrow() -> Callable[[int], Any]:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.dataset as ds

    numbers = ds.dataset(pa.table({"n": pc.random(ROWS)}))
    return lambda columns: numbers.to_table(columns={f"c{n}": pc.field("n") * (n + 2) for n in range(columns)})


def small(run: Callable[[int], Any]) -> Any:
    return run(1)


def large(run: Callable[[int], Any]) -> Any:
    return run(3)


query = {"polars": with_polars, "duckdb": with_duckdb, "pyarrow": with_pyarrow}[sys.argv[1]]()
results = small(query), large(query)
os._exit(0)
