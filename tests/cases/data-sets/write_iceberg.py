# Writes iceberg/ with pyiceberg 0.11.1. Run it in this folder. The tables are written elsewhere
# and then moved, as a user's copy of a warehouse is.
import shutil

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.types import LongType, StringType

WAREHOUSE = "/tmp/warehouse"
shutil.rmtree("iceberg", ignore_errors=True)
catalog = SqlCatalog("c", uri="sqlite:///:memory:", warehouse=f"file://{WAREHOUSE}")
catalog.create_namespace("shop")


def create(name, rows):
    table = catalog.create_table(f"shop.{name}", schema=rows.schema)
    table.append(rows)
    return table


# Left: (1, 10), (3, 30) and (4, 40).
table = create("changed", pa.table({"id": [9], "amount": [9000]}))
table.overwrite(pa.table({"id": [1, 2, 3], "amount": [10, 20, 30]}))
table.delete("id = 2")
table.append(pa.table({"id": [4], "amount": [40]}))

# `amount` becomes `net`, and then a new column takes its name.
table = create("renamed", pa.table({"id": pa.array([1], pa.int32()), "amount": [10]}))
with table.update_schema() as change:
    change.rename_column("amount", "net")
    change.update_column("id", LongType())
with table.update_schema() as change:
    change.add_column("amount", LongType())
    change.add_column("region", StringType())
with table.update_spec() as change:
    change.add_identity("region")
table.append(pa.table({"id": [2, 3], "net": [20, 30], "amount": [200, 300], "region": ["a/b", None]}))

# The newest snapshot is not the current one.
table = create("rolled_back", pa.table({"n": [1]}))
first = table.current_snapshot().snapshot_id
table.append(pa.table({"n": [100]}))
table.manage_snapshots().rollback_to_snapshot(first).commit()

catalog.create_table("shop.empty", schema=pa.schema([("n", pa.int64())]))

shutil.move(f"{WAREHOUSE}/shop", "iceberg")
shutil.rmtree(WAREHOUSE)
