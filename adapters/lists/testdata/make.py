"""Writes this folder's Parquet files with pyarrow, a writer that shares no code with our reader."""
from datetime import date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

at = datetime(2024, 2, 29, 12, 30, 1, 500)
pair = pa.struct([("z", pa.int8()), ("a", pa.list_(pa.string()))])
pq.write_table(pa.table({
    "id": pa.array([2**63 - 1, -1, None, None]),
    "URL": ["http://a.test/1", " http://a.test/2 ", None, "http://a.test/4"],
    "unsigned": pa.array([2**64 - 1, 0, None, None], pa.uint64()),
    "float": pa.array([float("nan"), 0.1, None, None], pa.float32()),
    "double": [float("-inf"), 2.0, None, None],
    "binary": [b"\xff\x00", b"", None, None],
    "utc": pa.array([at, None, None, None], pa.timestamp("us", "UTC")),
    "local": pa.array([at, None, None, None], pa.timestamp("ns")),
    "date": [date(1969, 12, 31), None, None, None],
    "time": [time(1, 2, 3), None, None, None],
    "decimal": pa.array([Decimal("-12345678901234567890.05"), Decimal("0.10"), None, None]),
    "uuid": pa.array([UUID(int=1).bytes, None, None, None], pa.uuid()),
    "lists": [[[1, None], [], None, [2]], [], None, None],
    "structs": pa.array([[{"z": 1, "a": ["é", "\n"]}, None, {"z": None, "a": []}], None, None, None], pa.list_(pair)),
    "map": pa.array([[(2, True), (1, None)], [], None, None], pa.map_(pa.int32(), pa.bool_())),
}), "types.parquet", row_group_size=3, store_schema=False, write_statistics=False)
pq.write_table(pa.table({"link": ["http://a.test/1"], "at": [at], "half": pa.array([-1.5], pa.float32()).cast(pa.float16())}),
               "spark.parquet", use_deprecated_int96_timestamps=True, compression="zstd", store_schema=False)
