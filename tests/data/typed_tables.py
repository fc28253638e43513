"""Writes the tables of steps that `tests/inputs/typed.rs` reads, with other people's libraries.

A title may end in any number of `_`, so one file has the column `time` in many types.
"""

from datetime import date
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

times = [
    *(pa.array([5], pa.duration(unit)) for unit in ("s", "ms", "us", "ns")),
    pa.array([5], pa.time32("s")),
    pa.array([5], pa.time64("ns")),
    pa.array([5], pa.timestamp("us", "UTC")),
    pa.array([5], pa.timestamp("ns")),
    pa.array([date(2020, 1, 2)]),
    pa.array(["5"]),
    pa.array([True]),
    pa.array([None], pa.float64()),
    pa.array([[5, 6]]),
]
columns = {
    "x": pa.array([Decimal("-12.5")], pa.decimal128(5, 2)),
    "y": pa.array([Decimal("0.1")], pa.decimal256(70, 60)),
    "z": pa.array(np.float16([-0.375])),
    "end_x_pm": pa.array([10**19], pa.uint64()),
    "end_y": pa.array([-3], pa.int8()),
    "end_z": pa.array([200], pa.uint8()),
    "beta": pa.array([0.5], pa.float32()),
    "charge": pa.array([0]),
    "event": pa.array([3_000_000_000], pa.uint32()),
    **{"time" + "_" * n: column for n, column in enumerate(times)},
}
pq.write_table(pa.table(columns), "arrow.parquet", compression="brotli", write_statistics=False)

duckdb.sql("""
    COPY (SELECT -12.5 AS x, 0.1::DECIMAL(18, 9) AS y, -0.375::DECIMAL(38, 30) AS z,
        10000000000000000000::UBIGINT AS end_x_pm, -3::TINYINT AS end_y, 200::UTINYINT AS end_z,
        0.5::FLOAT AS beta, 0 AS charge, 3000000000::UINTEGER AS event,
        TIME '00:00:00.000005' AS time, INTERVAL 5 SECOND AS time_)
    TO 'duckdb.parquet'
""")

np.savez_compressed(
    "numpy.npz",
    x=np.array([-12.5], ">f2"),
    y=np.array([0.1], ">f8"),
    z=np.float16([-0.375]),
    end_x_pm=np.uint64([10**19]),
    end_y=np.int8([-3]),
    end_z=np.uint8([200]),
    beta=np.float32([0.5]),
    charge=np.int64([0]),
    event=np.uint32([3_000_000_000]),
    time=np.array([5e-6]),
    time_=np.array([5], "timedelta64[ns]"),
)
