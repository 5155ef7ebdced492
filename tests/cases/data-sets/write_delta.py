# Writes delta/ with deltalake 1.5.0, and hive/ with pyarrow 25. Run it in this folder.
import datetime as dt
import decimal
import shutil

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake

for folder in ("delta", "hive"):
    shutil.rmtree(folder, ignore_errors=True)

# Left: (1, 10), (3, 31) and (4, 40). The files of the earlier versions stay in the folder.
path = "delta/changed"
write_deltalake(path, pa.table({"id": [9], "amount": [9000]}))
write_deltalake(path, pa.table({"id": [1, 2, 3], "amount": [10, 20, 30]}), mode="overwrite")
DeltaTable(path).delete("id = 2")
DeltaTable(path).create_checkpoint()
DeltaTable(path).update(predicate="id = 3", updates={"amount": "31"})
write_deltalake(
    path, pa.table({"id": [4], "amount": [40], "note": ["new"]}), mode="append", schema_mode="merge"
)

sales = pa.table(
    {
        "region": ["North/East 5%", "Süd", None],
        "day": [dt.date(2025, 1, 31), dt.date(2025, 2, 1), None],
        "price": pa.array([decimal.Decimal("1.10")] * 3, pa.decimal128(9, 2)),
        "at": pa.array([dt.datetime(2025, 1, 31, 22, 30)] * 3, pa.timestamp("us", "UTC")),
        "n": [1, 2, 4],
    }
)
write_deltalake("delta/partitioned", sales, partition_by=["region", "day"])
DeltaTable("delta/partitioned").create_checkpoint()

write_deltalake("delta/emptied", pa.table({"id": [1]}))
DeltaTable("delta/emptied").delete()

ds.write_dataset(
    sales, "hive/sales", format="parquet", partitioning=["region", "day"], partitioning_flavor="hive"
)

# As pandas writes them: whole numbers become floats once one is missing, and no value has no type.
shutil.os.makedirs("hive/drift")
pq.write_table(pa.table({"qty": [1, 2], "note": pa.nulls(2)}), "hive/drift/2025-01.parquet")
pq.write_table(
    pa.table({"note": ["a", "b"], "qty": [0.5, None], "tags": [["x"], None]}),
    "hive/drift/2025-02.parquet",
)
